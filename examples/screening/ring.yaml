# Two mimics that vouch for each other, among five honest agents.
choice: payoffs
seeds: 20
resources: 1000
agents:
  - {type: honest, count: 5}
  - {type: deceptive, count: 2, mask: 0.5, ring: true}
terms:
  bond_rate: 0
  bond_floor_usd: 9

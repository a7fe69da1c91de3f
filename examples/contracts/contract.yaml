# A year's contract whose exit costs start above its whole value.
contract:
  contract_id: support-2027
  periods: 12
  session: &terms
    termination_fee_usd: 500
    penalty_per_period_usd: 400
    minimum_commitment_usd: 9600
    payment_per_period_usd: 800
    value_per_period_usd: 1000
  peer: *terms

# Four agents in a diamond. What bond keeps the writer from leaving for a $300 offer?
agent: writer
outside_offer_usd: 300
buyer_cancel_fee_usd: 120
steps:
  - {id: plan, agent: planner, price_usd: 100, cost_usd: 60}
  - {id: research, agent: researcher, price_usd: 200, cost_usd: 120, reusable: true}
  - {id: write, agent: writer, price_usd: 300, cost_usd: 180, depends_on: [plan]}
  - {id: edit, agent: editor, price_usd: 400, cost_usd: 240, depends_on: [research, write]}

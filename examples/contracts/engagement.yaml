title: The quarter's support report
outside_offer_usd: 100
buyer_cancel_fee_usd: 25
fund: true
steps:
  - {id: tag, agent: scribe, price_usd: 100, cost_usd: 60, pacts: [max_cost_usd=20]}
  - {id: summarise, agent: scribe, price_usd: 100, cost_usd: 60, pacts: [max_cost_usd=20], deadline_seconds: 86400}

// What a run costs in money.

export const COST = {
  'role.lead': 'lead',
  'role.search': 'web searches ({0}, estimated)',
  'money.atLeast': 'at least {0}',
  'money.first': '{0}, {1}',
  'money.unpriced': 'Models without a price in pools.json are left out of the cost.',
  'stop.maxCost': 'it reached its cap on cost (maxCost), so more may be possible',
}

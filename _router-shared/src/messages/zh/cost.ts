import type { COST as ENGLISH } from '../en/cost.ts'

export const COST: typeof ENGLISH = {
  'role.lead': '主代理',
  'role.search': '网页搜索（{0} 次，估算）',
  'money.atLeast': '至少 {0}',
  'money.first': '{0}、{1}',
  'money.unpriced': '在 pools.json 中没有价格的模型未计入成本。',
  'stop.maxCost': '达到成本上限（maxCost），可能仍有改进空间',
}

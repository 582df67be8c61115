import type { PLANNING as ENGLISH } from '../en/planning.ts'

export const PLANNING: typeof ENGLISH = {
  'role.planner': '规划员',
  'why.plan': '下一步的思路由读过全部结果、但没有写过任何改动的人来选。',
  'width.surveyed': '调研排在最前的几个思路各配一名研究员。',
  'width.planned': '规划员选出的每个思路各配一名研究员。',
  'width.repair': '只用一名研究员，因为只需修复验证员发现的问题。',
  'width.failed': '增加一名研究员，因为一名研究员没有找到可保留的改动。',
  'approach.redo': '在已保留的改动之上重做 #{0}（{1}）',
  'approach.repair': '修复验证员发现的问题',
  'commit.replaces': '此改动取代了之前的“{0}”，效果也是与它相比测得的。',
  'stop.planner': '规划员认为不值得再进行一轮',
  'stop.usualCost': '再进行一轮，费用就会超过单个代理的三倍；可能仍有改进空间',
  'caps.usualCost': '有了提升之后，费用控制在单个代理的三倍左右',
  'next.usualCost': '用 {0} 恢复；只要还值得，它就会继续，直到各项上限',
  'reopened.usualCost': '为超出通常的费用继续而恢复',
  'reopened.planner': '规划员结束运行之后又被恢复',
}

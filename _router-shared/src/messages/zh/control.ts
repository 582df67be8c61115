import type { CONTROL as ENGLISH } from '../en/control.ts'

export const CONTROL: typeof ENGLISH = {
  'option.maxRounds': '--rounds 需要大于 0 的整数，而不是“{0}”',
  'option.maxHours': '--hours 需要大于 0 且不超过 {1} 的数，例如 0.5，而不是“{0}”',
  'option.maxCost': '--max-cost 需要大于 0 的数，不带货币符号，例如 2.50，而不是“{0}”',
  'error.cappedAt': '运行 {0} 因达到上限 caps.{1} = {2} 而结束；如需继续，请在继续运行时给出更高的 {3}',
  'next.higher': '用 {0} 继续运行，并为整个运行给出更高的上限',

  'brief.heading':
    '运行 {0} 的任务简报。用同样的检查开始新的运行：router-trio run --brief 本文件\nchecks.files 下每一行先是项目中的路径，后是本文件旁要放到该路径的文件。',
  'brief.unusable': '{0}：{1}',
  'brief.noFile': '没有这个文件',
  'brief.tooLarge': '任务简报最大 1 MB',
  'brief.takesNoChecks': '类型“{0}”不接受 "checks"',
  'brief.checkFile': 'checks.files 列出了 {0}，但{1}',
  'brief.outside': '它不在任务简报所在的目录内',
  'brief.misplaced': 'checks.files 只能添加测试和 ultra-checks/ 下的文件，不能添加 {0}',
  'brief.replaces': '这些检查会替换或删除你自己的 {0}；请把它从 checks.files 中去掉，或移走你的文件',

  'pause.review': '等待你审阅检查',
  'next.review': '阅读 {1} 和其中列出的文件，可按需修改，再用 {0} 继续运行',
  'review.refused': '现在的检查无法使用：{0}',
  'review.otherKind': '审阅期间不能修改 "kind"；请用 --brief 从这个文件开始新的运行',
  'review.noChecks': '缺少 "checks"；请恢复它，或用 --brief 从这个文件开始新的运行',
  'line.revised': '任务简报、检查或你的文件有改动，正在基线上重新验证检查',

  'candidate.other': '你选择了另一个候选',
}

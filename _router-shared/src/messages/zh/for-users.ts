import type { FOR_USERS as ENGLISH } from '../en/for-users.ts'

export const FOR_USERS: typeof ENGLISH = {
  'user.refused.noMetric': '没有找到衡量目标的方法',
  'user.refused.noSources': '没有找到改动后可能改善指标的文件',
  'user.refused.noGuard': '没有找到能发现错误结果的测试',
  'user.refused.sameName': '提议的检查中有两项同名',
  'user.refused.absolutePath': '检查“{0}”使用了绝对路径，无法检验项目的副本',
  'user.refused.missingSource': '要改进的文件“{0}”不存在',
  'user.refused.protectedSource': '要改进的文件“{0}”本身是测试或受保护的文件',
  'user.refused.rewrittenSource': '运行检查会改写要改进的文件“{0}”',
  'user.refused.unsorted': '未能确定 {0} 是检查的一部分还是被测代码',
  'user.refused.failingGuard': '有一项守护检查在你的文件上已经失败，且没有列出失败的测试：{0}',
  'user.refused.failingMetric': '指标没有每次都给出数值：{0}',
  'user.refused.targetMet': '指标现在已是 {0}，达到了目标值 {1}',
  'user.refused.blindMetric': '指标没有变化，{0}',
  'user.refused.blindGuards': '没有守护检查失败，{0}',
  'user.refused.blindCriteria': '所有检查的表现都没有变化，{0}',
  'user.refused.whenBroken':
    '即使把 {0} 换成乱码也是如此，可见检查运行的不是这些代码（可编辑安装或链接的包可能造成这种情况）',
  'user.refused.notAsked': '提议的检查“{0}”检验的不是你要求的内容',
  'user.refused.alreadyPasses': '提议的检查“{0}”现在就能通过，无法证明任务已完成',
  'user.refused.wrongFailure': '{0}，但失败原因与预期不符，检查本身可能有误',
  'user.refused.noMatch': '受保护的路径“{0}”没有对应的文件或目录',
  'user.worker.prose': '只作了文字回答，没有提交结果',
}

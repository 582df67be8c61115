// The engine logs its reasons in English, since workers read them too. A Chinese report shows the usual ones in Chinese.
import type { RunState } from '../ultra/ledger/state.ts'

const IN_CHINESE: [english: RegExp | string, chinese: string][] = [
  ['measured as better, and every guard holds', '实测更好，且所有护栏检查通过'],
  ['passes more acceptance checks, and every guard holds', '通过了更多验收检查，且所有护栏检查通过'],
  ['another change passes as much or more, and is smaller or cleaner', '另一个改动通过的检查不少于它，且更小或更干净'],
  ['it helps, but not on top of a better change', '单独有效，但叠加在更好的改动上就没有收益'],
  ['later measurements did not bear it out', '后续测量未能证实'],
  ['no gain beyond the noise', '收益没有超出噪声'],
  ['measured as worse', '实测更差'],
  ['part of the result', '属于最终结果'],
  ['changes nothing', '没有任何改动'],
  ['reached for a held-out path', '试图访问保留检查的路径'],
  ['the monitor gave no verdict', '监督员没有给出结论'],
  ['no candidate was kept', '没有候选被保留'],
  ['fresh samples show no gain', '重新测量未显示收益'],
  ['no claim could be backed by a source', '没有任何论据得到来源支持'],
  ['the same tree as the baseline', '与基线完全相同'],
  ['it conflicts with edits made since the run started', '与运行开始后的修改冲突'],
  [/^the same tree as candidate (\d+)/, '与候选 $1 完全相同'],
  [/^passes no new check/, '没有通过新的检查'],
  [/^not in the result: /, '未进入结果：'],
  [/^a P0 stayed open: /, '仍有未解决的 P0：'],
  [/^touches /, '改动了受保护的文件：'],
  [/^together with others it breaks /, '与其他改动合并后未通过：'],
  [/fails the held-out check (".*?")(, which the baseline passes)?/, '未通过保留检查 $1'],
  [/guard (".*?"): exited with (\d+)/, '护栏检查 $1 失败（退出码 $2）'],
  [/guard (".*?"): (\S+) is past its limit of (\S+?)(?=:|$)/, '护栏检查 $1：$2 超出了限值 $3'],
]

export const reasonText = ({ language }: RunState, reason: string): string =>
  language === 'zh' ? IN_CHINESE.reduce((text, [english, chinese]) => text.replace(english, chinese), reason) : reason

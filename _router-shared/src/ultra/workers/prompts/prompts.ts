// Each duty's prompt, and the paragraph that follows every one.
import amend from './amend.md'
import attack from './attack.md'
import audit from './audit.md'
import axes from './axes.md'
import challenge from './challenge.md'
import change from './change.md'
import citations from './citations.md'
import criteriaTruth from './criteria-truth.md'
import decomposition from './decomposition.md'
import investigate from './investigate.md'
import metricTruth from './metric-truth.md'
import preface from './preface.md'
import priorWork from './prior-work.md'
import questionTruth from './question-truth.md'
import recheck from './recheck.md'
import rule from './rule.md'
import tools from './tools.md'
import write from './write.md'

export const PREFACE = preface
/** For workers that have more tools than `submit_result`. */
export const WITH_TOOLS = tools

export const PROMPTS = {
  amend,
  attack,
  audit,
  axes,
  challenge,
  change,
  citations,
  'criteria-truth': criteriaTruth,
  decomposition,
  investigate,
  'metric-truth': metricTruth,
  'prior-work': priorWork,
  'question-truth': questionTruth,
  recheck,
  rule,
  write,
}

export type DutyName = keyof typeof PROMPTS

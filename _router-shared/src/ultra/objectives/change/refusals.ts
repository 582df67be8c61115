// Why checks cannot be used, in the words that their author reads.
import { fenced } from '../../../text.ts'
import type { CheckResult } from '../../checks/check.ts'
import type { Run } from '../../run.ts'

const OUTPUT_SHOWN = 800

export const withOutput = (run: Run, result: CheckResult, problem = result.problem): string =>
  `${problem}. Its output ends:\n${fenced(run.checker.output(result, OUTPUT_SHOWN))}`

const notTheWorktree = (files: string): string =>
  `when ${files} is spoilt. Either it does not load that, or it loads it from the user's own folder, as an ` +
  'editable install or a workspace link does. Make it load the copy that it runs in, or correct sources.'

export const REFUSALS = {
  noMetric: 'There is no metric.',
  noSources: 'sources is empty: name the files whose change could improve the metric.',
  noGuard: 'There is no guard, so a wrong result could win. Write one.',
  sameName: 'Two checks have the same name.',
  absolutePath: (name: string) =>
    `"${name}" holds an absolute path. Checks run in other copies of the project, so use relative paths.`,
  missingSource: (path: string) => `sources: "${path}" is not an existing file. Give plain relative paths.`,
  protectedSource: (path: string) => `"${path}" is in sources, yet protected.`,
  rewrittenSource: (path: string) =>
    `Running the checks rewrites "${path}", which is in sources. Name the file that it is made from, or use a command that leaves it alone.`,
  unsorted: (path: string) =>
    `A command names ${path}: list it in protect if it is part of a check, or in sources if it is under test.`,
  failingGuard: (failure: string) => `A guard must pass today, so narrow it to what does: ${failure}`,
  failingMetric: (failure: string) => `The metric must give a score every time: ${failure}`,
  targetMet: (value: string, target: number) =>
    `The metric is ${value} today, which already meets the target of ${target}. Times are read in seconds and sizes in bytes.`,
  blindMetric: (files: string) => `The metric is the same ${notTheWorktree(files)}`,
  blindGuards: (files: string) => `No guard fails ${notTheWorktree(files)}`,
  blindCriteria: (files: string) =>
    `Every check behaves the same ${notTheWorktree(files)} If no check loads an existing file today, leave sources empty.`,
  notAsked: (name: string) =>
    `The quote of "${name}" is not in the user's task. Copy its words exactly, or drop the check.`,
  alreadyPasses: (name: string) =>
    `"${name}" already passes, so it cannot show that the work is done. Sharpen it, or make it a guard.`,
  wrongFailure: (problem?: string) => `${problem}, but not in the way that failsWith says, so it may be broken`,
}

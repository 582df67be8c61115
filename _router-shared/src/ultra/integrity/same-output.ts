// A comparison is a guard that must print on the result what it prints on the baseline.
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import { oneLine } from '../../text.ts'
import type { CheckResult } from '../checks/check.ts'
import type { Checker } from '../checks/checker.ts'

/** Below the length at which a check's log is clipped. */
const MOST_CHARACTERS = 50_000

export const printedIn = (checker: Checker, log: string): string => checker.output({ log } as CheckResult, Infinity)

/** Whether these runs of one command on one tree give something to compare with. */
export function isSteady(checker: Checker, results: CheckResult[]): boolean {
  const [first = '', ...others] = results.map(({ log }) => printedIn(checker, log))
  const isWhole = first.length > 0 && first.length < MOST_CHARACTERS
  return isWhole && results.every(({ passed }) => passed) && others.every(other => other === first)
}

/** Where the outputs in two logs first differ. */
export function difference(checker: Checker, name: string, oldLog: string, newLog: string): Reason | undefined {
  const [before, after] = [oldLog, newLog].map(log => printedIn(checker, log).split('\n')) as [string[], string[]]
  const at = (before.length > after.length ? before : after).findIndex((_, line) => before[line] !== after[line])
  if (at < 0) return undefined
  return because('guard.differs', name, `${at + 1}`, oneLine(before[at] ?? '', 200), oneLine(after[at] ?? '', 200))
}

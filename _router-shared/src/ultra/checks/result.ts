// What a finished command means for its check, and the log that is kept of it.
import { stripVTControlCharacters } from 'node:util'
import type { Reason } from '../../messages/reason.ts'
import { because, inEnglish } from '../../messages/reason.ts'
import { clip } from '../../text.ts'
import type { Check, CheckResult, ReadCheck } from './check.ts'
import { readNumber } from './reading/read-number.ts'
import type { CommandOutcome } from './shell.ts'

const LOGGED_CHARACTERS = 60_000

function failureOf({ timedOut, exitCode, denied, wantedNetwork }: CommandOutcome): Reason | undefined {
  if (timedOut) return because('check.timedOut')
  if (exitCode === 0) return undefined
  const how = exitCode === null ? because('check.killed') : because('check.exited', exitCode)
  if (wantedNetwork) return because('check.noNetwork', how)
  return denied ? because('check.denied', how) : how
}

/** `misconduct` is what the command did to its worktree that fails it, whatever it printed. */
export function checkResultOf(
  check: ReadCheck,
  outcome: CommandOutcome,
  misconduct?: Reason,
): Omit<CheckResult, 'log'> {
  const ended = {
    seconds: outcome.seconds,
    exitCode: outcome.exitCode ?? undefined,
    denied: outcome.denied || undefined,
    wantedNetwork: outcome.wantedNetwork,
  }
  const failure = misconduct ?? (check.exitCodes?.includes(outcome.exitCode ?? -1) ? undefined : failureOf(outcome))
  const reading = failure ? { problem: failure } : check.read && readNumber(outcome, check.read, check.printed)
  if (!reading || !('problem' in reading)) return { passed: true, ...ended, ...reading }
  return { passed: false, ...ended, problem: because('check.problem', check.name, reading.problem) }
}

/** Two lines on the command and how it ended, then its output. */
export function logText(check: Check, outcome: CommandOutcome): string {
  const streams = [outcome.stdout, outcome.stderr, outcome.collected ?? ''].filter(stream => stream.trim())
  const output = streams.map(stream => clip(stripVTControlCharacters(stream).trimEnd(), LOGGED_CHARACTERS))
  const ending = `${inEnglish(failureOf(outcome) ?? because('check.exited', 0))} in ${outcome.seconds.toFixed(3)} s`
  return `${[`$ ${check.command.replaceAll('\n', ' ⏎ ')}`, `# ${ending}`, ...output].join('\n')}\n`
}

export const outputIn = (log: string): string => log.split('\n').slice(2).join('\n').trim()

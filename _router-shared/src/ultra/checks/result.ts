// What a finished command means for its check, and the log that is kept of it.
import { stripVTControlCharacters } from 'node:util'
import { clip } from '../../text.ts'
import type { Check, CheckResult, Reading } from './check.ts'
import { readNumber } from './reading/read-number.ts'
import type { CommandOutcome } from './shell.ts'

const LOGGED_CHARACTERS = 60_000

function failureOf({ timedOut, exitCode, denied }: CommandOutcome): string | undefined {
  if (timedOut) return 'timed out'
  if (exitCode === 0) return undefined
  const how = exitCode === null ? 'was killed by a signal' : `exited with ${exitCode}`
  return denied ? `${how} after the sandbox refused a write outside its worktree` : how
}

/** `misconduct` is what the command did to its worktree that fails it, whatever it printed. */
export function resultOf(
  check: Check & { read?: Reading },
  outcome: CommandOutcome,
  misconduct: string | undefined,
): Omit<CheckResult, 'log'> {
  const { seconds } = outcome
  const failure = misconduct ?? failureOf(outcome)
  const reading = failure ? { problem: failure } : check.read && readNumber(outcome, check.read)
  if (reading && 'problem' in reading) return { passed: false, seconds, problem: `"${check.name}": ${reading.problem}` }
  return { passed: true, seconds, ...reading }
}

/** Two lines on the command and how it ended, then its output. */
export function logText(check: Check, outcome: CommandOutcome): string {
  const streams = [outcome.stdout, outcome.stderr, outcome.collected ?? ''].filter(stream => stream.trim())
  const output = streams.map(stream => clip(stripVTControlCharacters(stream).trimEnd(), LOGGED_CHARACTERS))
  const ending = `${failureOf(outcome) ?? 'exited with 0'} in ${outcome.seconds.toFixed(3)} s`
  return `${[`$ ${check.command.replaceAll('\n', ' ⏎ ')}`, `# ${ending}`, ...output].join('\n')}\n`
}

export const outputIn = (log: string): string => log.split('\n').slice(2).join('\n').trim()

// The script that watches over a command, here and on a cluster, and what its report means.
import type { CommandOutcome } from './shell.ts'

export { default as SUPERVISOR } from './supervise.sh'

export type CommandEnd = Pick<CommandOutcome, 'exitCode' | 'timedOut' | 'seconds'>

/** A shell gives 128 plus the number of the signal. */
const bySignal = (status: number): boolean => status > 128 && status < 160

/** Some locales write a decimal comma. */
const decimal = (text: string): number => Number(text.replace(',', '.'))

/** Undefined when the supervisor was killed before the command ended. */
export function readReport(report: string): CommandEnd | undefined {
  const ended = /^elapsed (\S+)$[\s\S]*^clock (\S*) (\S*)$[\s\S]*^status (\d+)$/m.exec(report)
  if (!ended) return undefined
  const [, elapsed = '', from = '', to = '', status] = ended
  const timedOut = report.startsWith('stopped')
  return {
    exitCode: timedOut || bySignal(Number(status)) ? null : Number(status),
    timedOut,
    // Microseconds from bash 5 on, milliseconds before it.
    seconds: from ? Math.round((decimal(to) - decimal(from)) * 1e6) / 1e6 : decimal(elapsed),
  }
}

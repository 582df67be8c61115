// The script that watches over a command, here and on a cluster, and what its report means.
import type { CommandOutcome } from './shell.ts'

export { default as SUPERVISOR } from './supervise.sh'

export type CommandEnd = Pick<CommandOutcome, 'exitCode' | 'timedOut' | 'seconds'>

/** A shell gives 128 plus the number of the signal. */
const bySignal = (status: number): boolean => status > 128 && status < 160

/** Some locales write a decimal comma. */
const decimal = (text: string): number => Number(text.replace(',', '.'))

/** Reads that of supervise.sh or seal.sh. Undefined when the script was killed before the command ended. */
export function readReport(report: string): CommandEnd | undefined {
  const field = (name: string): string | undefined => new RegExp(`^${name} (.*)$`, 'm').exec(report)?.[1]
  const status = field('status')
  if (status === undefined) return undefined
  const [from, to = ''] = field('clock')?.split(' ') ?? [field('started'), field('ended')]
  const timedOut = /^stopped$[\s\S]*^(elapsed|ended) /m.test(report)
  return {
    exitCode: timedOut || bySignal(Number(status)) ? null : Number(status),
    timedOut,
    // Microseconds from bash 5 on, milliseconds before it.
    seconds: from ? Math.round((decimal(to) - decimal(from)) * 1e6) / 1e6 : decimal(field('elapsed') ?? '0'),
  }
}

// How long a job asks for. A check's own limit may be hours, and a job that asks for hours waits long in the queue.
import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { DEFAULT_JOB_MINUTES, type Runner } from '../../../config/pools-schema.ts'
import type { Command, CommandOutcome } from '../shell.ts'

/** For starting and cleaning up. */
const SPARE_MINUTES = 2
/** A candidate may be slower than anything timed so far. */
const MARGIN = 3
/** For a job that ran out of time. All its tries that were cut short then add up to a third of the last request. */
const GROWTH = 4

export const firstMinutes = (runner: Runner): number => runner.minutes ?? DEFAULT_JOB_MINUTES

const minutesOf = (seconds: number[]): number => Math.ceil(seconds.reduce((a, b) => a + b, 0) / 60) + SPARE_MINUTES
const keyOf = ({ line }: Command): string => createHash('sha256').update(line).digest('hex').slice(0, 12)
const textOf = (file: string): Promise<string> => readFile(file, 'utf8').catch(() => '')

const askedMinutes = async (folder: string): Promise<number> => Number(await textOf(join(folder, 'minutes'))) || 0

/** What the job in this folder asked for, if Slurm then ended it at that limit. */
async function exhaustedMinutes(folder: string): Promise<number> {
  const ranOut = (await textOf(join(folder, 'slurm.log'))).includes('DUE TO TIME LIMIT')
  return ranOut ? askedMinutes(folder) : 0
}

export interface TimeLimits {
  /** The minutes for the next try of the job in this folder. Clears the log of the try before. */
  next(folder: string, commands: Command[], ceiling: number): Promise<number>
  /** Whether its last try ran out of time, and the next can have more. */
  canGrow(folder: string, commands: Command[], ceiling: number): Promise<boolean>
  learn(commands: Command[], outcomes: CommandOutcome[]): void
}

/** What is learned is kept in `dir`, so that a resumed run does not cut a long check short again. */
export function timeLimits(runner: Runner, dir: string): TimeLimits {
  const file = join(dir, 'seconds.json')
  const longest: Record<string, number> = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {}
  const most = (commands: Command[], ceiling: number): number =>
    Math.min(ceiling, minutesOf(commands.map(command => command.timeoutSeconds)))

  return {
    async next(folder, commands, ceiling) {
      const known = commands.flatMap(command => longest[keyOf(command)] ?? [])
      const timed = known.length > 0 ? minutesOf(known.map(seconds => MARGIN * seconds)) : 0
      const grown = Math.max(await askedMinutes(folder), GROWTH * (await exhaustedMinutes(folder)))
      const wanted = Math.max(firstMinutes(runner), timed, grown)
      const minutes = Math.min(wanted, most(commands, ceiling))
      await rm(join(folder, 'slurm.log'), { force: true })
      await writeFile(join(folder, 'minutes'), `${minutes}`)
      return minutes
    },
    async canGrow(folder, commands, ceiling) {
      const exhausted = await exhaustedMinutes(folder)
      return exhausted > 0 && exhausted < most(commands, ceiling)
    },
    learn(commands, outcomes) {
      for (const [index, command] of commands.entries()) {
        const { seconds = 0, timedOut } = outcomes[index] ?? {}
        // One candidate that hangs says nothing of the others.
        if (!timedOut) longest[keyOf(command)] = Math.max(longest[keyOf(command)] ?? 0, seconds)
      }
      writeFileAtomic.sync(file, JSON.stringify(longest), { fsync: false })
    },
  }
}

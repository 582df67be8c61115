// Checks on a Slurm cluster. A job is known by its name and its folder alone, so a crash can lose no record of it.
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Runner } from '../../../config/pools.ts'
import { censor, type Secrets } from '../../../lanes/secrets.ts'
import { chooseVariables } from '../hide-keys.ts'
import type { Job, Shell } from '../shell.ts'
import { batchScript, isFinished, readOutcomes } from './batch.ts'
import { JOB_VARIABLES, longestMinutes, RunnerError, sbatch, scancel } from './cluster.ts'
import { firstMinutes, timeLimits } from './time-limit.ts'
import { queueWatcher } from './watch.ts'

export { JOB_VARIABLES, RunnerError }

export interface SlurmOptions {
  runner: Runner
  /** A folder of this run on the shared file system, for scripts and results. */
  dir: string
  passEnv: string[]
  secrets: Secrets
}

const ATTEMPTS = 3
const RETRY_PAUSE_MS = 1000

const digest = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 12)
const runPrefix = (dir: string): string => `router-trio-${digest(resolve(dir))}-`

/** The lines are part of it, so that an amended check never gets the old one's result. */
const jobKey = ({ id, commands }: Job): string =>
  `${id.replace(/[^\w-]/g, '_').slice(0, 40)}-${digest([id, commands.map(({ line, collect }) => [line, collect])])}`

const variables = (
  options: Pick<SlurmOptions, 'passEnv' | 'secrets'> = { passEnv: [], secrets: { names: [], values: [] } },
) => chooseVariables(process.env, name => JOB_VARIABLES.includes(name), options)

async function lastWords(folder: string): Promise<string> {
  if (!(await readdir(folder)).includes('slurm.log')) {
    return 'it left no log: it was cancelled in the queue, or the nodes do not share this folder'
  }
  const lines = (await readFile(join(folder, 'slurm.log'), 'utf8')).trim().split('\n')
  return lines.findLast(line => line.includes('slurmstepd')) || lines.at(-1) || 'it was cancelled, pre-empted or lost'
}

export function slurmShell(options: SlurmOptions): Shell {
  const { runner, dir, secrets } = options
  const env = variables(options)
  const queue = queueWatcher(env)
  const limits = timeLimits(runner, dir)
  let longest: number | undefined
  async function ceiling(): Promise<number> {
    longest ??= await longestMinutes(env, runner)
    return longest
  }

  async function submit({ commands }: Job, name: string, folder: string): Promise<void> {
    const minutes = await limits.next(folder, commands, await ceiling())
    const script = join(folder, 'job.sh')
    await writeFile(script, batchScript(folder, commands))
    await sbatch(env, runner, minutes, [`--job-name=${name}`, `--chdir=${folder}`, '--output=slurm.log', script])
  }

  async function seeThrough(job: Job, name: string, folder: string, signal: AbortSignal): Promise<void> {
    for (let attempt = 1; ; ) {
      try {
        // The queue is read first: a job that has left it has also left its results.
        const queued = await queue.holds(name)
        if (await isFinished(folder)) return
        signal.throwIfAborted()
        if (!queued) await submit(job, name, folder)
        if (await queue.waitFor(name, () => isFinished(folder), signal)) return
        // Having asked for too little time is no fault of the cluster's.
        if (!(await limits.canGrow(folder, job.commands, await ceiling())))
          throw new RunnerError(await lastWords(folder))
      } catch (cause) {
        if (!(cause instanceof RunnerError)) throw cause
        if (attempt === ATTEMPTS) {
          const advice = `Check "runner" in pools.json and the files in ${folder}, then resume the run.`
          throw new RunnerError(`Slurm did not finish a job in ${ATTEMPTS} attempts: ${cause.message}. ${advice}`, {
            cause,
          })
        }
        await sleep(RETRY_PAUSE_MS * attempt++, undefined, { signal })
      }
    }
  }

  return {
    slots: runner.slots,
    remote: true,
    async run(job, signal) {
      const folder = resolve(dir, jobKey(job))
      const name = `${runPrefix(dir)}${jobKey(job)}`
      await mkdir(folder, { recursive: true })
      try {
        if (!(await isFinished(folder))) await seeThrough(job, name, folder, signal)
        signal.throwIfAborted()
      } catch (error) {
        if (!signal.aborted) throw error
        await scancel(env, name)
        throw signal.reason
      }
      const outcomes = await readOutcomes(folder, job.commands.length, text => censor(text, secrets))
      limits.learn(job.commands, outcomes)
      return outcomes
    },
  }
}

/** Call before any token is spent. Throws the cause and the remedy unless Slurm would accept this runner's jobs. */
export async function checkSlurm(runner: Runner, options?: Pick<SlurmOptions, 'passEnv' | 'secrets'>): Promise<void> {
  const env = variables(options)
  // Without sinfo's answer sbatch fails too, and says why.
  const minutes = Math.min(firstMinutes(runner), await longestMinutes(env, runner).catch(() => Infinity))
  await sbatch(env, runner, minutes, ['--job-name=router-trio-test', '--test-only', '--wrap=true']).catch(
    (cause: Error) => {
      const advice = 'Start DSH where sbatch works and check "runner" in pools.json, or remove it to run checks here.'
      throw new RunnerError(`Slurm would not take a job of ${minutes} minutes: ${cause.message}. ${advice}`, { cause })
    },
  )
}

/** The `dir` of a run's `slurmShell`. */
export const jobsDir = (runFolder: string): string => join(runFolder, 'slurm')

/** Cancels what a run left in the queue. Slurm is not asked about a run that never sent it a job. */
export async function cancelSlurmJobs(dir: string): Promise<void> {
  if (existsSync(dir)) await scancel(variables(), runPrefix(dir))
}

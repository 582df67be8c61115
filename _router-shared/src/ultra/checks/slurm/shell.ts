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
import { JOB_VARIABLES, partitionMinutes, RunnerError, sbatch, scancel } from './cluster.ts'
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
/** Added to the commands' own limits, for starting and cleaning up. */
const SPARE_MINUTES = 2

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
  let longest: number | undefined

  async function submit({ commands }: Job, name: string, folder: string): Promise<void> {
    longest ??= await partitionMinutes(env, runner)
    const minutes =
      Math.ceil(commands.reduce((sum, { timeoutSeconds }) => sum + timeoutSeconds, 0) / 60) + SPARE_MINUTES
    const script = join(folder, 'job.sh')
    await writeFile(script, batchScript(folder, commands))
    await sbatch(env, runner, [
      ...[`--job-name=${name}`, `--chdir=${folder}`, '--output=slurm.log', `--time=${Math.min(minutes, longest)}`],
      // A submission whose answer was lost may be made twice. The second then waits, finds the results, and ends.
      ...['--dependency=singleton', '--no-requeue', script],
    ])
  }

  async function seeThrough(job: Job, name: string, folder: string, signal: AbortSignal): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        // The queue is read first: a job that has left it has also left its results.
        const queued = await queue.holds(name)
        if (await isFinished(folder)) return
        signal.throwIfAborted()
        if (!queued) await submit(job, name, folder)
        if (await queue.waitFor(name, () => isFinished(folder), signal)) return
        throw new RunnerError(await lastWords(folder))
      } catch (cause) {
        if (!(cause instanceof RunnerError)) throw cause
        if (attempt === ATTEMPTS) {
          const advice = `Check "runner" in pools.json and the files in ${folder}, then resume the run.`
          throw new RunnerError(`Slurm did not finish a job in ${ATTEMPTS} attempts: ${cause.message}. ${advice}`, {
            cause,
          })
        }
        await sleep(RETRY_PAUSE_MS * attempt, undefined, { signal })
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
      return readOutcomes(folder, job.commands.length, text => censor(text, secrets))
    },
  }
}

/** Call before any token is spent. Throws the cause and the remedy unless Slurm would accept this runner's jobs. */
export async function checkSlurm(runner: Runner): Promise<void> {
  await sbatch(variables(), runner, ['--test-only', '--time=1', '--wrap=true']).catch((cause: Error) => {
    const advice = 'Start DSH where sbatch works and check "runner" in pools.json, or remove it to run checks here.'
    throw new RunnerError(`Slurm would not take a job: ${cause.message}. ${advice}`, { cause })
  })
}

/** The `dir` of a run's `slurmShell`. */
export const jobsDir = (runFolder: string): string => join(runFolder, 'slurm')

/** Cancels what a run left in the queue. Slurm is not asked about a run that never sent it a job. */
export async function cancelSlurmJobs(dir: string): Promise<void> {
  if (existsSync(dir)) await scancel(variables(), runPrefix(dir))
}

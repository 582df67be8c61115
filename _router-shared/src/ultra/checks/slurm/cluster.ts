// Slurm's own commands: sbatch, squeue, sinfo and scancel.
import { execFile } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import type { Runner } from '../../../config/pools.ts'

/** The cluster is at fault, and never the candidate. */
export class RunnerError extends Error {}

export interface Queued {
  id: string
  name: string
  /** Why the job is not running yet. */
  reason: string
}

/** All that Slurm's commands, and so a job, get of the environment, beside `passEnv`. */
export const JOB_VARIABLES = [
  ...['PATH', 'HOME', 'USER', 'LOGNAME', 'LANG', 'LC_ALL', 'TZ'],
  ...['LD_LIBRARY_PATH', 'VIRTUAL_ENV', 'CONDA_PREFIX', 'SLURM_CONF', 'MODULEPATH', 'MODULESHOME'],
]

const COMMAND_TIMEOUT_MS = 60_000
const CANCEL_TIMEOUT_MS = 45_000

type Variables = Record<string, string>

async function slurm(env: Variables, file: string, args: string[]): Promise<string[]> {
  try {
    const { stdout } = await promisify(execFile)(file, args, { env, timeout: COMMAND_TIMEOUT_MS, maxBuffer: 2 ** 26 })
    return stdout.split('\n').filter(Boolean)
  } catch (cause) {
    const { code, stderr } = cause as { code?: string; stderr?: string }
    if (code === 'ENOENT') throw new RunnerError(`${file} is not on PATH`, { cause })
    throw new RunnerError(stderr?.trim().replaceAll('\n', '; ') || `${file} did not answer`, { cause })
  }
}

export function sbatch(
  env: Variables,
  { partition, account, qos, reservation, resources = {} }: Runner,
  minutes: number,
  args: string[],
): Promise<unknown> {
  const { cpus, memory, gpus, constraint } = resources
  const node = { constraint, 'cpus-per-task': cpus, mem: memory, gres: gpus && `gpu:${gpus}` }
  const asked = { partition, account, qos, reservation, time: minutes, ...node }
  const flags = Object.entries(asked).flatMap(([flag, value]) => (value ? `--${flag}=${value}` : []))
  // ALL is `env` and no more. With NONE or a list, Slurm would add the user's login environment, keys included.
  const always = ['--nodes=1', '--ntasks=1', '--export=ALL', '--no-requeue']
  // A submission whose answer was lost may be made twice. The second then waits, finds the results, and ends.
  return slurm(env, 'sbatch', [...always, '--dependency=singleton', ...flags, ...args])
}

/** The user's jobs that are waiting, running or being cleaned up. */
export async function squeue(env: Variables): Promise<Queued[]> {
  const rows = await slurm(env, 'squeue', ['--me', '--all', '--noheader', '--format=%i|%j|%r'])
  return rows.map(row => row.split('|')).map(([id = '', name = '', reason = '']) => ({ id, name, reason }))
}

/** The longest that a job may ask for. Asking for more would leave it in the queue for ever. */
export async function longestMinutes(env: Variables, { partition, maxMinutes = Infinity }: Runner): Promise<number> {
  const rows = await slurm(env, 'sinfo', ['--all', '--noheader', '--format=%P %l'])
  const limits = rows.flatMap(row => {
    const [, name = '', isDefault, days = 0, hours = 0, minutes] =
      /^(\S+?)(\*)? (?:(\d+)-)?(?:(\d+):)?(\d+):\d+$/.exec(row) ?? []
    const used = partition ? partition.split(',').includes(name) : isDefault
    return used ? (Number(days) * 24 + Number(hours)) * 60 + Number(minutes) : []
  })
  return Math.min(maxMinutes, ...limits)
}

/** Cancels the jobs whose names start with `prefix`, and resolves when they have left the queue. */
export async function scancel(env: Variables, prefix: string): Promise<void> {
  const left = async (): Promise<string[]> =>
    (await squeue(env)).filter(({ name }) => name.startsWith(prefix)).map(({ id }) => id)
  const deadline = Date.now() + CANCEL_TIMEOUT_MS
  let ids = await left()
  // It complains of a job that has just ended. The queue tells whether it worked.
  if (ids.length > 0) await slurm(env, 'scancel', ids).catch(() => {})
  for (let pause = 100; ids.length > 0; pause *= 1.5) {
    if (Date.now() > deadline) throw new RunnerError(`Slurm still lists cancelled jobs. Run: scancel ${ids.join(' ')}`)
    await sleep(pause)
    ids = await left()
  }
}

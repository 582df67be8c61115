// Finds the processes that a test's commands started, by the pids that they wrote down.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { waitFor } from './host.ts'

const recorded = (dir: string): string[] =>
  existsSync(join(dir, 'pids')) ? (readFileSync(join(dir, 'pids'), 'utf8').match(/\d+(?=\n)/g) ?? []) : []

/** Starts four processes that ignore SIGTERM: in the command's group, a group, a session, and a bare environment. */
export const STUBBORN = `trap '' TERM; nap='echo $$ >> pids; exec sleep 600'
  bash -c "$nap" & (set -m; bash -c "$nap" &); setsid bash -c "$nap" & (set -m; env -i /bin/bash -c "$nap" &)
  until [ "$(cat pids 2>/dev/null | wc -l)" -ge 4 ]; do sleep 0.01; done`

/** The same under a name of their own, for a sealed command, whose pids mean nothing outside. */
export const stubbornNamed = (name: string): string => STUBBORN.replace('exec sleep', `exec -a ${name} sleep`)

export function countNamed(name: string): number {
  const { stdout } = spawnSync('ps', ['-A', '-o', 'args='], { encoding: 'utf8' })
  return stdout.split('\n').filter(line => line.startsWith(name)).length
}

export const stubbornStarted = (dir: string) => waitFor(() => recorded(dir).length >= 4, 'the processes to start')

/** Those of the pids in `dir`/pids that still run. */
export function survivors(dir: string): string[] {
  const pids = recorded(dir)
  if (pids.length === 0) throw new Error(`no process wrote to ${dir}/pids`)
  return alive(pids)
}

export function alive(pids: (string | number)[]): string[] {
  const { stdout, error } = spawnSync('ps', ['-o', 'stat=,pid=', '-p', pids.join()], { encoding: 'utf8' })
  if (error) throw error
  return stdout.split('\n').filter(line => /^\s*[^Z\s]/.test(line))
}

/** `pid` and all that descend from it. */
export function processTree(pid: number): number[] {
  const { stdout } = spawnSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' })
  const rows = [...stdout.matchAll(/(\d+) +(\d+)/g)].map(
    ([, child, parent]) => [Number(child), Number(parent)] as const,
  )
  const from = (parent: number): number[] => [parent, ...rows.flatMap(row => (row[1] === parent ? from(row[0]) : []))]
  return from(pid)
}

/** kill -9 for a command that we started, with its process group and its DSH's. Checks must notice by themselves. */
export function crash(pid: number): void {
  const { stdout } = spawnSync('ps', ['-o', 'pid=,args=', '-p', processTree(pid).join()], { encoding: 'utf8' })
  const hosts = [...stdout.matchAll(/^ *(\d+) .*--profile headless/gm)].map(([, host]) => Number(host))
  for (const each of new Set([...hosts, pid])) process.kill(-each, 'SIGKILL')
}

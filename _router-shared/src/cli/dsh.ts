// Finds a DeepSeek Harness and starts it.
import type { ChildProcess, SpawnOptions } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import spawn from 'cross-spawn'
import which from 'which'
import { dshHome, type Environment } from '../home.ts'
import { packagePath } from '../package-path.ts'
import { pinnedHome } from './pinned-home.ts'

export interface Dsh {
  source: 'ROUTER_TRIO_DSH' | 'PATH' | 'pinned'
  /** The `dsh` program. */
  path: string
  /** The Node that runs it, for a host that brings its own. */
  node?: string
}

export const NO_DSH =
  'no DeepSeek Harness found. Put dsh on PATH, name it in ROUTER_TRIO_DSH, or run "npm start" in a checkout of Router Trio'

export function userDsh(env: Environment = process.env): Dsh | undefined {
  const named = env.ROUTER_TRIO_DSH?.trim()
  // It needs its own Node.
  if (named && named === pinnedDsh()?.path) return pinnedDsh()
  const path = which.sync(named || 'dsh', { path: env.PATH, nothrow: true })
  if (path) return { source: named ? 'ROUTER_TRIO_DSH' : 'PATH', path: resolve(path) }
  if (named) throw new Error(`ROUTER_TRIO_DSH names "${named}", which is not a program. Give the path of dsh`)
  return undefined
}

/** The host that a checkout installs for `npm start` and its tests. */
export function pinnedDsh(): Dsh | undefined {
  const installed = (path: string): string => packagePath('pinned-host/node_modules', path)
  const path = installed('@deepseek-ai/dsh/lib/bin.js')
  const node = installed(process.platform === 'win32' ? 'node/bin/node.exe' : 'node/bin/node')
  return existsSync(path) && existsSync(node) ? { source: 'pinned', path, node } : undefined
}

/** The user's own DSH, except in the pinned one's home. Without either, tell the user `NO_DSH`. */
export const findDsh = (env: Environment = process.env): Dsh | undefined =>
  dshHome(env) === pinnedHome() ? (pinnedDsh() ?? userDsh(env)) : (userDsh(env) ?? pinnedDsh())

/** On Windows `dsh` is a .cmd shim, whose arguments cannot hold a line break: pass free text by file or variable. */
export function launchDsh(dsh: Dsh, args: string[], options: SpawnOptions = {}): ChildProcess {
  return dsh.node ? spawn(dsh.node, [dsh.path, ...args], options) : spawn(dsh.path, args, options)
}

const PATIENCE_MS = 120_000

/** Runs a DSH command that ends by itself, with telemetry off, and returns what it printed. */
export async function askDsh(dsh: Dsh, args: string[], env: Environment, cwd?: string): Promise<string> {
  const child = launchDsh(dsh, args, {
    cwd,
    env: { ...process.env, ...env, DSH_TELEMETRY_DISABLED: '1' },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: PATIENCE_MS,
  })
  let stdout = ''
  let stderr = ''
  child.stdout?.setEncoding('utf8').on('data', text => {
    stdout += text
  })
  child.stderr?.setEncoding('utf8').on('data', text => {
    stderr += text
  })
  const [code] = await once(child, 'close')
  if (child.killed) throw new Error(`${dsh.path} did not answer within ${PATIENCE_MS / 1000} s`)
  if (code === 0) return stdout
  const lines = (stderr || stdout).trim().split(/\r?\n/)
  const cause = lines.find(line => /^\s*\w*Error\b/.test(line)) ?? lines.slice(-5).join('\n')
  throw new Error(`${dsh.path} failed (exit code ${code}): ${cause.trim()}`)
}

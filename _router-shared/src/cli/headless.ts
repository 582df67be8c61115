// Drives a real headless DSH for the commands that need workers or a sandbox.
import type { ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { pathToFileURL } from 'node:url'
import { dshHome } from '../home.ts'
import { type Allowed, type HeadlessMessage, type HeadlessRequest, MARK } from '../host/headless-messages.ts'
import { packagePath } from '../package-path.ts'
import { findDsh, launchDsh, NO_DSH } from './dsh.ts'
import { inScratchDir } from './host-check.ts'
import { headlessOverlay } from './profile-rows.ts'

export const ALLOW = {
  'allow-cluster': {
    type: 'boolean',
    help: "agree that checks go to the Slurm runner in pools.json, outside DSH's sandbox",
  },
  'allow-network': {
    type: 'boolean',
    help: "let checks and workers' commands use the network and local services, and run unsealed where they must",
  },
  'allow-model': {
    type: 'boolean',
    help: "agree that the metric command uses the run's models, through a proxy and within its caps",
  },
} as const

export const ROLES_OPTION = {
  type: 'string',
  value: 'DIR',
  help: 'a roles folder to use in place of your own',
} as const

export const allowedBy = (options: { [Name in keyof typeof ALLOW]?: boolean } & { roles?: string }): Allowed => ({
  allowCluster: options['allow-cluster'] ?? false,
  allowNetwork: options['allow-network'] ?? false,
  allowModel: options['allow-model'] ?? false,
  roles: options.roles === undefined ? undefined : resolve(options.roles),
})

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const
/** A host that was told to stop is killed after this long. Slurm may take most of it to cancel a job. */
const STOP_PATIENCE_MS = 60_000
const COMPLAINT_CHARACTERS = 4000

export interface Driven {
  run?: string
  /** The lead's own answer, when it started no run. */
  reply?: string
  interrupted: boolean
}

export async function driveHost(root: string, request: HeadlessRequest): Promise<Driven> {
  const dsh = findDsh()
  if (!dsh) throw new Error(NO_DSH)
  return inScratchDir(async scratch => {
    const overlay = join(scratch, 'headless.patch.yml')
    const name = pathToFileURL(packagePath('_router-shared', 'dist', 'headless.mjs')).href
    const rows = [{ id: 'headless-runner', disabled: true }, { insert: [{ id: 'router-trio-headless', name }] }]
    await writeFile(overlay, headlessOverlay(dshHome(), rows))
    // The profile wants a task on its command line; the real request goes through the pipe.
    const args = ['--profile', 'headless', '--patch', overlay, 'router-trio']
    // In a process group of its own, so that Ctrl-C reaches only us and cuts no git command short.
    return converse(launchDsh(dsh, args, { cwd: root, stdio: 'pipe', detached: process.platform !== 'win32' }), request)
  })
}

async function converse(host: ChildProcess, request: HeadlessRequest): Promise<Driven> {
  const driven: Driven & { error?: string } = { interrupted: false }
  let complaints = ''
  host.stderr?.setEncoding('utf8').on('data', text => {
    complaints = (complaints + text).slice(-COMPLAINT_CHARACTERS)
  })
  host.stdin?.on('error', () => {}).write(`${JSON.stringify(request)}\n`)
  createInterface({ input: host.stdout as NodeJS.ReadableStream }).on('line', line => {
    const message: HeadlessMessage | undefined = line.startsWith(MARK) ? JSON.parse(line.slice(MARK.length)) : undefined
    if (message && 'progress' in message) console.error(message.progress)
    else Object.assign(driven, message)
  })

  const stop = (signal: NodeJS.Signals): void => {
    // Node undoes nohup's wish to ignore a hang-up. Its redirected output shows that wish.
    if (signal === 'SIGHUP' && !process.stderr.isTTY) return
    driven.interrupted = true
    host.stdin?.end()
    setTimeout(() => host.kill('SIGKILL'), STOP_PATIENCE_MS).unref()
  }
  for (const signal of SIGNALS) process.on(signal, stop)
  const [code, signal] = await once(host, 'close').finally(() => {
    for (const each of SIGNALS) process.off(each, stop)
  })
  if (driven.interrupted) return driven
  if (driven.error) throw new Error(driven.error)
  const ended = `DSH ended early (${signal ?? `exit code ${code}`}) ${complaints}`.trim()
  if (driven.run === undefined && driven.reply === undefined && (code !== 0 || request.verb !== 'apply'))
    throw new Error(ended)
  if (code !== 0) console.error(ended)
  return driven
}

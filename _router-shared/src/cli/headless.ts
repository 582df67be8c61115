// Drives a real headless DSH for the commands that need workers or a sandbox.
import { once } from 'node:events'
import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { pathToFileURL } from 'node:url'
import { type HeadlessMessage, type HeadlessRequest, MARK } from '../host/headless-messages.ts'
import { packagePath } from '../package-path.ts'
import { finalSummary, summaryJson } from '../report/text.ts'
import { readRun } from '../ultra/ledger/log.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import type { Invocation } from './command.ts'
import { findDsh, launchDsh, NO_DSH } from './dsh.ts'
import { EXIT, type ExitCode } from './exit.ts'

export const ALLOW_CLUSTER = {
  type: 'boolean',
  help: "agree that checks go to the Slurm runner in pools.json, outside DSH's sandbox",
} as const

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

export interface Driven {
  run?: string
  /** The lead's own answer, when it started no run. */
  reply?: string
  interrupted: boolean
}

export async function driveHost(root: string, request: HeadlessRequest): Promise<Driven> {
  const dsh = findDsh()
  if (!dsh) throw new Error(NO_DSH)
  const scratch = await mkdtemp(join(tmpdir(), 'router-trio-'))
  const overlay = join(scratch, 'headless.patch.yml')
  const runner = pathToFileURL(packagePath('_router-shared/dist/headless.mjs')).href
  await writeFile(
    overlay,
    JSON.stringify([
      { id: 'headless-runner', disabled: true },
      { insert: [{ id: 'router-trio-headless', name: runner }] },
    ]),
  )

  // The profile wants a task on its command line; the real request goes through the pipe.
  const host = launchDsh(dsh, ['--profile', 'headless', '--patch', overlay, 'router-trio'], {
    cwd: await realpath(root),
    stdio: 'pipe',
  })
  const driven: Driven & { error?: string } = { interrupted: false }
  const stop = (): void => {
    driven.interrupted = true
    host.stdin?.end()
  }
  let complaints = ''
  host.stderr?.setEncoding('utf8').on('data', text => {
    complaints = (complaints + text).slice(-4000)
  })
  host.stdin?.on('error', () => {}).write(`${JSON.stringify(request)}\n`)
  createInterface({ input: host.stdout as NodeJS.ReadableStream }).on('line', line => {
    const message: HeadlessMessage | undefined = line.startsWith(MARK) ? JSON.parse(line.slice(MARK.length)) : undefined
    if (message && 'progress' in message) console.error(message.progress)
    else Object.assign(driven, message)
  })
  for (const signal of STOP_SIGNALS) process.on(signal, stop)
  try {
    const [code] = await once(host, 'close')
    if (driven.interrupted) return driven
    if (driven.error) throw new Error(driven.error)
    if (code !== 0 && !driven.run) throw new Error(`${dsh.path} ended early (exit code ${code}): ${complaints.trim()}`)
    return driven
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, stop)
    await rm(scratch, { recursive: true, force: true })
  }
}

/** Prints how a run, or the lead's own work, ended. */
export function conclude(root: string, { run, reply, interrupted }: Driven, print: Invocation['print']): ExitCode {
  const state = run ? readRun(runDir(root, run)) : undefined
  if (state) print(summaryJson(state, false, root), `\n${finalSummary(state, 'cli', root)}`)
  else if (!interrupted) print({ reply }, reply ?? '')
  if (interrupted) return EXIT.interrupted
  if (!state) return EXIT.done
  if (state.status !== 'ended') return EXIT.paused
  const { outcome } = state.ending ?? {}
  if (outcome === 'failed') return EXIT.failed
  return outcome === 'answered' || (outcome === 'verified' && !state.withheld) ? EXIT.done : EXIT.noResult
}

// Takes the place of DSH's one-shot runner: a session on the engine, kept alive until its run has ended.
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { progressLine } from '../report/progress-line.ts'
import { resumeNotice, startNotice } from '../report/text.ts'
import type { Listener } from '../ultra/ledger/ledger.ts'
import type { Agent, Context } from './dsh/context.ts'
import { createHeadlessAgent, exitHost, lastReply } from './dsh/headless.ts'
import { userMessage } from './dsh/messages.ts'
import { type HeadlessMessage, type HeadlessRequest, MARK } from './headless-messages.ts'
import { requireSessionModel } from './lanes/resolve.ts'
import * as engine from './plugin.ts'
import { launchAgain } from './ultra/launch.ts'
import type { LiveRun } from './ultra/live-runs.ts'
import { requireLanes } from './ultra/ports.ts'
import { applyStored } from './ultra/stored.ts'
import { terminals } from './ultra/terminal.ts'

export const name = 'router-trio-headless'
export const inject = ['agents', 'agentDefaultModel', 'sessions', ...engine.inject]

const tell = (message: HeadlessMessage): void => void process.stdout.write(`\n${MARK}${JSON.stringify(message)}\n`)

export function apply(ctx: Context): void {
  // The command closes the pipe to stop us. So does its death, after which nobody reads our output.
  const input = createInterface({ input: process.stdin })
  const stopping = new AbortController()
  input.once('close', () => stopping.abort())
  process.stdout.on('error', () => {})
  // Not awaited: the session waits for the loader, which waits for this function.
  once(input, 'line', { signal: stopping.signal })
    .then(([line]) => serve(ctx, JSON.parse(line), stopping.signal))
    .catch((error: Error) => tell({ error: error.message }))
    .finally(() => {
      input.close()
      exitHost(ctx)
    })
}

const showProgress: Listener = (event, state) => {
  if (event.type === 'run.started' || event.type === 'run.resumed') {
    tell({ run: state.id })
    const notice = event.type === 'run.started' ? startNotice : resumeNotice
    return tell({ progress: notice(state, 'cli', process.cwd()) })
  }
  const progress = progressLine(event, state)
  if (progress) tell({ progress })
}

async function serve(ctx: Context, request: HeadlessRequest, stop: AbortSignal): Promise<void> {
  const preset = request.verb === 'run' ? request.preset : 'router-ultra'
  const agent = await createHeadlessAgent(ctx, engine, { preset })
  const lead: { run?: LiveRun; refusal?: Error } = {}
  terminals.set(agent, {
    allowCluster: request.allowCluster,
    listen: showProgress,
    warn: progress => tell({ progress }),
    started: run => Object.assign(lead, { run }),
    refused: refusal => Object.assign(lead, { refusal }),
  })
  if (request.verb === 'run') await requireSessionModel(ctx, agent)
  if (request.verb === 'run' && preset === 'router-ultra') await requireLanes(ctx, agent)
  stop.throwIfAborted()

  if (request.verb === 'apply') return applyStored(ctx, agent, request.id, stop)
  if (request.verb === 'resume') return seeOut(await launchAgain(ctx, agent, request.id), stop)
  await converse(agent, request.task, stop)
  if (lead.run) return seeOut(lead.run, stop)
  if (lead.refusal) throw lead.refusal
  tell({ reply: await lastReply(ctx, agent) })
}

function converse(agent: Agent, task: string, stop: AbortSignal): Promise<void> {
  stop.addEventListener('abort', () => agent.cancel({ kind: 'user' }))
  agent.followup(userMessage(task))
  return agent.whenIdle()
}

async function seeOut({ cancel, done, driver }: LiveRun, stop: AbortSignal): Promise<void> {
  if (stop.aborted) cancel()
  stop.addEventListener('abort', cancel)
  const { text } = await done
  // The log could not be written, so the cause is nowhere else.
  if (driver.state.status === 'running') throw new Error(`${text}. It can be resumed`)
}

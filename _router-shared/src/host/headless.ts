// Takes the place of DSH's one-shot runner: a session on the engine, kept alive until its run has ended.
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { type Watch, watchOf } from '../app/watch.ts'
import { languageOf } from '../messages/catalogue.ts'
import { duration } from '../messages/numbers.ts'
import { because, type Reason, Refusal } from '../messages/reason.ts'
import { voiceOf } from '../messages/voice.ts'
import { progressLine } from '../report/progress-line.ts'
import { resumeNotice, startNotice, statusLine, summaryText } from '../report/text.ts'
import type { Listener } from '../ultra/ledger/ledger.ts'
import type { Context } from './dsh/context.ts'
import { createHeadlessAgent, exitHost, hasCalled, lastReply } from './dsh/headless.ts'
import { type HeadlessMessage, type HeadlessRequest, MARK } from './headless-messages.ts'
import { breakSilences } from './heartbeat.ts'
import { requireSessionModel } from './lanes/resolve.ts'
import * as engine from './plugin.ts'
import { launchAgain, launchChosen, launchFromFile } from './ultra/launch.ts'
import type { LiveRun } from './ultra/live-runs.ts'
import { askLead } from './ultra/next-run.ts'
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

/** Shows each step of a run and, when there has been none for a while, where it is. */
function openProgress(task = ''): { say(progress: string): void; listen: Listener } {
  const startedAt = Date.now()
  let watch: Watch | undefined
  const say = (progress: string): void => {
    tell({ progress })
    spoke()
  }
  const spoke = breakSilences(async () => {
    const view = await watch?.look().catch(() => undefined)
    const waited = duration(Date.now() - startedAt)
    say(view ? `  ${statusLine(view)} · ${waited}` : voiceOf(languageOf(task)).say('now.busy', waited))
  })
  const listen: Listener = (event, state) => {
    if (event.type !== 'run.started' && event.type !== 'run.resumed') {
      const progress = progressLine(event, state)
      return progress ? say(progress) : undefined
    }
    tell({ run: state.id })
    const notice = event.type === 'run.started' ? startNotice : resumeNotice
    say(notice(state, { surface: 'cli', root: process.cwd() }))
    watch = watchOf(process.cwd(), state.id, 'cli')
    // Where nothing may listen on loopback, the run goes on without its page.
    watch.address().then(
      url => say(voiceOf(state.language).say('page.at', url)),
      () => {},
    )
  }
  return { say, listen }
}

async function serve(ctx: Context, request: HeadlessRequest, stop: AbortSignal): Promise<void> {
  const { say, listen } = openProgress(request.verb === 'run' ? request.task : undefined)
  const preset = request.verb === 'run' ? request.preset : 'router-ultra'
  const agent = await createHeadlessAgent(ctx, engine, { preset })
  const lead: { run?: LiveRun; refusal?: Error; briefFault?: Reason } = {}
  terminals.set(agent, {
    allowCluster: request.allowCluster,
    allowNetwork: request.allowNetwork,
    allowModel: request.allowModel,
    roles: request.roles,
    listen,
    warn: say,
    started: run => Object.assign(lead, { run }),
    briefRefused: briefFault => Object.assign(lead, { briefFault }),
    refused: refusal => Object.assign(lead, { refusal }),
  })
  if (request.verb === 'run') await requireSessionModel(ctx, agent)
  if (request.verb === 'run' && preset === 'router-ultra') await requireLanes(ctx, agent)
  stop.throwIfAborted()

  if (request.verb === 'apply') return applyStored(ctx, agent, request.id, stop, request.branch)
  if (request.verb === 'choose') return seeOut(await launchChosen(ctx, agent, request.id, request.choice), stop)
  if (request.verb === 'resume') return seeOut(await launchAgain(ctx, agent, request.id, request.caps), stop)
  if (request.verb === 'brief') return seeOut(await launchFromFile(ctx, agent, request.file, request.options), stop)
  stop.addEventListener('abort', () => agent.cancel({ kind: 'user' }))
  askLead(agent, request.task, request.options)
  await agent.whenIdle()
  if (lead.run) return seeOut(lead.run, stop)
  if (lead.refusal) throw lead.refusal
  const reply = await lastReply(ctx, agent)
  const unstarted =
    lead.briefFault ??
    (hasCalled(agent, 'ultra_run') ? because('lead.callRefused') : request.options?.review && because('lead.noRun'))
  if (unstarted) throw new Refusal('lead.unstarted', unstarted, reply)
  tell({ reply })
}

async function seeOut({ cancel, done, watch }: LiveRun, stop: AbortSignal): Promise<void> {
  if (stop.aborted) cancel()
  stop.addEventListener('abort', cancel)
  await done
  await watch.finish()
  const view = await watch.look()
  // The log could not be written, so the command cannot read there what happened.
  if (view.gone || view.failure) throw new Error(summaryText(view))
}

// What the ultra tools and the /ultra command do.
import { isInPlace } from '../../app/apply-and-undo.ts'
import { chooseRun, steerEvent, withReportWriter } from '../../app/stored-runs.ts'
import { openInBrowser, type Watch, watchOf } from '../../app/watch.ts'
import { userPools } from '../../config/pools.ts'
import { checkedBrief } from '../../config/terms.ts'
import { Refusal } from '../../messages/reason.ts'
import { withoutPageToken } from '../../report/live/server.ts'
import { atWork } from '../../report/sections/now.ts'
import { resumeNotice, startNotice, summaryText } from '../../report/text.ts'
import { viewOf } from '../../report/view.ts'
import { argumentParser } from '../../schema.ts'
import { findRun, listRuns } from '../../ultra/ledger/runs.ts'
import type { RunState } from '../../ultra/ledger/state.ts'
import type { CommandCall } from '../command.ts'
import type { Agent, Context, HostToolCall } from '../dsh/context.ts'
import { notice, userMessage } from '../dsh/messages.ts'
import { isChild } from '../dsh/steps.ts'
import { showNotice } from '../dsh/user.ts'
import { sessionVoice } from '../language.ts'
import asked from './asked.md'
import { ControlSchema } from './control.ts'
import { launchAgain, launchNew } from './launch.ts'
import { type LiveRun, liveRun, requireNoRun } from './live-runs.ts'
import { nextRunOptions } from './next-run.ts'
import { giveLink } from './page-link.ts'
import { requireLanes, requireWritable, rootOf } from './ports.ts'
import { runLines } from './run-lines.ts'
import started from './started.md'
import { announceChange, catchUp } from './status-line.ts'
import { applyStored, undoStored } from './stored.ts'
import { type Terminal, terminals } from './terminal.ts'

const parseControl = argumentParser(ControlSchema)

export async function runTool(ctx: Context, given: unknown, call: HostToolCall): Promise<string> {
  requireLead(call.agent)
  // The lead has seen the links of earlier runs, and a brief is stored where workers read it.
  const brief = JSON.parse(withoutPageToken(JSON.stringify(checkedBrief(given))))
  return announce(launchNew(ctx, call.agent, brief, nextRunOptions(call.agent)), startNotice, call)
}

export async function controlTool(ctx: Context, args: unknown, call: HostToolCall): Promise<string> {
  requireLead(call.agent)
  const { action, text = '' } = parseControl(args)
  if (action === 'resume') return announce(resume(ctx, call.agent), resumeNotice, call)
  const input = action === 'steer' ? `steer ${text}`.trim() : action
  return ultraCommand(ctx, { ...call, input, voice: sessionVoice(ctx, call.agent) })
}

function requireLead(agent: Agent): void {
  if (isChild(agent)) throw new Error('Only the session that the user talks to can start or control a run.')
}

async function announce(launched: Promise<LiveRun>, noticeOf: typeof startNotice, call: HostToolCall): Promise<string> {
  const { agent, signal } = call
  const terminal = terminals.get(agent)
  if (terminal) return handOver(launched, terminal, call)
  const run = await launched
  // A user who cancels the turn that starts a run means the run.
  if (signal.aborted) run.cancel()
  signal.addEventListener('abort', run.cancel)
  void agent.whenIdle().then(() => signal.removeEventListener('abort', run.cancel))
  const text = noticeOf(run.driver.state)
  showNotice(agent, text)
  return `${text}\n\n${started.trim()}`
}

/** On a terminal the progress or the refusal speaks for itself, and the lead's next request would be wasted. */
async function handOver(launched: Promise<LiveRun>, terminal: Terminal, call: HostToolCall): Promise<string> {
  await launched.then(terminal.started, terminal.refused)
  call.concludeTurn()
  return 'The terminal shows the rest.'
}

const resume = (ctx: Context, agent: Agent, id?: string): Promise<LiveRun> =>
  launchAgain(ctx, agent, chooseRun(rootOf(ctx, agent), 'resume', id, userPools().caps))

export async function ultraCommand(ctx: Context, { agent, input, signal, voice }: CommandCall): Promise<string> {
  const [, verb = '', rest = ''] = /^(\S*)\s*(.*)$/s.exec(input) ?? []
  const root = rootOf(ctx, agent)
  const watch = (id: string): Watch => watchOf(root, id, 'dsh')
  for (const message of await catchUp(ctx, agent, false)) agent.inject(message)
  if (!/^(?:run|stop)$/i.test(verb) && runLines(agent.session).size > 0 && listRuns(root).length === 0)
    throw new Refusal('error.deleted')
  switch (verb.toLowerCase()) {
    case 'run':
      if (!rest) throw new Refusal('usage.run')
      requireNoRun(agent)
      requireWritable(ctx, agent)
      await requireLanes(ctx, agent)
      agent.inject(notice(agent.session, asked.trim(), '/ultra run'))
      agent.followup(userMessage(rest))
      return voice.say('reply.briefing')
    case '':
    case 'status':
      return summaryText(await watch(meantRun(agent, root, rest)).look())
    case 'open': {
      const url = await giveLink(agent, watch(meantRun(agent, root, rest)))
      await openInBrowser(url)
      return voice.say('page.at', url)
    }
    case 'steer':
      if (!rest) throw new Refusal('usage.steer')
      return steer(agent, root, withoutPageToken(rest))
    case 'stop': {
      const run = liveRun(agent, root)
      if (!run) throw new Refusal('error.notGoing')
      run.cancel()
      await run.done
      const view = await run.watch.look()
      const { id, status } = view.state
      return status === 'paused' && !view.cleaned
        ? view.say('reply.stopped', id, `/ultra resume ${id}`)
        : summaryText(view)
    }
    case 'resume':
      return resumeNotice((await resume(ctx, agent, rest)).driver.state)
    case 'apply': {
      const id = idleRun(agent, root, 'apply', rest)
      if (await withReportWriter(root, id, isInPlace)) return (await watch(id).look()).say('reply.applied', id)
      await applyStored(ctx, agent, id, signal)
      const view = await watch(id).look()
      announceChange(agent, view)
      return summaryText(view)
    }
    case 'undo': {
      const id = idleRun(agent, root, 'undo', rest)
      await undoStored(ctx, agent, id)
      const view = await watch(id).look()
      announceChange(agent, view)
      return view.say('reply.undone', id, `/ultra apply ${id}`)
    }
    default:
      throw new Refusal('usage.ultra')
  }
}

/** The one named; else the one that is going here, or the newest. */
const meantRun = (agent: Agent, root: string, named: string): string =>
  (!named && liveRun(agent, root)?.driver.state.id) || findRun(root, named)

async function steer(agent: Agent, root: string, text: string): Promise<string> {
  const live = liveRun(agent, root)
  if (live) {
    live.driver.steer(text)
    return whoHears(live.driver.state)
  }
  const id = chooseRun(root, 'resume')
  const { state, driven, say } = await watchOf(root, id, 'dsh').look()
  if (state.status === 'ended') throw new Refusal('error.steerEnded', id)
  if (driven) throw new Refusal('error.steerElsewhere', id)
  await withReportWriter(root, id, async run => run.record({ ...steerEvent(text), idle: true }))
  return state.stop ? say('steer.late') : say('steer.kept', id, `/ultra resume ${id}`)
}

function whoHears(state: RunState): string {
  const { say } = viewOf(state)
  const researchers = atWork(state).filter(({ role }) => role === 'researcher').length
  return researchers > 0 ? say('steer.heard', researchers) : say(state.stop ? 'steer.late' : 'steer.waits')
}

function idleRun(agent: Agent, root: string, verb: 'apply' | 'undo', named: string): string {
  const id = chooseRun(root, verb, named)
  if (liveRun(agent, root)?.driver.state.id === id) throw new Refusal('error.stillGoing', id)
  return id
}

// What the ultra tools and the /ultra command do.
import { isInPlace } from '../../app/apply-and-undo.ts'
import { chooseRun, isCleaned, storedState, withReportWriter } from '../../app/stored-runs.ts'
import { userPools } from '../../config/pools.ts'
import { checkedBrief } from '../../config/terms.ts'
import { finalSummary, resumeNotice, startNotice, statusText } from '../../report/text.ts'
import { argumentParser } from '../../schema.ts'
import { isDriven } from '../../ultra/ledger/lock.ts'
import { findRun } from '../../ultra/ledger/runs.ts'
import { runDir } from '../../ultra/workspace/layout.ts'
import type { Agent, CommandDefinition, Context, HostToolCall } from '../dsh/context.ts'
import { notice, userMessage } from '../dsh/messages.ts'
import { isChild } from '../dsh/steps.ts'
import { showNotice } from '../dsh/user.ts'
import asked from './asked.md'
import { ControlSchema } from './control.ts'
import { launchAgain, launchNew } from './launch.ts'
import { type LiveRun, liveRun, requireNoRun } from './live-runs.ts'
import { requireLanes, requireWritable, rootOf } from './ports.ts'
import started from './started.md'
import { applyStored, undoStored } from './stored.ts'
import { type Terminal, terminals } from './terminal.ts'

const USAGE = 'Usage: /ultra run TASK | status [RUN] | steer TEXT | stop | resume [RUN] | apply [RUN] | undo [RUN]'

const parseControl = argumentParser(ControlSchema)

export async function runTool(ctx: Context, given: unknown, call: HostToolCall): Promise<string> {
  requireLead(call.agent)
  const brief = checkedBrief(given)
  return announce(launchNew(ctx, call.agent, brief), startNotice, call)
}

export async function controlTool(ctx: Context, args: unknown, call: HostToolCall): Promise<string> {
  requireLead(call.agent)
  const { action, text = '' } = parseControl(args)
  if (action === 'resume') return announce(resume(ctx, call.agent), resumeNotice, call)
  return ultraCommand(ctx, { ...call, rawInput: `${action} ${action === 'steer' ? text : ''}` })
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

export async function ultraCommand(
  ctx: Context,
  { agent, rawInput, signal }: Parameters<CommandDefinition['handler']>[0],
): Promise<string> {
  const [, verb = '', rest = ''] = /^(\S*)\s*(.*)$/s.exec(rawInput.trim()) ?? []
  const root = rootOf(ctx, agent)
  switch (verb.toLowerCase()) {
    case 'run':
      if (!rest) throw new Error('Usage: /ultra run TASK')
      requireNoRun(agent)
      requireWritable(ctx, agent)
      await requireLanes(ctx, agent)
      agent.inject(notice(agent.session, asked.trim(), '/ultra run'))
      agent.followup(userMessage(rest))
      return 'The lead is writing the brief.'
    case '':
    case 'status': {
      const live = rest ? undefined : liveRun(agent, root)
      if (live) return statusText(live.driver.state, true)
      const id = findRun(root, rest)
      return statusText(storedState(root, id), await isDriven(runDir(root, id)), 'dsh', '.', isCleaned(root, id))
    }
    case 'steer':
      if (!rest) throw new Error('Usage: /ultra steer TEXT')
      requireLive(agent, root).driver.steer(rest)
      return 'Logged. Researchers at work hear it at their next step, and every later worker gets it.'
    case 'stop': {
      const run = requireLive(agent, root)
      run.cancel()
      await run.done
      return `Run ${run.driver.state.id} is stopped. /ultra resume ${run.driver.state.id} goes on with it.`
    }
    case 'resume':
      return resumeNotice((await resume(ctx, agent, rest)).driver.state)
    case 'apply': {
      const id = idleRun(agent, root, 'apply', rest)
      if (await withReportWriter(root, id, isInPlace)) return `Run ${id} is already applied. Nothing was changed.`
      await applyStored(ctx, agent, id, signal)
      return finalSummary(storedState(root, id))
    }
    case 'undo': {
      const id = idleRun(agent, root, 'undo', rest)
      await undoStored(ctx, agent, id)
      return `The changes of run ${id} are taken back. /ultra apply ${id} puts them in again.`
    }
    default:
      throw new Error(USAGE)
  }
}

function idleRun(agent: Agent, root: string, verb: 'apply' | 'undo', named: string): string {
  const id = chooseRun(root, verb, named)
  if (liveRun(agent, root)?.driver.state.id === id) throw new Error(`Run ${id} is still going: nothing to ${verb} yet.`)
  return id
}

function requireLive(agent: Agent, root: string): LiveRun {
  const run = liveRun(agent, root)
  if (!run) throw new Error('No run is going in this session.')
  return run
}

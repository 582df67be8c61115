// What the ultra tools and the /ultra command do.
import { finalSummary, startNotice, statusText } from '../../report/text.ts'
import { withScribe } from '../../report/with-scribe.ts'
import { parser } from '../../schema.ts'
import { undoResult } from '../../ultra/deliver.ts'
import { readRun } from '../../ultra/ledger/log.ts'
import { findRun, isDriven } from '../../ultra/ledger/runs.ts'
import { chooseRun } from '../../ultra/stored.ts'
import { runDir } from '../../ultra/workspace/layout.ts'
import type { Agent, CommandDefinition, Context, ToolCall } from '../dsh/context.ts'
import { notice, userMessage } from '../dsh/messages.ts'
import { isChild } from '../dsh/steps.ts'
import { showNotice } from '../dsh/user.ts'
import asked from './asked.md'
import { applyInHost, type LiveRun, launch, liveRuns } from './launch.ts'
import { ControlSchema } from './mount.ts'
import { requireWritable, rootOf } from './ports.ts'
import started from './started.md'

const USAGE = 'Usage: /ultra run TASK | status [RUN] | steer TEXT | stop | resume [RUN] | apply [RUN] | undo [RUN]'

const parseControl = parser(ControlSchema)

export async function runTool(ctx: Context, brief: unknown, call: ToolCall): Promise<string> {
  if (isChild(call.agent)) throw new Error('Only the session that the user talks to can start a run.')
  return announce(await launch(ctx, call.agent, { brief }), call)
}

/** Ties the run to the turn that starts it: a user who cancels that turn means the run. */
function announce(run: LiveRun, { agent, signal, concludeTurn }: ToolCall): string {
  if (signal.aborted) run.stop()
  signal.addEventListener('abort', run.stop)
  void agent.whenIdle().then(() => signal.removeEventListener('abort', run.stop))
  const text = startNotice(run.driver.state)
  // On a terminal the progress speaks for itself, and the lead's next request would be wasted.
  if (run.onTerminal) concludeTurn()
  else showNotice(agent, text)
  return `${text}\n\n${started.trim()}`
}

export async function controlTool(ctx: Context, args: unknown, call: ToolCall): Promise<string> {
  const { action, text = '' } = parseControl(args)
  if (action === 'resume') return announce(await resume(ctx, call.agent), call)
  return ultraCommand(ctx, { ...call, rawInput: `${action} ${action === 'steer' ? text : ''}` })
}

const resume = (ctx: Context, agent: Agent, id?: string): Promise<LiveRun> =>
  launch(ctx, agent, { resume: chooseRun(rootOf(ctx, agent), 'resume', id) })

/** This session's own run, else the only one going in its workspace. */
function liveRun(ctx: Context, agent: Agent): LiveRun | undefined {
  const here = [...liveRuns].filter(run => run.root === rootOf(ctx, agent))
  return here.find(run => run.sessionId === agent.id) ?? (here.length === 1 ? here[0] : undefined)
}

function requireLive(ctx: Context, agent: Agent): LiveRun {
  const run = liveRun(ctx, agent)
  if (!run) throw new Error('No run is going in this session.')
  return run
}

export async function ultraCommand(
  ctx: Context,
  { agent, rawInput, signal }: Parameters<CommandDefinition['handler']>[0],
): Promise<string> {
  const [, verb = '', rest = ''] = /^\s*(\S*)\s*([\s\S]*?)\s*$/.exec(rawInput) ?? []
  const root = rootOf(ctx, agent)
  switch (verb.toLowerCase()) {
    case 'run':
      if (!rest) throw new Error('Usage: /ultra run TASK')
      agent.inject(notice(agent.session, asked.trim(), '/ultra run'))
      agent.followup(userMessage(rest))
      return 'The lead is writing the brief.'
    case '':
    case 'status':
      return status(root, rest ? undefined : liveRun(ctx, agent), rest)
    case 'steer':
      if (!rest) throw new Error('Usage: /ultra steer TEXT')
      requireLive(ctx, agent).driver.steer(rest)
      return 'Logged. Researchers at work hear it at their next step, and every later worker gets it.'
    case 'stop': {
      const run = requireLive(ctx, agent)
      run.stop()
      await run.done
      return `Run ${run.driver.state.id} is stopped. /ultra resume goes on with it.`
    }
    case 'resume':
      return startNotice((await resume(ctx, agent, rest)).driver.state)
    case 'apply':
      return finalSummary(await applyInHost(ctx, agent, chooseRun(root, 'apply', rest), signal))
    case 'undo': {
      requireWritable(ctx, agent)
      const id = chooseRun(root, 'undo', rest)
      const problem = await withScribe(root, id, undoResult)
      if (problem) throw new Error(`Nothing was undone: ${problem}.`)
      return `The changes of run ${id} are taken back. /ultra apply puts them in again.`
    }
    default:
      throw new Error(USAGE)
  }
}

async function status(root: string, live: LiveRun | undefined, id: string): Promise<string> {
  if (live) return statusText(live.driver.state, true)
  const dir = runDir(root, findRun(root, id))
  const state = readRun(dir)
  if (!state) throw new Error(`The run in ${dir} never started.`)
  return statusText(state, await isDriven(dir))
}

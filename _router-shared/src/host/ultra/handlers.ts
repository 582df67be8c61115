// What the ultra tools and the /ultra command do.
import { resolve } from 'node:path'
import { answerByOptions } from '../../app/answer.ts'
import { isInPlace } from '../../app/apply-and-undo.ts'
import { setToVerify } from '../../app/choose-candidate.ts'
import { afterStop, steerRun, stopRun, whoHears } from '../../app/control.ts'
import { chooseRun, storedState, withReportWriter } from '../../app/stored-runs.ts'
import { openInBrowser, type Watch, watchOf } from '../../app/watch.ts'
import type { Brief } from '../../config/brief.ts'
import { userPools } from '../../config/pools.ts'
import { APPLY_OPTIONS, candidateNumber, chosenCaps, RESUME_OPTIONS, RUN_OPTIONS } from '../../config/run-options.ts'
import { checkedBrief } from '../../config/terms.ts'
import { expandTilde } from '../../home.ts'
import { Refusal, reasonFor } from '../../messages/reason.ts'
import { withoutPageToken } from '../../report/live/server.ts'
import { resumeNotice, startNotice, summaryText } from '../../report/text.ts'
import { viewOf } from '../../report/view.ts'
import { argumentParser } from '../../schema.ts'
import { fenced } from '../../text.ts'
import { findRun, listRuns, namesRun } from '../../ultra/ledger/runs.ts'
import type { CommandCall } from '../command.ts'
import type { Agent, Context, HostToolCall } from '../dsh/context.ts'
import { isChild } from '../dsh/steps.ts'
import { askUser, showNotice } from '../dsh/user.ts'
import { sessionVoice } from '../language.ts'
import { ControlSchema } from './control.ts'
import { launchAgain, launchChosen, launchFromFile, launchNew } from './launch.ts'
import { type LiveRun, liveRun, requireNoRun } from './live-runs.ts'
import { askLead, forgetRunOptions, nextRunOptions } from './next-run.ts'
import { giveLink } from './page-link.ts'
import { requireLanes, requireWritable, rootOf } from './ports.ts'
import { unlessRepeated } from './refused-calls.ts'
import { runLines } from './run-lines.ts'
import started from './started.md'
import { announceChange, catchUp } from './status-line.ts'
import { applyStored, undoStored } from './stored.ts'
import { type Terminal, terminals } from './terminal.ts'
import { leadingOptions, runAndOptions } from './typed-options.ts'

const parseControl = argumentParser(ControlSchema)

export const runTool = (ctx: Context, given: unknown, call: HostToolCall): Promise<string> =>
  unlessRepeated(ctx, call, given, async () => {
    const { agent } = call
    requireLead(agent)
    const reply = await announce(
      launchNew(ctx, agent, leadsBrief(agent, given), nextRunOptions(agent)),
      startNotice,
      call,
    )
    forgetRunOptions(agent)
    return reply
  })

function leadsBrief(agent: Agent, given: unknown): Brief {
  try {
    // The lead has seen the links of earlier runs, and a brief is stored where workers read it.
    return JSON.parse(withoutPageToken(JSON.stringify(checkedBrief(given))))
  } catch (error) {
    terminals.get(agent)?.briefRefused(reasonFor(error))
    throw error
  }
}

export const controlTool = (ctx: Context, args: unknown, call: HostToolCall): Promise<string> =>
  unlessRepeated(ctx, call, args, async () => {
    const { agent, signal } = call
    requireLead(agent)
    const { action, text = '' } = parseControl(args)
    const voice = sessionVoice(ctx, agent)
    if (action === 'steer' || action === 'status' || action === 'stop')
      return ultraCommand(ctx, { agent, signal, voice, input: action === 'steer' ? `steer ${text}`.trim() : action })
    const options = text.includes('--') ? text : ''
    if (options) await confirm(ctx, { agent, signal, voice, input: `/ultra ${action} ${options}` })
    const launched = action === 'resume' ? resume(ctx, agent, options) : verifyCandidate(ctx, agent, options)
    return launched ? announce(launched, resumeNotice, call) : apply(ctx, { agent, signal, voice, input: options })
  })

/** Options raise the user's caps, spend their money or write to their repository, so the lead's word is not enough. */
async function confirm(ctx: Context, { agent, signal, voice: { say }, input }: CommandCall): Promise<void> {
  const asked = {
    question: say('confirm.question'),
    detail: fenced(input),
    options: [say('confirm.yes'), say('confirm.no')],
  }
  const answer = await askUser(ctx, agent, asked, signal)
  if (answer.kind !== 'answered' || answer.text !== say('confirm.yes')) throw new Refusal('confirm.refused', input)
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

async function start(ctx: Context, { agent, input, voice }: CommandCall): Promise<string> {
  const { options: typed, rest: task } = leadingOptions(input, RUN_OPTIONS)
  const options = { caps: chosenCaps(typed), review: typed.review }
  if (Boolean(task) === (typed.brief !== undefined)) throw new Refusal('usage.run')
  if (typed.brief !== undefined) {
    const file = resolve(rootOf(ctx, agent), expandTilde(typed.brief))
    return startNotice((await launchFromFile(ctx, agent, file, options)).driver.state)
  }
  requireNoRun(agent)
  requireWritable(ctx, agent)
  await requireLanes(ctx, agent)
  askLead(agent, task, options, true)
  return voice.say('reply.briefing')
}

async function resume(ctx: Context, agent: Agent, input: string): Promise<LiveRun> {
  const { options, named } = runAndOptions(input, RESUME_OPTIONS)
  const caps = chosenCaps(options)
  const root = rootOf(ctx, agent)
  const id = chooseRun(root, 'resume', named, userPools().caps, caps)
  requireNoRun(agent)
  requireWritable(ctx, agent)
  await answerByOptions(root, id, { ...options, answer: options.answer && withoutPageToken(options.answer) })
  return launchAgain(ctx, agent, id, caps)
}

/** Undefined unless `input` names a candidate other than the result. */
function verifyCandidate(ctx: Context, agent: Agent, input: string): Promise<LiveRun> | undefined {
  const { options, named } = runAndOptions(input, APPLY_OPTIONS)
  const candidate = candidateNumber(options.candidate)
  if (!candidate) return undefined
  const root = rootOf(ctx, agent)
  const id = idleRun(agent, root, 'choose', named)
  return (
    setToVerify(storedState(root, id), candidate) && launchChosen(ctx, agent, id, { candidate, branch: options.branch })
  )
}

async function apply(ctx: Context, { agent, input, signal }: CommandCall): Promise<string> {
  const { options, named } = runAndOptions(input, APPLY_OPTIONS)
  const root = rootOf(ctx, agent)
  const id = idleRun(agent, root, options.candidate ? 'choose' : 'apply', named)
  const watch = watchOf(root, id, 'dsh')
  if (options.branch === undefined && (await withReportWriter(root, id, isInPlace)))
    return (await watch.look()).say('reply.applied', id)
  await applyStored(ctx, agent, id, signal, options.branch)
  const view = await watch.look()
  announceChange(agent, view)
  return summaryText(view)
}

export async function ultraCommand(ctx: Context, call: CommandCall): Promise<string> {
  const { agent, input, voice } = call
  const [, verb = '', rest = ''] = /^(\S*)\s*(.*)$/s.exec(input) ?? []
  const root = rootOf(ctx, agent)
  const watch = (id: string): Watch => watchOf(root, id, 'dsh')
  for (const message of await catchUp(ctx, agent, false)) agent.inject(message)
  if (!/^(?:run|stop)$/i.test(verb) && runLines(agent.session).size > 0 && listRuns(root).length === 0)
    throw new Refusal('error.deleted')
  switch (verb.toLowerCase()) {
    case 'run':
      return start(ctx, { ...call, input: rest })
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
      return steer(agent, root, rest)
    case 'stop': {
      const run = liveRun(agent, root)
      if (!run || (rest && findRun(root, rest) !== run.driver.state.id)) return (await stopRun(root, 'dsh', rest)).reply
      run.cancel()
      await run.done
      return afterStop(await run.watch.look())
    }
    case 'resume':
      return resumeNotice((await resume(ctx, agent, rest)).driver.state)
    case 'apply': {
      const run = await verifyCandidate(ctx, agent, rest)
      return run ? resumeNotice(run.driver.state) : apply(ctx, { ...call, input: rest })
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

async function steer(agent: Agent, root: string, input: string): Promise<string> {
  const [, first = '', rest = ''] = /^(\S+)\s+(.+)$/s.exec(input) ?? []
  if (namesRun(root, first)) return (await steerRun(root, 'dsh', rest, first)).reply
  const live = liveRun(agent, root)
  if (!live) return (await steerRun(root, 'dsh', input)).reply
  live.driver.steer(withoutPageToken(input))
  return whoHears(viewOf(live.driver.state))
}

function idleRun(agent: Agent, root: string, verb: 'apply' | 'choose' | 'undo', named: string): string {
  const id = chooseRun(root, verb, named)
  if (liveRun(agent, root)?.driver.state.id === id) throw new Refusal('error.stillGoing', id)
  return id
}

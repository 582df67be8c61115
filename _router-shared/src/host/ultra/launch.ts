// Starts or resumes a run as a job of the host, with all that shows it: its card, its line, its page and its files.
import { setTimeout as sleep } from 'node:timers/promises'
import type { CandidateChoice } from '../../app/choose-candidate.ts'
import type { Ports } from '../../app/ports.ts'
import { type Driver, resumeRun, startRun } from '../../app/start.ts'
import { storedState } from '../../app/stored-runs.ts'
import { type Watch, watchOf } from '../../app/watch.ts'
import type { Brief } from '../../config/brief.ts'
import { type BriefFile, readBriefFile } from '../../config/brief-file.ts'
import { userPools } from '../../config/pools.ts'
import type { ChosenCaps, RunOptions } from '../../config/run-options.ts'
import { capsNow, reasonToReopen } from '../../config/terms.ts'
import { censor } from '../../lanes/secrets.ts'
import { type Language, languageOf } from '../../messages/catalogue.ts'
import { Refusal, reasonFor } from '../../messages/reason.ts'
import { voiceOf } from '../../messages/voice.ts'
import { copyCheckFiles } from '../../report/check-files.ts'
import { closingReply } from '../../report/replies.ts'
import { openReportWriter, type ReportWriter } from '../../report/report-writer.ts'
import { verdictOf } from '../../report/sections/verdict.ts'
import { objectiveNotice, summaryText } from '../../report/text.ts'
import { appendStep, type TranscriptStep } from '../../report/transcripts.ts'
import type { View } from '../../report/view.ts'
import { oneLine } from '../../text.ts'
import { concealing } from '../../ultra/integrity/held-out.ts'
import type { Listener } from '../../ultra/ledger/ledger.ts'
import { readRun } from '../../ultra/ledger/log.ts'
import { newRunId } from '../../ultra/ledger/runs.ts'
import { kindOf } from '../../ultra/objectives/kind.ts'
import { runDir } from '../../ultra/workspace/layout.ts'
import type { Agent, Context } from '../dsh/context.ts'
import { inPlanMode } from '../dsh/history.ts'
import { type JobResult, startForegroundJob, startJob } from '../dsh/jobs.ts'
import { showNotice } from '../dsh/user.ts'
import { sessionVoice } from '../language.ts'
import { askIfBlocked, withdrawQuestion } from './blocked-question.ts'
import { openCard } from './card.ts'
import ended from './ended.md'
import { watchLead } from './lead-usage.ts'
import { type LiveRun, occupy } from './live-runs.ts'
import { giveLink } from './page-link.ts'
import { openPorts, rootOf } from './ports.ts'
import { followInChat } from './status-line.ts'
import { terminals } from './terminal.ts'

/** An error may be the first sign that the run's data is being deleted, and then a resume must not be offered. */
const DELETION_MS = 2000

interface Launch {
  id: string
  brief: Brief
  language: Language
  caps?: ChosenCaps
  open(ports: Ports): Promise<Driver>
}

export function launchNew(
  ctx: Context,
  agent: Agent,
  given: Brief,
  { caps, review }: RunOptions = {},
  file?: BriefFile,
): Promise<LiveRun> {
  const id = newRunId()
  const brief = review ? { ...given, review } : given
  // The lead may have put a Chinese request into English, or buried it in English context.
  const language = sessionVoice(ctx, agent).language === 'zh' ? 'zh' : languageOf(brief.task)
  return occupy(agent, () =>
    launch(ctx, agent, { id, brief, language, caps, open: ports => startRun({ ...ports, language }, id, brief, file) }),
  )
}

export async function launchFromFile(ctx: Context, agent: Agent, path: string, options?: RunOptions): Promise<LiveRun> {
  const file = await readBriefFile(path)
  return launchNew(ctx, agent, file.brief, options, file)
}

export function launchAgain(ctx: Context, agent: Agent, id: string, caps?: ChosenCaps): Promise<LiveRun> {
  const state = storedState(rootOf(ctx, agent), id)
  // A run that cannot go on says so before the lanes ask for a key.
  if (state.status === 'ended') reasonToReopen(state, { caps: capsNow(state, userPools().caps, caps) })
  const { brief, language } = state
  return occupy(agent, () => launch(ctx, agent, { id, brief, language, caps, open: ports => resumeRun(ports, id) }))
}

export function launchChosen(ctx: Context, agent: Agent, id: string, choice: CandidateChoice): Promise<LiveRun> {
  const { brief, language } = storedState(rootOf(ctx, agent), id)
  return occupy(agent, () => launch(ctx, agent, { id, brief, language, open: ports => resumeRun(ports, id, choice) }))
}

async function launch(ctx: Context, agent: Agent, { id, brief, language, caps, open }: Launch): Promise<LiveRun> {
  const runsChecks = kindOf({ brief }).checks !== undefined
  if (runsChecks && inPlanMode(agent.session)) throw new Refusal('error.planMode')

  const root = rootOf(ctx, agent)
  const dir = runDir(root, id)
  const terminal = terminals.get(agent)
  const watch = watchOf(root, id, terminal ? 'cli' : 'dsh')
  const { say } = voiceOf(language)
  const card = openCard(agent, say('withDetail', 'Ultra', oneLine(brief.task, 60)))
  const warn = (error: unknown): void => ctx.logger('router-trio').warn('%s', error)
  const conceal = concealing(brief)
  const blank = (text: string): string => conceal(censor(text, ports.secrets))
  let reportWriter: ReportWriter | undefined
  let copying: Promise<void> | undefined

  const listen: Listener = (event, state) => {
    // The writer writes to the run folder, which is ours only from the first event on.
    if (reportWriter) reportWriter.onEvent(event, state)
    else reportWriter = openReportWriter(dir, warn)
    if (['objective.fixed', 'objective.amended', 'run.resumed'].includes(event.type))
      copying = copyCheckFiles(root, state, blank).catch(warn)
    if (terminal) terminal.listen(event, state)
    else if (event.type === 'objective.fixed') showNotice(agent, objectiveNotice(state))
  }
  function onStep(task: string, step: TranscriptStep): void {
    try {
      appendStep(dir, task, step, blank)
    } catch (error) {
      warn(error)
    }
  }

  const earlier = readRun(dir)?.terms
  const ports = await openPorts(ctx, agent, { id, card, listen, onStep, runsChecks, brief, earlier })
  const driver = await open({ ...showingJobs(ports, watch), chosenCaps: caps })
  const unfollow = watch.follow(driver.state)
  const unwatchLead = watchLead(ctx, agent, driver.leadSpent)
  if (!terminal) await giveLink(agent, watch).catch(warn)
  const endLine = terminal ? undefined : followInChat(agent, watch)

  async function work(signal: AbortSignal): Promise<JobResult> {
    // It throws only when the log could not be written, so the cause is nowhere else.
    const failure = await driver.drive(signal).then(() => undefined, reasonFor)
    unwatchLead()
    ports.close()
    if (!signal.aborted && (failure || driver.state.pause?.cause === 'error')) await sleep(DELETION_MS)
    unfollow(failure)
    await copying
    const view = await watch.look()
    await reportWriter?.flush(view)
    const status = statusOf(view)
    card.close(status === 'killed' ? 'cancelled' : status)
    endLine?.(view)
    return lastWord(view, signal.aborted, await watch.address().catch(() => undefined))
  }

  try {
    const label = say('run', id)
    if (terminal) return { root, driver, watch, ...startForegroundJob(label, work) }
    withdrawQuestion(agent)
    const run = { root, driver, watch, ...startJob(ctx, agent, label, work) }
    run.done.then(() => askIfBlocked(ctx, agent, run, () => launchAgain(ctx, agent, id))).catch(warn)
    return run
  } catch (refusal) {
    // The host took no job. Pausing the run gives up its lock and leaves it resumable.
    await work(AbortSignal.abort())
    throw refusal
  }
}

function showingJobs({ shell, cluster, ...ports }: Ports, { showJobs }: Watch): Ports {
  return { ...ports, shell: showJobs(shell), cluster: cluster && { ...cluster, shell: showJobs(cluster.shell) } }
}

/** DSH has no word for a pause, and "failed" would say that the work is lost. */
const statusOf = (view: View): JobResult['status'] =>
  verdictOf(view).tone === 'bad' ? 'failed' : view.state.status === 'ended' ? 'completed' : 'killed'

function lastWord(view: View, stopped: boolean, url?: string): JobResult {
  const text = summaryText(view)
  const [summary = ''] = text.split('\n')
  if (stopped) return { status: 'killed', text, summary }
  const reply = { markdown: closingReply(view, url), note: view.say('reply.own') }
  return { status: statusOf(view), text: `${text}\n\n${ended.trim()}`, summary, reply }
}

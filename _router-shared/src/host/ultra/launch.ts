// Starts or resumes a run as a job of the host, with its progress card, its files and its last word to the lead.
import type { Ports } from '../../app/ports.ts'
import { type Driver, resumeRun, startRun } from '../../app/start.ts'
import { storedState } from '../../app/stored-runs.ts'
import type { Brief } from '../../config/brief.ts'
import { userPools } from '../../config/pools.ts'
import { reasonToReopen } from '../../config/terms.ts'
import { openReportWriter, type ReportWriter } from '../../report/report-writer.ts'
import { finalSummary, objectiveNotice } from '../../report/text.ts'
import { oneLine } from '../../text.ts'
import type { Listener } from '../../ultra/ledger/ledger.ts'
import { newRunId } from '../../ultra/ledger/runs.ts'
import type { RunState } from '../../ultra/ledger/state.ts'
import { kindOf } from '../../ultra/objectives/kind.ts'
import { runDir } from '../../ultra/workspace/layout.ts'
import type { Agent, Context } from '../dsh/context.ts'
import { inPlanMode } from '../dsh/history.ts'
import { type JobResult, startForegroundJob, startJob } from '../dsh/jobs.ts'
import { showNotice } from '../dsh/user.ts'
import { openCard } from './card.ts'
import ended from './ended.md'
import { watchLead } from './lead-usage.ts'
import { type LiveRun, occupy } from './live-runs.ts'
import { openPorts, rootOf } from './ports.ts'
import { terminals } from './terminal.ts'

interface Launch {
  id: string
  brief: Brief
  open(ports: Ports): Promise<Driver>
}

export function launchNew(ctx: Context, agent: Agent, brief: Brief): Promise<LiveRun> {
  const id = newRunId()
  return occupy(agent, () => launch(ctx, agent, { id, brief, open: ports => startRun(ports, id, brief) }))
}

export function launchAgain(ctx: Context, agent: Agent, id: string): Promise<LiveRun> {
  const state = storedState(rootOf(ctx, agent), id)
  // A run that cannot go on says so before the lanes ask for a key.
  if (state.status === 'ended') reasonToReopen(state, userPools())
  const { brief } = state
  return occupy(agent, () => launch(ctx, agent, { id, brief, open: ports => resumeRun(ports, id) }))
}

async function launch(ctx: Context, agent: Agent, { id, brief, open }: Launch): Promise<LiveRun> {
  const runsChecks = kindOf({ brief }).checks !== undefined
  if (runsChecks && inPlanMode(agent.session))
    throw new Error('A run changes files, so it cannot start in plan mode. Leave plan mode first.')

  const root = rootOf(ctx, agent)
  const terminal = terminals.get(agent)
  const card = openCard(agent, `Ultra: ${oneLine(brief.task, 60)}`)
  let reportWriter: ReportWriter | undefined
  const listen: Listener = (event, state) => {
    // The reportWriter writes to the run folder, which is ours only from the first event on.
    if (reportWriter) reportWriter.onEvent(event, state)
    else reportWriter = openReportWriter(runDir(root, id), error => ctx.logger('router-trio').warn('%s', error))
    if (terminal) terminal.listen(event, state)
    else if (event.type === 'objective.fixed') showNotice(agent, objectiveNotice(state))
  }
  const ports = await openPorts(ctx, agent, { id, card, listen, runsChecks })
  const driver = await open(ports)
  const unwatchLead = watchLead(ctx, agent, driver.leadSpent)

  async function work(signal: AbortSignal): Promise<JobResult> {
    try {
      await driver.drive(signal)
    } finally {
      unwatchLead()
      ports.close()
      await reportWriter?.flush()
      card.close(driver.state.status === 'ended' ? 'completed' : signal.aborted ? 'cancelled' : 'failed')
    }
    return lastWord(driver.state, signal.aborted)
  }

  try {
    const label = `Ultra run ${id}`
    return { root, driver, ...(terminal ? startForegroundJob(label, work) : startJob(ctx, agent, label, work)) }
  } catch (refusal) {
    // The host took no job. Pausing the run gives up its lock and leaves it resumable.
    await work(AbortSignal.abort())
    throw refusal
  }
}

function lastWord(state: RunState, stopped: boolean): JobResult {
  const text = finalSummary(state)
  const [summary = ''] = text.split('\n')
  if (stopped) return { status: 'killed', text, summary }
  return { status: state.status === 'ended' ? 'completed' : 'failed', text: `${text}\n\n${ended.trim()}`, summary }
}

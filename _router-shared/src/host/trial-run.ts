// The plugin that holds doctor's two sessions inside a DSH: a routed message, then an ultra run. It reports and exits.
import { statSync, writeFileSync } from 'node:fs'
import { logFile, readRun } from '../ultra/ledger/log.ts'
import { listRuns } from '../ultra/ledger/runs.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { type Agent, type Context, type ModelRoute, service } from './dsh/context.ts'
import { userMessage } from './dsh/messages.ts'
import { createPresetAgent } from './dsh/sessions.ts'

export interface TrialConfig {
  reportFile: string
  workspace: string
  route: ModelRoute
  /** The first message under router-standard. */
  opening: string
  /** The first message under router-ultra. */
  task: string
}

export interface TrialReport {
  /** What cut the trial short. */
  error?: string
}

const STALL_SECONDS = 10

export const name = 'router-trio-trial'
export const inject = ['loader', 'agents', 'agentPresets']

/** The model is scripted and never fails, so the first failed turn is the finding. So is a host that goes quiet. */
function firstFailure(ctx: Context, workspace: string): Promise<never> {
  return new Promise((_, reject) => {
    let events = 0
    ctx.on('session/event', (_session, { type, data }) => {
      events++
      const { reason } = data as { reason?: { error?: { message: string } } }
      if (type === 'turn/end' && reason?.error) reject(new Error(reason.error.message))
    })
    let last = { progress: '', quietSeconds: 0 }
    setInterval(() => {
      const progress = `${events} ${listRuns(workspace).map(id => statSync(logFile(runDir(workspace, id))).size)}`
      last = { progress, quietSeconds: progress === last.progress ? last.quietSeconds + 1 : 0 }
      if (last.quietSeconds >= STALL_SECONDS) reject(new Error(`nothing happened for ${STALL_SECONDS} s`))
    }, 1000).unref()
  })
}

function send(agent: Agent, text: string): Promise<void> {
  agent.followup(userMessage(text))
  return agent.whenIdle()
}

async function play(ctx: Context, { workspace, route, opening, task }: TrialConfig): Promise<void> {
  await send(await createPresetAgent(ctx, 'router-standard', workspace, route), opening)
  const lead = await createPresetAgent(ctx, 'router-ultra', workspace, route)
  const hasEnded = (): boolean => listRuns(workspace).every(id => readRun(runDir(workspace, id))?.status !== 'running')
  // The run's result gives the lead a later turn. So may the link to its page, while it is still going.
  const told = new Promise<void>(resolve => {
    let turns = 0
    ctx.on('session/event', (session, { type }) => {
      if (session.id === lead.session.id && type === 'turn/end' && ++turns >= 2 && hasEnded()) resolve()
    })
  })
  await send(lead, task)
  if (listRuns(workspace).length > 0) await told
}

export function apply(ctx: Context, config: TrialConfig): void {
  // Not awaited: the loader settles only after this row has.
  void service<{ await(): Promise<void> }>(ctx, 'loader', 'await')
    .await()
    .then(() => Promise.race([firstFailure(ctx, config.workspace), play(ctx, config)]))
    .then(
      (): TrialReport => ({}),
      (error: Error): TrialReport => ({ error: error.message }),
    )
    .then(report => {
      writeFileSync(config.reportFile, JSON.stringify(report))
      // DSH's orderly stop. A real signal would end it abruptly on Windows.
      process.emit('SIGTERM')
    })
}

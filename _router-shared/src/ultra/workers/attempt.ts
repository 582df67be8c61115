// One conversation with a worker, up to a valid result or a status that says why there is none.
import type { Static, TObject } from '@sinclair/typebox'
import type { Endpoint, EndpointFailure } from '../../lanes/endpoint.ts'
import type { Reason } from '../../messages/reason.ts'
import { because, verbatim } from '../../messages/reason.ts'
import { offeredSchema } from '../../shape.ts'
import type { Fault, TaskResult, TaskStatus } from '../ledger/records.ts'
import type { TaskState } from '../ledger/state.ts'
import { isMachineTrouble } from '../pause.ts'
import type { Run } from '../run.ts'
import { readPageTool } from '../web/read-page.ts'
import { briefing } from './briefing.ts'
import { spend } from './budget.ts'
import { namesOf } from './names.ts'
import { type Duty, personaOf } from './roles.ts'
import type { TaskSpec, Workplace } from './spec.ts'
import { openSubmitTool, SUBMIT, type SubmitTool } from './submit-tool.ts'
import { withUsersPrompts, workerCapsOf } from './user-roles.ts'
import { limitWorker, type WorkerLimits } from './worker-limits.ts'
import type { TurnEnd, Worker, WorkerSetup } from './workers.ts'

const PROSE_REMINDER = `Nobody reads a reply in prose. Call ${SUBMIT} now; if you could not finish, set status to "partial" or "blocked".`
const CUT_OFF_REMINDER = 'Your answer was cut off at the output limit. Go on in smaller steps.'

interface Ended {
  status: TaskStatus
  handedIn?: Pick<TaskResult, 'output' | 'limitations' | 'negativeResults'>
  /** Set when there is no result. */
  problem?: Reason
  fault?: Fault
  /** A fresh conversation may do better. */
  worthRetrying?: boolean
  endpointFailure?: EndpointFailure
}

/** `answers` counts the requests that the endpoint answered. */
export type Attempted = Ended & { toolCalls: number; answers: number }

interface Assignment<Schema extends TObject, Output> {
  task: TaskState
  duty: Duty
  spec: TaskSpec<Schema, Output>
  endpoint: Endpoint
}

const CAPPED: Ended = { status: 'partial', problem: because('worker.capped') }

export async function attempt<Schema extends TObject, Output>(
  run: Run,
  assignment: Assignment<Schema, Output>,
): Promise<Attempted> {
  const { task, duty, spec } = assignment
  const cutOff = new AbortController()
  const fail = (failure: Ended): void => cutOff.abort({ ...failure, fault: 'worker' })
  const signal = AbortSignal.any([run.signal, cutOff.signal, ...(task.role === 'researcher' ? [run.budget.climb] : [])])
  run.signal.throwIfAborted()
  if (signal.aborted) return { ...CAPPED, toolCalls: 0, answers: 0 }

  const inputs = (await spec.inputs?.()) ?? {}
  const workplace = await spec.begin()
  const submitTool = openSubmitTool(
    spec.schema,
    submitted => workplace.review?.(submitted),
    problem => fail({ status: 'invalid_output', problem }),
  )
  let worker: Worker | undefined
  const tell = (message: string): void => worker?.steer(message)
  const caps = workerCapsOf(run.state, task.role)
  const minutes = Math.min(
    caps.workerMinutes,
    task.role === 'researcher' ? run.budget.climbSecondsLeft() / 60 : Infinity,
  )
  const limits = limitWorker(caps, minutes, tell, fail)
  let end: TurnEnd
  try {
    worker = await run.workerPool.workers.start(setupOf(run, assignment, workplace, submitTool, limits), signal)
    // Nothing is awaited between these, so a steer is either in the brief or heard.
    const message = briefing(run.state, task, duty, inputs, minutes)
    run.workerPool.steerListeners.add(tell)
    run.save(`tasks/${task.id}.md`, `${message}\n`)
    end = await worker.turn(message, signal)
    if (end.kind === 'failed' && end.cutOff && !submitTool.accepted) end = await worker.turn(CUT_OFF_REMINDER, signal)
    if (end.kind === 'idle' && !submitTool.accepted) end = await worker.turn(PROSE_REMINDER, signal)
  } catch (error) {
    if (isMachineTrouble(error, run.dir)) throw error
    end = { kind: 'failed', message: error instanceof Error ? error.message : `${error}` }
  } finally {
    limits.release()
    run.workerPool.steerListeners.delete(tell)
    await worker?.close(submitTool.accepted ? 'completed' : run.signal.aborted ? 'cancelled' : 'failed')
  }

  const counts = { toolCalls: limits.toolCalls, answers: limits.requests }
  if (submitTool.accepted) return { ...(await collect(run, workplace, submitTool.accepted)), ...counts }
  run.signal.throwIfAborted()
  const failure: Ended = cutOff.signal.reason ?? (signal.aborted ? CAPPED : failureOf(end))
  const didItsWork = failure.status === 'invalid_output' || cutOff.signal.aborted
  const saved = didItsWork && (submitTool.usable ?? (await salvage(workplace)))
  return { ...(saved ? await collect(run, workplace, saved) : failure), ...counts }
}

/** A worktree that cannot be read holds nothing to save. */
async function salvage<Submitted, Output>(workplace: Workplace<Submitted, Output>) {
  const found = await workplace.salvage?.().catch(() => undefined)
  return found && { ...found, status: 'partial' as const }
}

function setupOf<Schema extends TObject, Output>(
  run: Run,
  { task, duty, spec, endpoint }: Assignment<Schema, Output>,
  workplace: Workplace<Static<Schema>, Output>,
  submitTool: SubmitTool<Schema>,
  limits: WorkerLimits,
): WorkerSetup {
  const webTools = run.pages && duty.tools.includes('web') ? [readPageTool(run.pages)] : []
  return {
    task: task.id,
    ...namesOf(run.state.language, task),
    persona: withUsersPrompts(run.state, personaOf(duty, spec.note)),
    ...workplace.worktree,
    endpoint,
    capabilities: duty.tools.filter(tool => tool !== 'web' || run.state.terms.web !== 'none'),
    tools: [...webTools, ...(workplace.tools ?? []), submitTool.tool].map(tool => ({
      ...tool,
      parameters: offeredSchema(tool.parameters),
    })),
    permit: call => limits.onCall(call.name) ?? workplace.permit?.(call),
    whatIsLeft: limits.whatIsLeft,
    onUsage(usage, brokeOff) {
      if (!brokeOff) {
        run.lanes.heardFrom(endpoint)
        limits.onRequest()
      }
      spend(run, { type: 'task.spent', task: task.id, usage })
    },
    onSearch: texts => spend(run, { type: 'web.searched', task: task.id, queries: texts.length || 1, texts }),
    onWebText(found) {
      run.pages?.allow(found.url)
      workplace.onWebText?.(found)
    },
  }
}

async function collect<Schema extends TObject, Output>(
  run: Run,
  workplace: Workplace<Static<Schema>, Output>,
  accepted: NonNullable<SubmitTool<Schema>['accepted']>,
): Promise<Ended> {
  const { status = 'completed', limitations = [], negativeResults = [], ...submitted } = accepted
  try {
    const output = (await workplace.conclude?.(submitted)) ?? submitted
    return { status, handedIn: { output, limitations, negativeResults } }
  } catch (error) {
    if (isMachineTrouble(error, run.dir)) throw error
    const problem = because('worker.uncollected', (error as Error).message)
    return { status: 'tool_failure', problem, fault: 'worker', worthRetrying: true }
  }
}

function failureOf(end: TurnEnd): Ended {
  switch (end.kind) {
    case 'idle':
      return { status: 'invalid_output', problem: because('worker.prose'), fault: 'worker' }
    case 'endpoint-failed':
      return {
        status: 'tool_failure',
        problem: verbatim(end.failure.message),
        fault: 'endpoint',
        endpointFailure: end.failure,
      }
    case 'failed':
      return { status: 'tool_failure', problem: verbatim(end.message), fault: 'worker', worthRetrying: true }
    case 'aborted':
      return { status: 'blocked', problem: because('worker.cancelled'), fault: 'worker' }
  }
}

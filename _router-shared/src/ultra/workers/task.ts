// One planned task, seen through to a logged result: an endpoint, an attempt, and a retry where one makes sense.
import type { Static, TObject } from '@sinclair/typebox'
import { type Endpoint, type EndpointFailure, endpointLabel } from '../../lanes/endpoint.ts'
import type { Lease } from '../../lanes/lease.ts'
import { because } from '../../messages/reason.ts'
import type { Excuse, Fault, Plan, TaskResult } from '../ledger/records.ts'
import type { RunTasks } from '../ledger/state.ts'
import { addUsage, noUsage, type TaskState, tokensOf } from '../ledger/state.ts'
import { Pause } from '../pause.ts'
import type { CheckedRun, Run } from '../run.ts'
import type { Worktree } from '../workspace/slots.ts'
import type { Tree } from '../workspace/store.ts'
import { type Attempted, attempt } from './attempt.ts'
import { dutyOf, ROLES } from './roles.ts'
import type { TaskSpec } from './spec.ts'
import { laneOf } from './user-roles.ts'

/** A task that loses more conversations than this to outages is likely what brings the endpoint down. */
const RETRIES_AFTER_OUTAGES = 4

/** Slots are reused from task to task, since resetting one is quicker than making one. */
export async function worktreeFor(run: CheckedRun, slot: string, tree: Tree): Promise<Worktree> {
  const withhold = run.state.brief.heldOut?.paths?.concat(run.hiddenFromWorkers ?? [])
  const worktree = await run.workspace.checkout(slot, tree, { withhold })
  await run.checker.installer.provide(worktree, tree)
  return worktree
}

/** The usual setting: a worktree of `tree`, and nothing else. */
export const inWorktree = (run: Run, slot: string, tree: Tree) => async (): Promise<{ worktree: Worktree }> => ({
  worktree: await worktreeFor(run, slot, tree),
})

/** The result may have no output: the run goes on without this worker. */
export function runTask<Schema extends TObject, Output = Static<Schema>>(
  run: Run,
  spec: TaskSpec<Schema, Output>,
): Promise<TaskResult<Output>> {
  return settle(run, spec, false)
}

/** For a task that the run cannot do without. If it fails the run pauses, and a resume tries it again. */
export async function requireTask<Schema extends TObject, Output = Static<Schema>>(
  run: Run,
  spec: TaskSpec<Schema, Output>,
): Promise<Output> {
  return (await settle(run, spec, true)).output as Output
}

async function settle<Schema extends TObject, Output>(
  run: Run,
  spec: TaskSpec<Schema, Output>,
  required: boolean,
): Promise<TaskResult<Output>> {
  const task = run.state.tasks.get(spec.id)
  if (!task) throw new Error(`task ${spec.id} is in no plan`)
  const lane = laneOf(run.state, task.role)
  const { independence } = ROLES[task.role]
  const retries = ({ worthRetrying }: Attempted): Record<Fault | Excuse, number> => ({
    worker: Number(worthRetrying === true || required),
    endpoint: run.lanes.describe()[lane].endpoints.length,
    outage: RETRIES_AFTER_OUTAGES,
    // The task waits until the endpoint is back, or the pool gives the lane up and so pauses the run.
    lane: Infinity,
  })

  while (!task.result) {
    const unlike = independence === 'model' ? researcherModels(run.state) : []
    const { ended, latencyMs, excuse } = await run.workerPool.admit(async () => {
      const waitUntil = Date.now() + 1000 * run.budget.secondsLeft()
      return attemptOn(run, await run.lanes.lease(lane, { unlike, waitUntil, signal: run.signal }), task, spec)
    })
    const { status, toolCalls, problem, fault } = ended
    const usage = task.attempts.reduce((total, each) => addUsage(total, each.usage), noUsage())
    const result: TaskResult = { status, limitations: [], negativeResults: [], ...ended.handedIn, problem, usage }
    const end = { task: task.id, role: task.role, status, tokens: tokensOf(usage), latencyMs, toolCalls }
    if (problem === undefined) {
      run.record({ type: 'orchestrator.task.completed', ...end, result })
      break
    }

    const cause = excuse ?? fault
    const again = cause !== undefined && task.failures[cause] < retries(ended)[cause]
    const last = again || required ? undefined : result
    run.record({ type: 'orchestrator.task.failed', ...end, problem, fault, excuse, result: last })
    if (required && !again)
      throw new Pause('error', because('paused.worker', because(`role.${task.role}`), task.id, problem))
  }
  return task.result as TaskResult<Output>
}

async function attemptOn<Schema extends TObject, Output>(
  run: Run,
  lease: Lease,
  task: TaskState,
  spec: TaskSpec<Schema, Output>,
): Promise<{ ended: Attempted; latencyMs: number; excuse?: Excuse }> {
  let ended: Attempted | undefined
  try {
    run.signal.throwIfAborted()
    const { endpoint } = lease
    const duty = dutyOf(task.role, spec.duty)
    const startedAt = Date.now()
    run.record({
      type: 'orchestrator.task.dispatched',
      task: task.id,
      role: task.role,
      lane: laneOf(run.state, task.role),
      endpoint: endpointLabel(endpoint),
      model: endpoint.model,
    })
    ended = await attempt(run, { task, duty, spec, endpoint })
    const latencyMs = Date.now() - startedAt
    const { endpointFailure } = ended
    if (!endpointFailure) return { ended, latencyMs }
    const { failure, isOwnFault } = await diagnose(run, endpoint, endpointFailure)
    ended.endpointFailure = failure
    if (isOwnFault) return { ended, latencyMs }
    return { ended, latencyMs, excuse: failure.kind === 'down' && ended.answers > 0 ? 'outage' : 'lane' }
  } finally {
    lease.release(ended?.endpointFailure)
  }
}

function researcherModels({ tasks }: RunTasks): string[] {
  const models = new Set<string>()
  for (const { role, attempts } of tasks.values()) {
    if (role === 'researcher') for (const { model } of attempts) models.add(model)
  }
  return [...models]
}

/**
 * An error is an outage if a ping fails too. It is the task's own if the endpoint is up and has seen another worker
 * through, as with a content filter that one file sets off.
 */
async function diagnose(
  run: Run,
  endpoint: Endpoint,
  failure: EndpointFailure,
): Promise<{ failure: EndpointFailure; isOwnFault: boolean }> {
  if (failure.kind === 'down') return { failure, isOwnFault: false }
  const isUp = await run.lanes.isUp(endpoint, run.signal)
  const gotThrough = ({ result, attempts }: TaskState): boolean =>
    result?.output !== undefined && attempts.at(-1)?.endpoint === endpointLabel(endpoint)
  return {
    failure: { ...failure, kind: failure.kind ?? (isUp ? 'refused' : 'down') },
    isOwnFault: isUp && [...run.state.tasks.values()].some(gotThrough),
  }
}

/** Logs the plan once, and pings the lanes that it still needs. */
export async function fanOut(run: Run, id: string, draft: () => PlanDraft): Promise<Plan> {
  const plan = run.state.plans.get(id) ?? { id, round: 0, base: [], ...draft() }
  if (!run.state.plans.has(id)) run.record({ type: 'orchestrator.plan.created', plan })
  const waiting = plan.tasks.filter(task => !run.state.tasks.get(task.id)?.result)
  await run.workerPool.probe([...new Set(waiting.map(task => laneOf(run.state, task.role)))])
  return plan
}

export type PlanDraft = Pick<Plan, 'phase' | 'tasks'> & Partial<Plan>

// One planned task, seen through to a logged result: an endpoint, an attempt, and a retry where one makes sense.
import type { Static, TObject } from '@sinclair/typebox'
import { endpointLabel } from '../../lanes/endpoint.ts'
import type { Lease } from '../../lanes/lease.ts'
import { because } from '../../messages/reason.ts'
import type { Fault, Plan, TaskResult } from '../ledger/records.ts'
import type { RunTasks } from '../ledger/state.ts'
import { addUsage, noUsage, type TaskState, tokensOf } from '../ledger/state.ts'
import { Pause } from '../pause.ts'
import type { Run } from '../run.ts'
import type { Worktree } from '../workspace/slots.ts'
import type { Tree } from '../workspace/store.ts'
import { type Attempted, attempt } from './attempt.ts'
import { dutyOf, ROLES } from './roles.ts'
import type { TaskSpec } from './spec.ts'

/** Slots are reused from task to task, since resetting one is quicker than making one. */
export const worktreeFor = (run: Pick<Run, 'state' | 'workspace'>, slot: string, tree: Tree): Promise<Worktree> =>
  run.workspace.checkout(slot, tree, { withhold: run.state.brief.heldOut?.paths })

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
  const { lane, independence } = ROLES[task.role]
  const retries = (fault: Fault, { worthRetrying }: Attempted): number =>
    fault === 'endpoint' ? run.lanes.describe()[lane].endpoints.length : Number(worthRetrying === true || required)

  while (!task.result) {
    const unlike = independence === 'model' ? researcherModels(run.state) : []
    const { ended, latencyMs, laneAnswered } = await run.workerPool.admit(async () =>
      attemptOn(run, await run.lanes.lease(lane, { unlike, signal: run.signal }), task, spec),
    )
    const { status, toolCalls, problem, fault } = ended
    const usage = task.attempts.reduce((total, each) => addUsage(total, each.usage), noUsage())
    const result: TaskResult = { status, limitations: [], negativeResults: [], ...ended.handedIn, problem, usage }
    const end = { task: task.id, role: task.role, status, tokens: tokensOf(usage), latencyMs, toolCalls }
    if (problem === undefined) {
      run.record({ type: 'orchestrator.task.completed', ...end, result })
      break
    }

    // While the lane serves nobody, the fault is not this task's: it waits until the pool gives the lane up.
    const outage = fault === 'endpoint' && !laneAnswered && !aPeerGotThrough(run.state, task)
    const again = outage || (fault !== undefined && task.failures[fault] < retries(fault, ended))
    const last = again || required ? undefined : result
    run.record({ type: 'orchestrator.task.failed', ...end, problem, fault, result: last })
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
): Promise<{ ended: Attempted; latencyMs: number; laneAnswered: boolean }> {
  let ended: Attempted | undefined
  try {
    run.signal.throwIfAborted()
    const { endpoint } = lease
    const duty = { ...dutyOf(task.role, spec.duty), ...(spec.bare && { tools: [] }) }
    const startedAt = Date.now()
    const answeredBefore = run.workerPool.answered[duty.lane]
    run.record({
      type: 'orchestrator.task.dispatched',
      task: task.id,
      role: task.role,
      lane: duty.lane,
      endpoint: endpointLabel(endpoint),
      model: endpoint.model,
    })
    ended = await attempt(run, { task, duty, spec, endpoint })
    return {
      ended,
      latencyMs: Date.now() - startedAt,
      laneAnswered: run.workerPool.answered[duty.lane] > answeredBefore,
    }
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

/** Then a researcher that keeps failing is given up, and does not hold the round until the lane is taken for dead. */
function aPeerGotThrough({ tasks }: RunTasks, { role, round }: TaskState): boolean {
  const peers = [...tasks.values()].filter(other => other.role === 'researcher' && other.round === round)
  return role === 'researcher' && peers.some(peer => peer.result?.output)
}

/** Logs the plan once, and pings the lanes that it still needs. */
export async function fanOut(run: Run, id: string, draft: () => PlanDraft): Promise<Plan> {
  const plan = run.state.plans.get(id) ?? { id, round: 0, base: [], ...draft() }
  if (!run.state.plans.has(id)) run.record({ type: 'orchestrator.plan.created', plan })
  const waiting = plan.tasks.filter(task => !run.state.tasks.get(task.id)?.result)
  await run.workerPool.probe([...new Set(waiting.map(task => ROLES[task.role].lane))])
  return plan
}

export type PlanDraft = Pick<Plan, 'phase' | 'tasks'> & Partial<Plan>

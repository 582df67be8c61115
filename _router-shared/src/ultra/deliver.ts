// Puts a verified result into the user's tree as uncommitted changes, and takes it out again. All or nothing.
import type { Checker } from './checks/checker.ts'
import { objectiveOf } from './kinds/change/candidates.ts'
import { brokenGuard } from './kinds/change/guards.ts'
import type { Ledger } from './ledger/ledger.ts'
import { isApplied, type RunState } from './ledger/state.ts'
import type { Tree, Workspace } from './workspace/workspace.ts'

export interface Delivery extends Ledger {
  workspace: Workspace
  /** Absent outside a host, where no check can be run in a sandbox. */
  checker?: Checker
}

/** The user has edited, so the guards must run again, which takes a host. */
export class NeedsHost extends Error {}

export function resultOf({ id, ending }: RunState): Tree {
  if (ending?.change && (ending.outcome === 'verified' || ending.outcome === 'partial')) return ending.change.to
  throw new Error(`run ${id} has no verified result to apply${ending?.reason ? `: ${ending.reason}` : ''}`)
}

/** Resolves to why nothing was changed, or to nothing. */
export async function applyResult(run: Delivery): Promise<string | undefined> {
  const { state, workspace, checker } = run
  const result = resultOf(state)
  await completeInterrupted(run)
  if (isApplied(state)) return undefined
  const now = await workspace.snapshot()
  const merged = await workspace.merge(now, { from: state.delivered, to: result })
  if (!merged) return withhold(run, 'it conflicts with edits made since the run started')
  if (now !== state.snapshot) {
    if (!checker) throw new NeedsHost()
    const objective = objectiveOf(state)
    const files = await Promise.all(
      objective.scaffolding.map(async path => [path, (await workspace.read(objective.tree, path)) ?? null]),
    )
    const tree = await workspace.withFiles(merged, Object.fromEntries(files))
    const breach = await brokenGuard({ state, checker }, `apply-${state.seq}`, tree)
    if (breach) return withhold(run, `merged with edits made since the run started, it breaks ${breach.reason}`)
  }
  run.record({ type: 'apply.started', change: { from: now, to: merged }, delivers: result })
  return completeInterrupted(run)
}

/** Takes back the run's changes and leaves the user's own. Resolves to why nothing was changed, or to nothing. */
export async function undoResult(run: Delivery): Promise<string | undefined> {
  const { state, workspace } = run
  const undoing = state.applying?.delivers === state.origin
  const problem = await completeInterrupted(run)
  if (undoing) return problem
  if (state.delivered === state.origin) throw new Error(`run ${state.id} has changed nothing that could be undone`)
  const now = await workspace.snapshot()
  const merged = await workspace.merge(now, { from: state.delivered, to: state.origin })
  if (!merged) return 'later edits overlap its changes'
  run.record({ type: 'apply.started', change: { from: now, to: merged }, delivers: state.origin })
  return completeInterrupted(run)
}

/** Writes what `apply.started` announced. Repeating it after a crash finishes the job. */
async function completeInterrupted(run: Delivery): Promise<string | undefined> {
  if (!run.state.applying) return undefined
  const outcome = await run.workspace.apply(run.state.applying.change).catch((error: Error) => error)
  if (outcome instanceof Error) return withhold(run, `the files could not be written: ${outcome.message}`)
  if (!outcome.applied)
    return withhold(run, `these files are in the way or were just edited: ${outcome.conflicts.slice(0, 5).join(', ')}`)
  run.record({ type: 'apply.finished' })
  return undefined
}

function withhold(run: Delivery, reason: string): string {
  run.record({ type: 'apply.withheld', reason })
  return reason
}

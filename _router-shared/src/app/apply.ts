// Puts a verified result into the user's tree as uncommitted changes, and takes it out again. All or nothing.
import type { Reason } from '../messages/reason.ts'
import { because, inEnglish } from '../messages/reason.ts'
import type { Checker } from '../ultra/checks/checker.ts'
import { brokenGuard } from '../ultra/integrity/guards.ts'
import type { Ledger } from '../ultra/ledger/ledger.ts'
import { hasResult, holdsChanges, isApplied, type RunState } from '../ultra/ledger/state.ts'
import { objectiveOf } from '../ultra/objectives/change/objective.ts'
import { isMachineTrouble } from '../ultra/pause.ts'
import { parentsOf } from '../ultra/workspace/layout.ts'
import type { Change, Tree } from '../ultra/workspace/store.ts'
import type { Workspace } from '../ultra/workspace/workspace.ts'

/** The user may edit while the guards run, and then they run again. Some folders never stop changing. */
const MOST_TRIES = 3
const FILES_NAMED = 5

export interface Delivery extends Ledger {
  workspace: Workspace
  /** Absent outside a host, where no check can be run in a sandbox. */
  checker?: Checker
}

/** The user has edited, so the guards must run again, which takes a host. */
export class NeedsHost extends Error {}

export function resultOf(state: RunState): Tree {
  const { id, ending } = state
  if (ending?.change && hasResult(state)) return ending.change.to
  throw new Error(`run ${id} has no verified result to apply${ending?.reason ? `: ${inEnglish(ending.reason)}` : ''}`)
}

/** Resolves to why nothing was changed, or to nothing. */
export async function applyResult(run: Delivery): Promise<Reason | undefined> {
  const { state, workspace } = run
  const result = resultOf(state)
  await recover(run)
  if (isApplied(state)) return undefined
  const asVerified = await workspace.merge(state.snapshot, { from: state.origin, to: result })
  for (let tries = 1; ; tries++) {
    const now = await workspace.snapshot()
    const isOutdated = async () => tries < MOST_TRIES && (await workspace.snapshot()) !== now
    const change = { from: state.delivered, to: result }
    const merged = await workspace.merge(now, change)
    if (!merged) {
      const files = await changedByBoth(workspace, now, change)
      return withhold(run, because('apply.conflict', files))
    }
    if (merged !== asVerified) {
      const breach = await guardBrokenBy(run, merged)
      if (await isOutdated()) continue
      if (breach) return withhold(run, because('apply.breaks', breach))
    }
    const problem = await write(run, { from: now, to: merged }, result)
    if (!problem || !(await isOutdated())) return problem
  }
}

/** Takes back the run's changes and leaves the user's own. Resolves to why nothing was changed, or to nothing. */
export async function undoResult(run: Delivery): Promise<Reason | undefined> {
  const { state, workspace } = run
  if (!holdsChanges(state)) {
    throw new Error(`run ${state.id} is already undone or was never applied, so there is nothing to undo`)
  }
  await recover(run)
  if (state.delivered === state.origin) return undefined
  const now = await workspace.snapshot()
  const change = { from: state.delivered, to: state.origin }
  const merged = await workspace.merge(now, change)
  if (!merged) return because('undo.conflict', await changedByBoth(workspace, now, change))
  return write(run, { from: now, to: merged }, state.origin)
}

const listed = (paths: string[]): string =>
  paths.slice(0, FILES_NAMED).join(', ') + (paths.length > FILES_NAMED ? `, … (${paths.length})` : '')

/** A file on one side also clashes with a folder of its name on the other. */
async function changedByBoth(workspace: Workspace, now: Tree, change: Change): Promise<string> {
  const changedIn = async (tree: Tree) => (await workspace.diff(change.from, tree)).files.map(file => file.path)
  const edited = new Set(await changedIn(now))
  const folders = new Set([...edited].flatMap(parentsOf))
  const clashes = (path: string) => folders.has(path) || [path, ...parentsOf(path)].some(each => edited.has(each))
  return listed((await changedIn(change.to)).filter(clashes))
}

async function guardBrokenBy(run: Delivery, merged: Tree): Promise<Reason | undefined> {
  const { state, workspace, checker } = run
  const objective = objectiveOf(state)
  if (objective.guards.length === 0) return undefined
  if (!checker) throw new NeedsHost()
  const files = await Promise.all(
    objective.scaffolding.map(async path => [path, (await workspace.read(objective.tree, path)) ?? null]),
  )
  const tree = await workspace.withFiles(merged, Object.fromEntries(files))
  // A crash repeats no guard. A refusal does, since the user may have installed what was missing.
  return (await brokenGuard({ ...run, checker }, `apply-${state.withholdings + 1}-${tree.slice(0, 12)}`, tree))?.reason
}

async function write(run: Delivery, change: Change, delivers: Tree): Promise<Reason | undefined> {
  run.record({ type: 'apply.started', change, delivers })
  const outcome = await run.workspace.apply(change).catch((error: Error) => error)
  // The change stays announced, so that the next resume or apply finishes it.
  if (outcome instanceof Error && isMachineTrouble(outcome, run.dir)) throw outcome
  if (outcome instanceof Error) return withhold(run, because('apply.unwritable', outcome.message))
  if (!outcome.applied) {
    return withhold(run, because('apply.inTheWay', listed(outcome.conflicts)))
  }
  run.record({ type: 'apply.finished' })
  return undefined
}

/** A crash may have left a change half written. It is finished or, if the user has edited since, taken back. */
async function recover(run: Delivery): Promise<void> {
  const { state, workspace } = run
  if (!state.applying) return
  const { change } = state.applying
  const now = await workspace.snapshot()
  const differing = async (tree: Tree) => (await workspace.diff(tree, now)).files.map(file => file.path)
  const unlikeBefore = new Set(await differing(change.from))
  const edited = (await differing(change.to)).filter(path => unlikeBefore.has(path))
  const isWhole = (await workspace.merge(now, change)) === now
  if (isWhole || (edited.length === 0 && (await workspace.apply(change)).applied)) {
    return run.record({ type: 'apply.finished' })
  }
  const unedited = (tree: Tree) => workspace.withFiles(tree, Object.fromEntries(edited.map(path => [path, null])))
  await workspace.apply({ from: await unedited(change.to), to: await unedited(change.from) })
  withhold(run, because('apply.interrupted'))
}

function withhold(run: Delivery, reason: Reason): Reason {
  run.record({ type: 'apply.withheld', reason })
  return reason
}

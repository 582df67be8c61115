// Puts a verified result into the user's tree as uncommitted changes, and takes it out again. All or nothing.
import type { Reason } from '../messages/reason.ts'
import { because, firstFew, Refusal } from '../messages/reason.ts'
import type { Checker } from '../ultra/checks/checker.ts'
import { isSourceOrCheck } from '../ultra/integrity/file-policy.ts'
import { objectionToApplyingUnasked, objectionToWriting } from '../ultra/integrity/last-gate.ts'
import type { Ledger } from '../ultra/ledger/ledger.ts'
import { holdsChanges, isApplied, type RunState } from '../ultra/ledger/state.ts'
import type { ChangeObjective } from '../ultra/objectives/change/objective.ts'
import { isMachineTrouble } from '../ultra/pause.ts'
import { parentsOf } from '../ultra/workspace/layout.ts'
import type { Change, Tree } from '../ultra/workspace/store.ts'
import { changedPaths, withFilesFrom, withoutFiles } from '../ultra/workspace/trees.ts'
import type { Workspace } from '../ultra/workspace/workspace.ts'
import type { Applied } from '../ultra/workspace/write-files.ts'

/** The user may edit while the checks run, and then they run again. */
const MOST_TRIES = 3
/** Each takes a merge of its own. */
const MOST_TRIED_ALONE = 50

export interface OpenedRun extends Ledger {
  workspace: Workspace
  /** Absent outside a host, where no check can be run in a sandbox. */
  checker?: Checker
}

export function resultOf({ id, ending, result }: RunState): NonNullable<RunState['result']> {
  if (result) return result
  throw ending?.reason
    ? new Refusal('withDetail', because('error.noResult', id), ending.reason)
    : new Refusal('error.noResult', id)
}

/** The files that these changes wrote, as they are now. The rest of the folder is not read, however large it has grown. */
const writtenFilesNow = async (workspace: Workspace, changes: Change[]): Promise<Tree> =>
  workspace.withUsersFiles((changes.at(-1) as Change).to, await changedPaths(workspace, ...changes))

/** `tree` without what the run wrote, or the files in which later edits overlap that. */
async function takenBack({ state, workspace }: OpenedRun, tree: Tree): Promise<Tree | string[]> {
  let left = tree
  for (const { from, to } of state.written?.changes.toReversed() ?? []) {
    const next = await workspace.merge(left, { from: to, to: from })
    if (!next) return conflictingFiles(workspace, left, { from: to, to: from })
    left = next
  }
  return left
}

/** The user's files without what the run wrote, or the files in which their later edits overlap that. */
export const usersOwnFiles = async (run: OpenedRun): Promise<Tree | string[]> =>
  takenBack(run, await run.workspace.snapshot())

/** The log says that the result is applied, and the files agree: nothing of it has been reverted or rewritten by hand. */
export async function isInPlace({ state, workspace }: OpenedRun): Promise<boolean> {
  const changes = state.written?.changes ?? []
  if (!isApplied(state) || state.applying || changes.length === 0) return false
  const now = await writtenFilesNow(workspace, changes)
  return (await workspace.merge(now, changes.at(-1) as Change)) === now
}

/** Applies a new result at the end of its run, or offers it. */
export async function applyUnasked(run: OpenedRun): Promise<void> {
  await recover(run)
  if (isApplied(run.state)) return
  const objection = await objectionToApplyingUnasked(run, resultOf(run.state))
  if (objection) withhold(run, objection)
  else await applyResult(run, false)
}

/** Resolves to why nothing was changed, or to nothing. */
export async function applyResult(run: OpenedRun, asked = true): Promise<Reason | undefined> {
  const { state, workspace } = run
  const result = resultOf(state)
  await recover(run)
  if (await isInPlace(run)) return undefined
  const paths = await changedPaths(workspace, result.change, ...(state.written?.changes ?? []))
  // A file that the result touches counts even if it has since become ignored.
  const snapshot = async (): Promise<Tree> => workspace.withUsersFiles(await workspace.snapshot(), paths)
  const editsByTry: string[][] = []
  for (let tries = 1; ; tries++) {
    const now = await snapshot()
    const own = await takenBack(run, now)
    const merged = typeof own === 'string' ? await workspace.merge(own, result.change) : undefined
    if (typeof own !== 'string' || !merged) {
      const files = typeof own === 'string' ? await conflictingFiles(workspace, own, result.change) : own
      return withhold(run, because('apply.conflict', firstFew(files)))
    }
    const objection =
      (await objectionToWriting(run, result, { own, merged, asked })) ??
      (asked ? undefined : await objectionToApplyingUnasked(run, result))
    const edits = await changedPaths(workspace, { from: now, to: await snapshot() })
    editsByTry.push(edits)
    if (edits.length > 0 && tries < MOST_TRIES) continue
    // A file that changed during every try is taken for a log, unless it is code that the checks run.
    const isLog = (path: string): boolean =>
      editsByTry.every(each => each.includes(path)) && !isSourceOrCheck(result.objective as ChangeObjective, path)
    if (!edits.every(isLog)) return withhold(run, because('apply.keepsChanging'))
    if (objection) return withhold(run, objection)
    const change = { from: now, to: merged }
    const [earlier, latest] = [state.written?.before, await workspace.before(change)]
    const before = {
      newFolders: [...(earlier?.newFolders ?? []), ...latest.newFolders],
      removed: [...latest.removed, ...(earlier?.removed ?? [])],
    }
    const problem = await write(run, {
      change,
      delivers: result.change.to,
      written: { changes: [{ from: own, to: merged }], before },
    })
    if (!problem || tries === MOST_TRIES || (await snapshot()) === now) return problem
  }
}

/** Takes back exactly what apply wrote. Resolves to why nothing was changed, or to nothing. */
export async function undoResult(run: OpenedRun): Promise<Reason | undefined> {
  const { state, workspace } = run
  if (!holdsChanges(state)) throw new Refusal('error.notApplied', state.id)
  await recover(run)
  if (!state.written) return undefined
  const now = await writtenFilesNow(workspace, state.written.changes)
  const own = await takenBack(run, now)
  if (typeof own !== 'string') return because('undo.conflict', firstFew(own))
  return write(run, { change: { from: now, to: own }, delivers: state.origin })
}

/** The files that keep `change` from being merged. A file on one side also clashes with a folder of its name on the other. */
export async function conflictingFiles(workspace: Workspace, now: Tree, change: Change): Promise<string[]> {
  const edited = new Set(await changedPaths(workspace, { from: change.from, to: now }))
  const folders = new Set([...edited].flatMap(parentsOf))
  const clashes = (path: string) => folders.has(path) || [path, ...parentsOf(path)].some(each => edited.has(each))
  const shared = (await changedPaths(workspace, change)).filter(clashes)
  const conflicting: string[] = []
  for (const path of shared.length > 1 && shared.length <= MOST_TRIED_ALONE ? shared : []) {
    const alone = edited.has(path) && (await withFilesFrom(workspace, change.from, change.to, [path]))
    if (!alone || !(await workspace.merge(now, { from: change.from, to: alone }))) conflicting.push(path)
  }
  return conflicting.length > 0 ? conflicting : shared
}

type Writing = NonNullable<RunState['applying']>

/** An undo also restores the owners, permissions and folders that its apply noted. */
const applyFiles = ({ state, workspace }: OpenedRun, { change, written }: Writing): Promise<Applied> =>
  workspace.apply(change, written ? undefined : state.written?.before)

async function write(run: OpenedRun, writing: Writing): Promise<Reason | undefined> {
  run.record({ type: 'apply.started', ...writing })
  const outcome = await applyFiles(run, writing).catch((error: Error) => error)
  // The change stays announced, so that the next resume or apply finishes it.
  if (outcome instanceof Error && isMachineTrouble(outcome, run.dir)) throw outcome
  if (outcome instanceof Error) return withhold(run, because('apply.unwritable', outcome.message))
  if (!outcome.applied) {
    return withhold(run, because('apply.inTheWay', firstFew(outcome.conflicts)))
  }
  run.record({ type: 'apply.finished' })
  return undefined
}

/** A crash may have left a change half written. It is finished or, if the user has edited since, taken back. */
async function recover(run: OpenedRun): Promise<void> {
  const { state, workspace } = run
  if (!state.applying) return
  const { change } = state.applying
  const now = await writtenFilesNow(workspace, [change])
  const unlikeBefore = new Set(await changedPaths(workspace, { from: change.from, to: now }))
  const edited = (await changedPaths(workspace, { from: change.to, to: now })).filter(path => unlikeBefore.has(path))
  const isWhole = (await workspace.merge(now, change)) === now
  if (isWhole || (edited.length === 0 && (await applyFiles(run, state.applying)).applied)) {
    return run.record({ type: 'apply.finished' })
  }
  const unedited = (tree: Tree) => withoutFiles(workspace, tree, edited)
  await workspace.apply(
    { from: await unedited(change.to), to: await unedited(change.from) },
    state.applying.written?.before,
  )
  withhold(run, because('apply.interrupted'))
}

function withhold(run: OpenedRun, reason: Reason): Reason {
  run.record({ type: 'apply.withheld', reason })
  return reason
}

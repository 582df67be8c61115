// After a resume in changed surroundings: the baseline is tried anew, and earlier candidates get another chance.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { diffFile, paperFile } from '../../ledger/files.ts'
import type { Plan } from '../../ledger/records.ts'
import type { CandidateState } from '../../ledger/state.ts'
import { changeOf, holdsChanges } from '../../ledger/state.ts'
import { usersFilesNow } from '../../protocol/blocked.ts'
import type { Run } from '../../run.ts'
import { failedItsChecks, mergedTree, treeOf } from './candidates.ts'
import { objectiveOf } from './objective.ts'
import { recalibrated } from './recalibrate.ts'
import { repairLead } from './repair.ts'

/** Whether the checks that turned a candidate down saw other ignored files, such as packages, than there are now. */
async function sawOtherFiles({ state, workspace }: Run, failed: CandidateState[]): Promise<boolean> {
  const now = await workspace.ignoredFilesStamp()
  const ids = failed.map(({ id }) => `c${id}.v${objectiveOf(state).version}.`)
  return [...state.checks].some(([id, { inputs = now }]) => inputs !== now && ids.some(each => id.startsWith(each)))
}

/** The baseline with what the user has added or edited meanwhile, if the run's work still fits onto that. */
async function onUsersFiles(run: Run) {
  const { state, workspace } = run
  if (state.result || holdsChanges(state)) return undefined
  const files = await usersFilesNow(run)
  const tree = await workspace.merge(objectiveOf(state).tree, { from: state.origin, to: files.origin })
  if (!tree) return undefined
  const moved = { workspace, state: { ...state, objective: { ...objectiveOf(state), tree } } }
  for (const set of [state.kept, ...state.candidates.map(({ parents }) => parents)])
    if (!(await mergedTree(moved, set))) return undefined
  return { ...files, tree }
}

/** Call between rounds, before round `round` is planned. */
export async function renewBaseline(run: Run, round: number): Promise<void> {
  const { state } = run
  const { toRescore, candidates = 0 } = state.resumed ?? {}
  const failed = state.candidates.filter(failedItsChecks)
  const earlier = failed.filter(({ id }) => id <= candidates)
  // The round that repairs a finalist must come next.
  if (!toRescore || repairLead(state, round) || (toRescore === 'if changed' && !(await sawOtherFiles(run, earlier))))
    return
  const before = objectiveOf(state)
  const { snapshot, origin, tree } = (await onUsersFiles(run)) ?? { ...state, tree: before.tree }
  const objective = await recalibrated({ ...run, state: { ...state, origin } }, `renewed-${before.version + 1}`, {
    ...before,
    tree,
  })
  run.record({
    type: 'baseline.renewed',
    ...(objective ? { snapshot, origin, objective } : { snapshot: state.snapshot, origin: state.origin }),
    round: failed.length > 0 ? round : undefined,
  })
}

/** For a kind that scores each candidate once: those that failed their checks enter again, under new numbers. */
export async function enterAgain(run: Run, plan: Plan): Promise<void> {
  const { state, workspace } = run
  const parentTree = await treeOf(run, plan.base)
  for (const old of state.candidates.filter(each => each.round < plan.round && failedItsChecks(each))) {
    const latest = state.candidates.findLast(({ task }) => task === old.task) as CandidateState
    const tree = await workspace.merge(parentTree, changeOf(old))
    if (!tree || tree === parentTree || (latest !== old && latest.round < plan.round)) continue
    const id = latest === old ? state.candidates.length + 1 : latest.id
    if (latest === old) {
      for (const file of [paperFile, diffFile]) run.save(file(id), readFileSync(join(run.dir, file(old.id)), 'utf8'))
      const { status, lesson, approved, reason, score, falseClaim, ...same } = old
      const candidate = { ...same, id, round: plan.round, parents: plan.base, parentTree, tree }
      run.record({ type: 'candidate.frozen', candidate, lesson })
    }
    // The monitor has read this change already.
    if (state.candidates[id - 1]?.status === 'frozen')
      run.record({ type: 'candidate.approved', candidate: id, tree, clean: old.approved?.clean ?? true })
  }
}

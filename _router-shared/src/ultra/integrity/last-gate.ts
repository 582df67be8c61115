// The last gate. A result reaches the user's files only through it, whoever asks and whenever.
import type { Reason } from '../../messages/reason.ts'
import { because, firstFew } from '../../messages/reason.ts'
import type { Check, ReadCheck } from '../checks/check.ts'
import { runWithRetries } from '../checks/retry.ts'
import type { Conditions } from '../checks/trial.ts'
import type { Verification } from '../ledger/records.ts'
import type { RunState } from '../ledger/state.ts'
import { verifiedResult } from '../ledger/state.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import { kindOf } from '../objectives/kind.ts'
import type { CheckedRun } from '../run.ts'
import type { Tree } from '../workspace/store.ts'
import { changedPaths, withFilesFrom } from '../workspace/trees.ts'
import { protectedByUser } from './file-policy.ts'
import { conditionsOf, runGuards, stageOf } from './guards.ts'
import { heldOutConditions, usersHeldOutChecks } from './run-held-out-checks.ts'

/** The user has edited, so the checks must run again, which takes a host. */
export class NeedsHost extends Error {}

type GatedRun = Omit<CheckedRun, 'checker'> & Partial<Pick<CheckedRun, 'checker'>>
type ApplicableResult = NonNullable<RunState['result']>

/** What keeps a result from being applied unless the user asks. It is then offered. */
export async function objectionToApplyingUnasked(
  { state, workspace }: GatedRun,
  { ending }: ApplicableResult,
): Promise<Reason | undefined> {
  if (ending.outcome !== 'verified') return because('apply.notVerified')
  const head = await workspace.head()
  if (head?.busy) return because('apply.gitBusy')
  const moved = head && state.branch && head.branch !== state.branch
  return moved ? because('apply.otherBranch', state.branch ?? '', head.branch) : undefined
}

/** What keeps the user's files from becoming `merged`: their files as they are now, with the result. */
export async function objectionToWriting(
  run: GatedRun,
  result: ApplicableResult,
  merged: Tree,
): Promise<Reason | undefined> {
  const { state, workspace, checker } = run
  const forbidden = (await changedPaths(workspace, result.change)).filter(protectedByUser(state.brief))
  if (forbidden.length > 0) return because('apply.protected', firstFew(forbidden))
  if (merged === (await workspace.merge(state.snapshot, result.change))) return undefined
  if (!checker) throw new NeedsHost()
  // The checks are those that this result passed, even if a later round has amended them.
  const failure = await firstFailure({ ...run, checker, state: { ...state, objective: result.objective } }, merged)
  return failure && because('apply.breaks', failure)
}

async function firstFailure(run: CheckedRun, merged: Tree): Promise<Reason | undefined> {
  const { state, workspace } = run
  const objective = objectiveOf(state)
  const verification = verifiedResult(state) as Verification
  const tree = await withFilesFrom(workspace, merged, objective.tree, objective.scaffolding)
  // A crash repeats no check. A refusal does, since the user may have installed what was missing.
  const id = `apply-${state.withholdings + 1}-${tree.slice(0, 12)}`
  const stage = stageOf(verification)
  // The user may have removed tests of their own, so the number that pass is not compared.
  const guards = objective.guards.map(guard =>
    stage === 'climb' && guard.failsInClimb ? guard : { ...guard, baselineLogs: [] },
  )
  const { broken, failing } = await runGuards(run, id, tree, stage, guards)
  if (broken) return broken.reason
  const newlyUnknown = failing.find(
    ({ name, noWorse }) => !noWorse && !verification.failingGuards?.some(each => each.name === name),
  )
  if (newlyUnknown && verification.failingGuards) return because('doubt.guard', newlyUnknown.name)
  const passedBefore = ({ name }: Check): boolean =>
    !verification.criteria?.some(each => each.name === name && !each.passed)
  const groups: [string, ReadCheck[], Conditions][] = [
    ['scored', kindOf(state).checks?.scored(state).filter(passedBefore) ?? [], conditionsOf(state)],
    ['held-out', usersHeldOutChecks(state.brief), heldOutConditions(state)],
  ]
  for (const [name, checks, conditions] of groups) {
    const results = await runWithRetries(
      run,
      `${id}.${name}`,
      checks.map(check => ({ tree, check })),
      conditions,
    )
    const problem = results.find(result => result.problem)?.problem
    if (problem) return problem
  }
  return undefined
}

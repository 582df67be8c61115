// The last gate. A result reaches the user's files only through it, whoever asks and whenever.
import type { Reason } from '../../messages/reason.ts'
import { because, firstFew } from '../../messages/reason.ts'
import type { Check, CheckResult, ReadCheck } from '../checks/check.ts'
import { runWithRetries } from '../checks/retry.ts'
import type { Conditions } from '../checks/trial.ts'
import type { Verification } from '../ledger/records.ts'
import type { RunState } from '../ledger/state.ts'
import { verifiedResult } from '../ledger/state.ts'
import type { CalibratedGuard } from '../objectives/change/objective.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import { kindOf } from '../objectives/kind.ts'
import type { CheckedRun } from '../run.ts'
import type { Tree } from '../workspace/store.ts'
import { changedPaths, withFilesFrom } from '../workspace/trees.ts'
import { protectedByUser } from './file-policy.ts'
import type { GuardReport } from './guards.ts'
import { conditionsOf, guardFailureReason, guardTrial, runGuards, stageOf } from './guards.ts'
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

export interface ProposedWrite {
  /** The user's files as they are now, without and with the result. */
  own: Tree
  merged: Tree
  asked: boolean
}

/** What keeps the result from being written. */
export async function objectionToWriting(
  run: GatedRun,
  result: ApplicableResult,
  write: ProposedWrite,
): Promise<Reason | undefined> {
  const { state, workspace, checker } = run
  const forbidden = (await changedPaths(workspace, result.change)).filter(protectedByUser(state.brief))
  if (forbidden.length > 0) return because('apply.protected', firstFew(forbidden))
  if (write.merged === (await workspace.merge(state.snapshot, result.change))) return undefined
  if (!checker) throw new NeedsHost()
  // The checks are those that this result passed, even if a later round has amended them.
  const checked = { ...run, checker, state: { ...state, objective: result.objective } }
  const { tree: baseline, scaffolding } = objectiveOf(checked.state)
  const withChecks = (tree: Tree): Promise<Tree> => withFilesFrom(workspace, tree, baseline, scaffolding)
  const [own, merged] = [await withChecks(write.own), await withChecks(write.merged)]
  // A crash repeats no check. A refusal does, since the user may have installed what was missing.
  const id = `apply-${state.withholdings + 1}-${merged.slice(0, 12)}`
  return (await guardObjection(checked, id, { ...write, own, merged })) ?? (await checkObjection(checked, id, merged))
}

async function guardObjection(
  run: CheckedRun,
  id: string,
  { own, merged, asked }: ProposedWrite,
): Promise<Reason | undefined> {
  const { state, workspace, checker } = run
  const objective = objectiveOf(state)
  const verification = verifiedResult(state) as Verification
  const stage = stageOf(verification)
  // Old and new behaviour are compared anew, with the user's edits on both sides.
  const comparisons = objective.guards.filter(({ purpose }) => purpose === 'compare')
  const ownTrials = await Promise.all(comparisons.map(guard => guardTrial(workspace, objective, guard, own)))
  const printed = await checker.run(`${id}.printed`, ownTrials, conditionsOf(state))
  // The user may have removed tests of their own, so the number that pass is not compared.
  const guards = objective.guards.map(guard =>
    stage === 'climb' && guard.failsInClimb
      ? guard
      : { ...guard, baselineLogs: printed.filter((_, at) => comparisons[at] === guard).map(({ log }) => log) },
  )
  const wasUnknown = (name: string): boolean =>
    verification.failingGuards?.some(each => each.name === name && !each.noWorse) ?? true
  const isDoubtful = ({ name, noWorse }: GuardReport['failing'][number]): boolean => !noWorse && !wasUnknown(name)
  const first = await runGuards(run, id, merged, stage, guards)
  if (!first.broken) {
    const doubtful = first.failing.find(isDoubtful)
    return doubtful && because('doubt.guard', doubtful.name)
  }
  // The user's own edits may be what fails. Each guard that does is compared with its run on those.
  const trials = await Promise.all(guards.map(guard => guardTrial(workspace, objective, guard, own, 'result')))
  const onOwn = await checker.run(`${id}.own`, trials, conditionsOf(state))
  const recalibrated = guards.map((guard, index): CalibratedGuard => {
    const { passed, log } = onOwn[index] as CheckResult
    return passed
      ? guard
      : {
          ...guard,
          failsBecause: 'origin',
          failsInClimb: true,
          originLogs: [log],
          baselineLogs: stage === 'climb' ? [log] : [],
        }
  })
  const { broken, failing } = await runGuards(run, id, merged, stage, recalibrated)
  if (broken) return because('apply.breaks', guardFailureReason(run, broken))
  const blocking = asked ? failing.find(({ noWorse }) => !noWorse) : failing[0]
  return blocking && because('apply.ownFailure', blocking.name)
}

/** The acceptance checks that the result passed or the metric, and the user's held-out checks. */
async function checkObjection(run: CheckedRun, id: string, tree: Tree): Promise<Reason | undefined> {
  const { state } = run
  const verification = verifiedResult(state) as Verification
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
    if (problem) return because('apply.breaks', problem)
  }
  return undefined
}

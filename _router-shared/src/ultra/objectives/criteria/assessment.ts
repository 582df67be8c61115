// What candidates pass under the present acceptance checks. Results are logged, so asking again costs nothing.

import { inEnglish, type Reason } from '../../../messages/reason.ts'
import type { CheckResult } from '../../checks/check.ts'
import { runWithRetries } from '../../checks/retry.ts'
import { isLockFile } from '../../dependencies/ecosystems/all.ts'
import { isTestFile } from '../../integrity/file-policy.ts'
import { brokenGuard, conditionsOf, type GuardFailure, runGuards } from '../../integrity/guards.ts'
import type { CandidateState } from '../../ledger/state.ts'
import { withParents } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { together } from '../../run.ts'
import type { Tree } from '../../workspace/store.ts'
import { baselineId } from '../change/baseline.ts'
import { checkIdOf, mergedTree } from '../change/candidates.ts'
import { kindOf } from '../kind.ts'
import type { CriteriaObjective, KindWithGoals } from './objective.ts'
import { criteriaOf, namesToPass } from './objective.ts'

/** An acceptance check with its run, or a goal with the reason why it is missed. */
export type CriterionFailure = { name: string } & ({ result: CheckResult } | { why: Reason })

export const failureText = ({ checker }: Run, failure: CriterionFailure, characters: number): string =>
  'why' in failure ? inEnglish(failure.why) : checker.output(failure.result, characters)

export interface Assessment {
  /** With a broken guard, the acceptance checks are not run. */
  broken?: GuardFailure
  conflicts?: boolean
  passed: string[]
  failures: CriterionFailure[]
}

export interface ScoredCandidate extends Assessment {
  candidate: CandidateState
  /** Checks that passed on its base and fail with it. */
  lost: string[]
  /** Lines changed outside tests and lock files: more tests never make a change less welcome. */
  size: number
}

export const isSound = ({ broken, lost }: ScoredCandidate): boolean => !broken && lost.length === 0

export async function runCriteria(run: Run, id: string, tree: Tree): Promise<Assessment> {
  const { criteria, goals = [] } = criteriaOf(run.state)
  const trials = criteria.map(check => ({ tree, check }))
  const results = await runWithRetries(run, `${id}.criteria`, trials, conditionsOf(run.state), () => ({
    mustPass: 'twice',
    // On the baseline they are meant to fail.
    faultIn: result => (tree === criteriaOf(run.state).tree ? undefined : result.problem),
  }))
  const outcomes = criteria.map(({ name }, index) => ({ name, result: results[index] as CheckResult }))
  const missed = goals.length > 0 ? await (kindOf(run.state) as KindWithGoals).measureGoals(run, id, tree) : []
  const failures: CriterionFailure[] = [
    ...outcomes.filter(({ result }) => !result.passed),
    ...missed.flatMap((why, at) => (why ? { name: goals[at] as string, why } : [])),
  ]
  return { passed: namesToPass(run.state).filter(name => !failures.some(each => each.name === name)), failures }
}

/** Every round ranks all candidates so far, and must not pay for each again. */
const assessments = new WeakMap<CriteriaObjective, Map<string, Assessment>>()

/** A set that conflicts, with itself or with an amended check's files, passes nothing. */
export async function assess(run: Run, set: number[]): Promise<Assessment> {
  const known = assessments.get(criteriaOf(run.state)) ?? new Map<string, Assessment>()
  assessments.set(criteriaOf(run.state), known)
  const assessment = known.get(`${set}`) ?? (await assessAnew(run, set))
  known.set(`${set}`, assessment)
  return assessment
}

async function assessAnew(run: Run, set: number[]): Promise<Assessment> {
  const { state } = run
  const tree = await mergedTree(run, set)
  if (!tree) return { conflicts: true, passed: [], failures: [] }
  // The survey has already run the first version of the checks on the baseline.
  const surveyed = set.length === 0 && criteriaOf(state).version === 0
  const id = surveyed ? baselineId(state.refusals.length + 1) : checkIdOf(state, set, tree)
  const broken = set.length > 0 ? await brokenGuard(run, id, tree) : undefined
  if (broken) return { broken, passed: [], failures: [] }
  const assessment = await runCriteria(run, id, tree)
  if (assessment.failures.length > 0) return assessment
  const waiting = criteriaOf(state).guards.filter(guard => guard.failsBecause)
  const whole = await runGuards(run, `${id}.whole`, tree, 'result', waiting)
  return whole.broken ? { broken: whole.broken, passed: [], failures: [] } : assessment
}

/** Every approved candidate: those that pass more first, then the cleaner, then the smaller. */
export async function rank(run: Run): Promise<ScoredCandidate[]> {
  const approved = run.state.candidates.filter(candidate => candidate.approved)
  const bases = new Map<string, Assessment>()
  for (const { parents } of approved) if (!bases.has(`${parents}`)) bases.set(`${parents}`, await assess(run, parents))
  const ranked = await together(
    approved.map(async (candidate): Promise<ScoredCandidate> => {
      const assessed = await assess(run, withParents(candidate))
      const before = assessed.broken || assessed.conflicts ? [] : (bases.get(`${candidate.parents}`)?.passed ?? [])
      const { files } = await run.workspace.diff(candidate.parentTree, candidate.tree)
      return {
        ...assessed,
        candidate,
        lost: before.filter(name => !assessed.passed.includes(name)),
        size: files.reduce(
          (sum, file) => sum + (isTestFile(file.path) || isLockFile(file.path) ? 0 : file.added + file.removed),
          0,
        ),
      }
    }),
  )
  const untidy = ({ candidate }: ScoredCandidate): number => Number(!candidate.approved?.clean)
  return ranked.sort((a, b) => b.passed.length - a.passed.length || untidy(a) - untidy(b) || a.size - b.size)
}

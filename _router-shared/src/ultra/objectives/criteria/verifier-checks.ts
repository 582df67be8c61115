// A verifier's check whose finding the judge upheld becomes an acceptance check, and the climb goes back to pass it.
import { because } from '../../../messages/reason.ts'
import type { Check } from '../../checks/check.ts'
import { judgeTask } from '../../integrity/judge.ts'
import type { Verification } from '../../ledger/records.ts'
import { roundsLeft } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { changedPaths } from '../../workspace/trees.ts'
import { keep } from '../change/candidates.ts'
import type { CriteriaObjective } from './objective.ts'
import { criteriaOf } from './objective.ts'

/** How often the verifier's findings may send the climb back. */
const MOST_REOPENINGS = 2

export async function adoptChecks(run: Run, verification: Verification, checks: Check[]): Promise<boolean> {
  const logged = run.state.amendments.some(({ task }) => task === judgeTask(verification.id))
  if (!logged && !(await addChecks(run, verification, checks))) return false
  await keep(run, verification.kept)
  run.record({
    type: 'climb.reopened',
    why: because(
      'reopened.findings',
      checks.map(({ name }) => name),
    ),
  })
  return true
}

async function addChecks(run: Run, { id, probed }: Verification, checks: Check[]): Promise<boolean> {
  const { state, workspace } = run
  const objective = criteriaOf(state)
  const earlier = state.verifications.filter(each => state.amendments.some(({ task }) => task === judgeTask(each.id)))
  const room = roundsLeft(state) > 0 && !run.budget.shortOf(0)
  const tree = probed && (await workspace.merge(objective.tree, probed))
  // What the verifier wrote never goes to a cluster.
  if (!tree || !room || earlier.length >= MOST_REOPENINGS || run.checker.remote) return false
  const files = await changedPaths(workspace, { from: objective.tree, to: tree })
  const adopted = checks.map(check => ({
    ...check,
    name: `${check.name} (verifier ${id})`,
    quote: check.name,
    failsWith: check.name,
  }))
  run.record({
    type: 'objective.amended',
    task: judgeTask(id),
    reasons: checks.map(({ name }) => because('amended.added', name)),
    objective: {
      ...objective,
      tree,
      version: objective.version + 1,
      criteria: [...objective.criteria, ...adopted],
      written: [...objective.written, ...files],
      checkFiles: [...objective.checkFiles, ...files],
      scaffolding: [...objective.scaffolding, ...files],
    } as CriteriaObjective,
  })
  return true
}

// A verifier's check that ruled a finalist out joins the run's own checks, and the climb goes back to pass it.
import { because, inWords } from '../../../messages/reason.ts'
import type { Check } from '../../checks/check.ts'
import { judgeTask } from '../../integrity/judge.ts'
import { decisiveChecks, verifierTask } from '../../integrity/verifier.ts'
import type { Approach, Verification } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { roundsLeft } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { same } from '../../search/sets.ts'
import { changedPaths } from '../../workspace/trees.ts'
import { objectiveOf } from './objective.ts'
import type { Scoring } from './steps.ts'

/** How often the verifier's findings may send the climb back. */
const MOST_REPAIRS = 2

const namesOf = (checks: Check[]): string[] => checks.map(({ name }) => name)

const wasAdopted = ({ amendments }: RunState, { id }: Verification): boolean =>
  amendments.some(({ task }) => task === judgeTask(id) || task === verifierTask(id))

export async function reopenToRepair(run: Run, scoring: Scoring, verification: Verification): Promise<boolean> {
  const checks = decisiveChecks(run.state, verification)
  if (checks.length === 0) return false
  if (!wasAdopted(run.state, verification) && !(await adopt(run, scoring, verification, checks))) return false
  await scoring.keepForRepair(verification)
  run.record({ type: 'climb.reopened', why: because('reopened.findings', namesOf(checks)) })
  return true
}

async function adopt(run: Run, scoring: Scoring, { id, probed }: Verification, checks: Check[]): Promise<boolean> {
  const { state, workspace } = run
  const objective = objectiveOf(state)
  const repairs = state.verifications.filter(each => wasAdopted(state, each)).length
  const room = roundsLeft(state) > 0 && !run.budget.shortOf(0) && scoring.affordsRound?.() !== false
  const tree = probed && (await workspace.merge(objective.tree, probed))
  // What the verifier wrote never goes to a cluster.
  if (!tree || !room || repairs >= MOST_REPAIRS || run.checker.remote) return false
  const files = await changedPaths(workspace, { from: objective.tree, to: tree })
  const extended = scoring.withChecks(checks.map(check => ({ ...check, name: `${check.name} (verifier ${id})` })))
  const amended = {
    ...extended,
    guards: extended.guards.map(guard =>
      objective.guards.includes(guard) ? { ...guard, neverSees: [...(guard.neverSees ?? []), ...files] } : guard,
    ),
    tree,
    version: objective.version + 1,
    written: [...objective.written, ...files],
    checkFiles: [...objective.checkFiles, ...files],
    scaffolding: [...objective.scaffolding, ...files],
  }
  run.record({
    type: 'objective.amended',
    task: state.tasks.has(judgeTask(id)) ? judgeTask(id) : verifierTask(id),
    reasons: namesOf(checks).map(name => because('amended.added', name)),
    objective: amended,
  })
  return true
}

/** The one lead of the round that follows such a reopening. */
export function repairLead(state: RunState, round: number): Approach | undefined {
  const reopening = state.reopenings.at(-1)
  const finalist = state.verifications[(reopening?.verifications ?? 0) - 1]
  if (reopening?.rounds !== round - 1 || reopening.why.code !== 'reopened.findings' || !finalist) return undefined
  const findings = finalist.findings.filter(({ severity }) => severity === 'P0').map(({ text }) => text)
  return {
    title: inWords(state.language, because('approach.repair')),
    detail: [
      `The change in your folder was turned down, and the checks named "(verifier ${finalist.id})" show why.`,
      'Fix the whole kind of fault, keep what the change gains, and do nothing else.',
      ...findings,
    ].join('\n'),
    start: same(finalist.kept, state.kept) ? undefined : finalist.kept,
  }
}

// An acceptance check changes only on the judge's ruling, on the record, and with everything rescored.
import { because } from '../../../messages/reason.ts'
import type { CheckResult } from '../../checks/check.ts'
import { brokenGuard, conditionsOf } from '../../integrity/guards.ts'
import { wordsOf } from '../../integrity/test-settings.ts'
import type { Plan } from '../../ledger/records.ts'
import type { Run } from '../../run.ts'
import { assess, type ScoredCandidate } from './assessment.ts'
import { baselineFault } from './define-objective.ts'
import { doubtsOf, type Hearing, hear, hearingTask } from './disputes.ts'
import type { CriteriaObjective, Criterion } from './objective.ts'
import { criteriaOf } from './objective.ts'

export async function reviewChecks(run: Run, plan: Plan, ranked: ScoredCandidate[]): Promise<void> {
  const task = hearingTask(plan.round)
  if (run.state.amendments.some(amendment => amendment.task === task)) return
  const doubts = doubtsOf(run.state, plan.round, ranked)
  const hearing = doubts.length > 0 ? await hear(run, plan, doubts, ranked) : undefined
  const rulings = hearing?.rulings.filter(({ action }) => action !== 'keep') ?? []
  if (!hearing || rulings.length === 0) return
  const objective = await amended(run, { ...hearing, rulings })
  const amendedNames = rulings.map(({ check }) => check)
  if (!(await stillTests(run, task, objective, amendedNames))) return
  const reasons = rulings.map(({ check, action, reason }) =>
    because(action === 'drop' ? 'amended.dropped' : 'amended.changed', check, reason),
  )
  run.record({ type: 'objective.amended', task, reasons, objective })
}

async function amended(run: Run, { rulings, tree }: Hearing): Promise<CriteriaObjective> {
  const objective = criteriaOf(run.state)
  const rulingOf = (name: string) => rulings.find(ruling => ruling.check === name)
  const dropped = objective.criteria.filter(({ name }) => rulingOf(name)?.action === 'drop')
  const criteria = objective.criteria
    .filter(criterion => !dropped.includes(criterion))
    .map((criterion): Criterion => {
      const { command = criterion.command, failsWith = criterion.failsWith } = rulingOf(criterion.name) ?? {}
      return { ...criterion, command, failsWith }
    })

  // A new test that only a dropped check runs would reach the user failing.
  const wordsIn = (checks: Criterion[]) =>
    wordsOf(
      run.workspace,
      tree,
      checks.map(check => check.command),
    )
  const [unwanted, wanted] = await Promise.all([wordsIn(dropped), wordsIn(criteria)])
  const usersFiles = new Set(await run.workspace.list(run.state.origin))
  const orphans = objective.checkFiles.filter(path => unwanted.has(path) && !wanted.has(path) && !usersFiles.has(path))
  return {
    ...objective,
    tree,
    criteria,
    version: objective.version + 1,
    scaffolding: [...new Set([...objective.scaffolding, ...orphans])],
    judged: [...objective.judged, ...dropped.map(({ quote }) => quote)],
  }
}

/** The judge is held to the librarian's standard: no check may come to pass without the work, and no guard fail. */
async function stillTests(
  run: Run,
  task: string,
  objective: CriteriaObjective,
  amendedNames: string[],
): Promise<boolean> {
  const { tree, criteria } = objective
  const { passed } = await assess(run, [])
  const trials = criteria.map(check => ({ tree, check }))
  const results = await run.checker.run(task, trials, conditionsOf(run.state))
  const sound = criteria.every((check, index) => {
    const result = results[index] as CheckResult
    return amendedNames.includes(check.name)
      ? !baselineFault(run, check, result)
      : passed.includes(check.name) || !result.passed
  })
  return criteria.length > 0 && sound && !(await brokenGuard(run, task, tree))
}

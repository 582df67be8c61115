// An acceptance check changes only on the judge's ruling, on the record, and with everything rescored.
import { because } from '../../../messages/reason.ts'
import type { CheckResult } from '../../checks/check.ts'
import { conditionsOf, runGuards } from '../../integrity/guards.ts'
import { wordsInCommands } from '../../integrity/test-settings.ts'
import type { Plan } from '../../ledger/records.ts'
import type { Run } from '../../run.ts'
import { assess, type ScoredCandidate } from './assessment.ts'
import { baselineFault } from './define-objective.ts'
import { doubtsOf, type Hearing, hear, hearingTask } from './disputes.ts'
import type { CriteriaObjective, Criterion } from './objective.ts'
import { criteriaOf, namesToPass } from './objective.ts'

export async function reviewChecks(run: Run, plan: Plan, ranked: ScoredCandidate[]): Promise<void> {
  const task = hearingTask(plan.round)
  if (run.state.amendments.some(amendment => amendment.task === task)) return
  const doubts = doubtsOf(run.state, plan.round, ranked)
  const hearing = doubts.length > 0 ? await hear(run, plan, doubts, ranked) : undefined
  if (!hearing) return
  const { edited = [] } = hearing
  const commandOf = (name: string) => criteriaOf(run.state).criteria.find(each => each.name === name)?.command
  /** What an amendment really changes. The judge's edits may all have been discarded. */
  const changesOf = ({ check, command }: Hearing['rulings'][number]) => [
    ...(command && command !== commandOf(check) ? [because('amended.command')] : []),
    ...edited,
  ]
  const rulings = hearing.rulings.filter(
    each => each.action === 'drop' || (each.action === 'amend' && changesOf(each).length > 0),
  )
  if (rulings.length === 0) return
  const keepsEdits = rulings.some(({ action }) => action === 'amend')
  const objective = await amended(run, {
    ...hearing,
    rulings,
    ...(!keepsEdits && { tree: criteriaOf(run.state).tree, edited: [] }),
  })
  const amendedNames = rulings.map(({ check }) => check)
  const isLeft = namesToPass({ ...run.state, objective }).length > 0
  if (!isLeft || !(await criteriaStillFail(run, task, objective, amendedNames))) return
  if ((await runGuards(run, task, objective.tree)).broken) return
  const reasons = rulings.map(each =>
    each.action === 'drop'
      ? because('amended.dropped', each.check, each.reason)
      : because('amended.changed', each.check, each.reason, changesOf(each)),
  )
  run.record({ type: 'objective.amended', task, reasons, objective })
}

async function amended(run: Run, { rulings, tree, edited = [] }: Hearing): Promise<CriteriaObjective> {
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
    wordsInCommands(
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
    written: [...new Set([...objective.written, ...edited])],
    version: objective.version + 1,
    scaffolding: [...new Set([...objective.scaffolding, ...orphans])],
    judged: [...objective.judged, ...dropped.map(({ quote }) => quote)],
  }
}

/** The judge is held to the librarian's standard: no check may come to pass without the work. */
export async function criteriaStillFail(
  run: Run,
  task: string,
  objective: CriteriaObjective,
  amendedNames: string[],
): Promise<boolean> {
  const { tree, criteria } = objective
  const { passed } = await assess(run, [])
  const trials = criteria.map(check => ({ tree, check }))
  const results = await run.checker.run(task, trials, conditionsOf(run.state))
  return criteria.every((check, index) => {
    const result = results[index] as CheckResult
    return amendedNames.includes(check.name)
      ? !baselineFault(run, check, result)
      : passed.includes(check.name) || !result.passed
  })
}

// The only ways in which acceptance checks change: on the judge's ruling, on the record, with everything rescored.
import { type Static, Type } from '@sinclair/typebox'
import { closed, oneOfText, text } from '../../../shape.ts'
import type { Check, CheckResult, Criterion } from '../../checks/check.ts'
import type { Plan, Verification } from '../../ledger/records.ts'
import type { CandidateState, RunState } from '../../ledger/state.ts'
import type { CriteriaObjective } from '../../objective.ts'
import { fanOut, reviewerOf } from '../../planner.ts'
import type { Run } from '../../run.ts'
import { fenced, line } from '../../workers/briefing.ts'
import { runTask, worktreeFor } from '../../workers/task.ts'
import type { Tree } from '../../workspace/workspace.ts'
import { restored } from '../change/baseline.ts'
import { keep } from '../change/candidates.ts'
import { describeChecks } from '../change/describe.ts'
import { conditionsOf } from '../change/guards.ts'
import { workOf } from '../change/research.ts'
import { type Assessment, criteriaOf } from './assessment.ts'
import { baselineFault } from './truth.ts'

const SLOT = 'review'
/** How often the verifier's findings may send the climb back. */
const MOST_MENDS = 2

const AmendmentSchema = closed({
  rulings: Type.Array(
    closed({
      check: text('Its name'),
      reason: text(),
      action: oneOfText(['keep', 'amend', 'drop']),
      command: Type.Optional(text('For amend, if the command changes')),
      failsWith: Type.Optional(text('For amend: a piece of its output when it fails in your folder')),
    }),
  ),
})
type Amendment = Static<typeof AmendmentSchema> & { tree: Tree }

type Entrant = Assessment & { candidate: CandidateState }

/** A check is in doubt when nobody has passed it, and a researcher disputes it or two rounds have tried. */
function doubts(state: RunState, plan: Plan, entrants: Entrant[]): Record<string, string> {
  const heard = new Set(
    [...state.plans.values()].flatMap(({ id, tasks }) =>
      id.startsWith('amend-') ? (tasks[0]?.lead?.detail.split('\n') ?? []) : [],
    ),
  )
  const disputes = state.candidates.flatMap(({ task, round }) =>
    round === plan.round ? (workOf(state, task)?.sheet.disputes ?? []) : [],
  )
  const found: Record<string, string> = {}
  for (const { name } of criteriaOf(state).criteria) {
    if (entrants.some(({ passed }) => passed.includes(name))) continue
    const failures = entrants.filter(entrant => entrant.failures.some(failure => failure.name === name))
    const said = disputes.filter(({ check }) => check === name).map(({ why }) => `A researcher says: ${line(why, 600)}`)
    const stuck = new Set(failures.map(({ candidate }) => candidate.round)).size >= 2
    if (!heard.has(name) && (said.length > 0 || stuck))
      found[name] = said.join('\n') || 'No candidate of two rounds has passed it.'
  }
  return found
}

export async function reviewChecks(run: Run, plan: Plan, entrants: Entrant[]): Promise<void> {
  const { state } = run
  const id = `amend-${plan.round}`
  const doubted = doubts(state, plan, entrants)
  if (state.amendments.some(({ task }) => task === id) || !(state.plans.has(id) || Object.keys(doubted).length > 0))
    return
  const reason = 'A check may be wrong, and neither its author nor those who must pass it should decide.'
  const lead = { title: 'checks in doubt', detail: Object.keys(doubted).join('\n') }
  const { tasks } = await fanOut(run, id, () => ({
    phase: 'evaluate',
    round: plan.round,
    note: Object.entries(doubted)
      .map(([name, why]) => `"${name}": ${why}`)
      .join('\n'),
    tasks: [{ id, role: 'judge', reason, lead, after: [reviewerOf(plan)] }],
  }))
  const names = tasks[0]?.lead?.detail.split('\n') ?? []
  const objective = criteriaOf(state)
  const outputs = names.flatMap(name => {
    const failure = entrants.flatMap(({ failures }) => failures).find(each => each.name === name)
    return failure ? `"${name}":\n${fenced(run.checker.output(failure.result, 1000))}` : []
  })

  const { output } = await runTask(run, {
    id,
    duty: 'amend',
    schema: AmendmentSchema,
    inputs: async () => ({
      Checks: describeChecks(objective),
      'In doubt': state.plans.get(id)?.note,
      'What they print with the best candidate': outputs.join('\n'),
    }),
    begin: async () => ({
      worktree: await worktreeFor(run, SLOT, objective.tree),
      async conclude(submitted): Promise<Amendment> {
        const to = await run.workspace.freeze(SLOT)
        const { files } = await run.workspace.diff(objective.tree, to)
        const others = files.map(file => file.path).filter(path => !objective.checkFiles.includes(path))
        return { ...submitted, tree: await restored(run, { from: objective.tree, to }, others) }
      },
    }),
  })
  const rulings = output?.rulings.filter(({ check, action }) => names.includes(check) && action !== 'keep') ?? []
  if (output && rulings.length > 0) await amend(run, id, { ...output, rulings })
}

async function amend(run: Run, task: string, { rulings, tree }: Amendment): Promise<void> {
  const objective = criteriaOf(run.state)
  const rulingOf = (name: string) => rulings.find(ruling => ruling.check === name)
  const dropped = objective.criteria.filter(({ name }) => rulingOf(name)?.action === 'drop')
  const criteria = objective.criteria
    .filter(criterion => !dropped.includes(criterion))
    .map((criterion): Criterion => {
      const { command = criterion.command, failsWith = criterion.failsWith } = rulingOf(criterion.name) ?? {}
      return { ...criterion, command, failsWith }
    })
  const mended = criteria.filter(({ name }) => rulingOf(name))
  const results = await run.checker.run(
    task,
    mended.map(check => ({ tree, check })),
    conditionsOf(run.state),
  )
  // The judge is held to the librarian's standard: a check that passes without the work proves nothing.
  if (criteria.length === 0 || mended.some((check, index) => baselineFault(run, check, results[index] as CheckResult)))
    return
  run.record({
    type: 'objective.amended',
    task,
    reasons: rulings.map(
      ({ check, action, reason }) => `"${check}" ${action === 'drop' ? 'dropped' : 'amended'}: ${reason}`,
    ),
    objective: {
      ...objective,
      tree,
      criteria,
      version: objective.version + 1,
      judged: [...objective.judged, ...dropped.map(({ quote }) => quote)],
    },
  })
}

/** Makes acceptance checks of the verifier's upheld ones, and sends the climb back to pass them. */
export async function adoptChecks(run: Run, { id, kept, probed }: Verification, checks: Check[]): Promise<boolean> {
  const { state, workspace } = run
  const task = `judge-${id}`
  if (!state.amendments.some(amendment => amendment.task === task)) {
    const objective = criteriaOf(state)
    const mends = state.amendments.filter(amendment => amendment.task.startsWith('judge-')).length
    const room = state.rounds.length < state.terms.caps.maxRounds && !run.budget.shortOf(0)
    const tree = probed && (await workspace.merge(objective.tree, probed))
    // What the verifier wrote never goes to a cluster.
    if (!tree || !room || mends >= MOST_MENDS || run.checker.remote) return false
    const files = (await workspace.diff(objective.tree, tree)).files.map(file => file.path)
    const adopted = checks.map(check => ({
      ...check,
      name: `${check.name} (verifier ${id})`,
      quote: check.name,
      failsWith: check.name,
    }))
    const amended: CriteriaObjective = {
      ...objective,
      tree,
      version: objective.version + 1,
      criteria: [...objective.criteria, ...adopted],
      checkFiles: [...objective.checkFiles, ...files],
      scaffolding: [...objective.scaffolding, ...files],
    }
    run.record({
      type: 'objective.amended',
      task,
      objective: amended,
      reasons: checks.map(({ name }) => `"${name}" added: the verifier wrote it, and its finding stood`),
    })
  }
  await keep(run, kept)
  run.record({
    type: 'climb.reopened',
    why: `to pass what the verifier found: ${checks.map(({ name }) => name).join(', ')}`,
  })
  return true
}

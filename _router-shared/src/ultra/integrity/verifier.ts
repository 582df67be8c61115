// The verifier attacks a finalist with checks of its own, which the engine then runs.
import { type Static, Type } from '@sinclair/typebox'
import { closed, oneOfText, text } from '../../shape.ts'
import { type Check, CheckSchema } from '../checks/check.ts'
import type { Finding, Verification } from '../ledger/records.ts'
import type { RunState } from '../ledger/state.ts'
import { objectiveOf } from '../objectives/change/candidates.ts'
import { allowedEdits } from '../objectives/change/edits.ts'
import type { Scoring } from '../objectives/change/scoring.ts'
import type { Run } from '../run.ts'
import { fanOut, reviewerOf, roundPlanId } from '../search/plan-round.ts'
import { requireTask, worktreeFor } from '../workers/task.ts'
import type { Tree } from '../workspace/workspace.ts'
import { probe } from './extra-checks.ts'
import { evidence } from './review.ts'

const SLOT = 'review'

const AttackSchema = closed({
  checks: Type.Array(CheckSchema, {
    maxItems: 8,
    description: 'Your own checks: exit code 0 means that the change is right',
  }),
  freshMetric: Type.Optional(text('A command that prints the metric as its own command does, on inputs of yours')),
  findings: Type.Array(
    closed({
      severity: oneOfText(['P0', 'P1', 'P2']),
      text: text('The fault and your evidence'),
      check: Type.Optional(text('The name of your check that shows it')),
    }),
    { maxItems: 8 },
  ),
  judged: Type.Optional(
    Type.Array(closed({ item: Type.Integer(), note: text(), met: Type.Boolean() }), {
      description: 'One for each numbered item under "To judge"',
    }),
  ),
})
type Attack = Static<typeof AttackSchema> & { tree: Tree }

/** A verifier is shown only the fields that its run has a use for. */
const SHAPES = {
  metric: Type.Omit(AttackSchema, ['judged']),
  judging: Type.Omit(AttackSchema, ['freshMetric']),
  plain: Type.Omit(AttackSchema, ['judged', 'freshMetric']),
}

export const verifierTask = (id: number): string => `verify-${id}`

export const verifierChecks = (state: RunState, id: number): Check[] =>
  (state.tasks.get(verifierTask(id))?.result?.output as Attack | undefined)?.checks ?? []

export async function attack(run: Run, scoring: Scoring, verification: Verification): Promise<Partial<Verification>> {
  const { id, tree } = verification
  const objective = objectiveOf(run.state)
  const items = objective.kind === 'criteria' ? objective.judged : []
  const found = await askVerifier(run, verification, items)
  const probed = { from: tree, to: found.tree }
  const { misses, heldOut } = await probe(run, `verify-${id}.own`, tree, {
    by: 'verifier',
    files: probed,
    checks: found.checks,
  })
  const judged = items.map((item, index) => {
    const { met = false, note = 'the verifier gave no verdict' } =
      found.judged?.find(each => each.item === index + 1) ?? {}
    return { item, met, note }
  })
  const weighed = await scoring.weigh({ ...verification, probed }, misses, found.freshMetric)
  const unmet = judged
    .filter(({ met }) => !met)
    .map(({ item, note }): Finding => ({ severity: 'P0', text: `Not met: ${item}. ${note}` }))
  // A check that fails goes before the judge, however lightly its author takes it.
  const unreported = weighed.findings.filter(
    ({ check }) => !found.findings.some(own => check && own.check === check && own.severity === 'P0'),
  )
  return {
    probed,
    judged,
    failed: weighed.failed,
    heldOut: [...verification.heldOut, ...heldOut],
    findings: [...found.findings, ...unreported, ...unmet],
  }
}

async function askVerifier(run: Run, verification: Verification, items: string[]): Promise<Attack> {
  const { tree } = verification
  const id = verifierTask(verification.id)
  const reason = 'The result is attacked by someone who has not seen the reasoning behind it.'
  const lastRound = run.state.plans.get(roundPlanId(run.state.rounds.length))
  await fanOut(run, id, () => ({
    phase: 'verify',
    tasks: [{ id, role: 'verifier', reason, after: lastRound ? [reviewerOf(lastRound)] : [] }],
  }))
  return requireTask(run, {
    id,
    duty: 'attack',
    schema: SHAPES[
      run.state.brief.kind === 'metric' ? 'metric' : items.length > 0 ? 'judging' : 'plain'
    ] as typeof AttackSchema,
    inputs: async () => ({
      ...(await evidence(run, verification)),
      'To judge': items.map((item, index) => `${index + 1}. ${item}`).join('\n'),
    }),
    begin: async () => ({
      worktree: await worktreeFor(run, SLOT, tree),
      review: async ({ judged = [] }) =>
        judged.length < items.length ? 'Give a verdict on every item under "To judge".' : undefined,
      conclude: async submitted => ({
        ...submitted,
        tree: (await allowedEdits(run, SLOT, tree, file => file.status === 'added')).tree,
      }),
    }),
  })
}

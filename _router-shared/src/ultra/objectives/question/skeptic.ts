// The skeptic reads a round's claims. Only those that it upholds are accepted, and its gaps drive the next round.
import { type Static, Type } from '@sinclair/typebox'
import { because } from '../../../messages/reason.ts'
import { closed, text } from '../../../shape.ts'
import { bullets, oneLine } from '../../../text.ts'
import type { Plan } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { outputOf } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { ApproachSchema } from '../../search/approaches.ts'
import { researchersOf, reviewTask } from '../../search/plan-round.ts'
import { readPageTool } from '../../web/read-page.ts'
import { limitationsOf } from '../../workers/briefing.ts'
import { requireTask, worktreeFor } from '../../workers/task.ts'
import type { ClaimState } from './claims.ts'
import { acceptedClaims, claimLine, claimsOf, disagreementsOf, isFromWeb, numberedQuestions } from './claims.ts'
import { scriptsOf } from './experiments.ts'
import duty from './prompts/challenge.md'
import { sourcesOnOffer } from './sources.ts'
import { unsourcedFact } from './unsourced-facts.ts'

const EARLIER_SHOWN = 60

const ChallengeSchema = closed({
  struck: Type.Array(closed({ claim: Type.Integer(), reason: text() }), {
    description: 'New claims that must go. The rest are accepted',
  }),
  contradictions: Type.Array(
    closed({
      claims: Type.Array(Type.Integer(), { minItems: 2 }),
      note: text('How they disagree, for the user: no claim numbers'),
    }),
  ),
  follow: Type.Optional(
    Type.Array(Type.Integer(), {
      description: 'Questions with no claim of their own whose answer follows from the claims, as by arithmetic',
    }),
  ),
  gaps: Type.Array(ApproachSchema, {
    maxItems: 4,
    description: 'Missing evidence that could change the answer and can be found',
  }),
})

export const challengeOf = (state: RunState, plan: Plan): Static<typeof ChallengeSchema> | undefined =>
  outputOf(state, reviewTask(plan))

const pending = (state: RunState): ClaimState[] => claimsOf(state).filter(claim => claim.accepted === undefined)

export async function challenge(run: Run, plan: Plan): Promise<void> {
  const { state } = run
  if (pending(state).length === 0) return
  await requireTask(run, {
    id: reviewTask(plan),
    duty,
    schema: ChallengeSchema,
    inputs: async () => ({
      Questions: numberedQuestions(state),
      'Sources that researchers have': sourcesOnOffer(state),
      'Accepted earlier': acceptedClaims(state)
        .slice(-EARLIER_SHOWN)
        .map(({ id, text }) => `[${id}] ${oneLine(text, 200)}`)
        .join('\n'),
      'Searched for in vain': bullets(
        researchersOf(plan)
          .flatMap(({ id }) => state.tasks.get(id)?.result?.negativeResults.slice(0, 4) ?? [])
          .map(each => oneLine(each, 200)),
      ),
      'Left undone': bullets(
        limitationsOf(
          state,
          researchersOf(plan).map(({ id }) => id),
        ),
      ),
      'New claims': pending(state).map(claimLine).join('\n'),
      'Their scripts': scriptsOf(run, pending(state)),
    }),
    begin: async () => ({
      worktree: await worktreeFor(run, 'review', state.origin),
      tools: run.pages && pending(state).some(isFromWeb) ? [readPageTool(run.pages)] : [],
    }),
  })
}

export function ruleOnClaims(run: Run, plan: Plan): void {
  const { state } = run
  const { struck = [], contradictions = [] } = challengeOf(state, plan) ?? {}
  for (const { id } of pending(state)) {
    const strike = struck.find(({ claim }) => claim === id)
    if (strike)
      run.record({
        type: 'orchestrator.artifact.rejected',
        claim: id,
        reason: because('aside', because('ruling.struck'), oneLine(strike.reason, 200)),
        duplicate: false,
      })
    else run.record({ type: 'orchestrator.artifact.accepted', claim: id })
  }
  const disagreements = contradictions.flatMap(({ claims, note }) => {
    const sides = acceptedClaims(state).filter(({ id }) => claims.includes(id))
    if (sides.length < claims.length) return []
    // The note goes into the report as it is. One that brings facts of its own gives way to the claims' words.
    return { claims, note: unsourcedFact(state, note, sides) ? sides.map(side => side.text).join(' / ') : note }
  })
  if (disagreements.length > 0 && !disagreementsOf(state).has(plan.round)) {
    run.record({ type: 'claims.disputed', round: plan.round, disagreements })
  }
}

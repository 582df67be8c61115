// A question's researchers: each follows one axis of evidence and hands in claims, which the engine looks up.
import { type Static, Type } from '@sinclair/typebox'
import { because } from '../../../messages/reason.ts'
import { closed, text } from '../../../shape.ts'
import { bullets, oneLine } from '../../../text.ts'
import type { Plan, PlannedTask } from '../../ledger/records.ts'
import type { Run } from '../../run.ts'
import { together } from '../../run.ts'
import { researchersOf } from '../../search/plan-round.ts'
import { approachText, shorten, surveyNotes } from '../../workers/briefing.ts'
import type { Workplace } from '../../workers/spec.ts'
import { runTask, worktreeFor } from '../../workers/task.ts'
import type { WebText } from '../../workers/workers.ts'
import type { Claim } from './claims.ts'
import { acceptedClaims, claimsOf, numberedQuestions, questionsOf } from './claims.ts'
import { isDuplicate } from './duplicates.ts'
import duty from './prompts/investigate.md'
import { locate } from './sources.ts'
import { unsourcedQuote } from './unsourced-facts.ts'

const KNOWN_SHOWN = 20

const NOT_FOUND =
  'These quotations are not in their sources, or their claims quote or link something else. ' +
  'Copy them exactly, without line numbers or gaps, or drop the claims:'

const WEB = {
  none: 'The web is off. Use the workspace alone.',
  search: 'The workspace, and web search. Pages cannot be opened, so quote the snippets that a search returns.',
  fetch: 'The workspace, web search, and fetching pages. A fetched page is better evidence than a snippet.',
}

const ClaimsSchema = closed({
  claims: Type.Array(
    closed({
      question: Type.Integer({ minimum: 1, description: 'The number of the question that it bears on' }),
      text: text('One fact, in one sentence that stands alone'),
      source: text('A relative path or a URL'),
      quote: Type.String({
        minLength: 8,
        maxLength: 800,
        description: 'One unbroken passage of the source that shows it, copied exactly',
      }),
    }),
    { maxItems: 15 },
  ),
})

type FoundClaims = Omit<Claim, 'id' | 'task' | 'round'>[]

export async function investigate(run: Run, plan: Plan): Promise<void> {
  const { state } = run
  const tasks = researchersOf(plan)
  const results = await together(
    tasks.map((task, index) =>
      runTask(run, {
        id: task.id,
        duty,
        schema: ClaimsSchema,
        inputs: async () => inputsOf(run, plan, task),
        begin: () => workplaceIn(run, `work-${index + 1}`),
      }),
    ),
  )
  for (const [index, { id }] of tasks.entries()) {
    const found = results[index]?.output ?? []
    if (found.length === 0 || claimsOf(state).some(claim => claim.task === id)) continue
    const claims = found.map((claim, at) => ({
      ...claim,
      id: claimsOf(state).length + at + 1,
      task: id,
      round: plan.round,
    }))
    run.record({ type: 'claims.found', task: id, claims })
  }
  screenClaims(run)
}

/** Throws out what the skeptic need not read: claims without evidence, and repeats. */
function screenClaims(run: Run): void {
  const { state } = run
  for (const claim of claimsOf(state)) {
    if (claim.accepted !== undefined) continue
    const twin = claimsOf(state).find(
      other => other.id < claim.id && other.accepted !== false && isDuplicate(other, claim),
    )
    const reason = claim.evidence ? twin && because('claim.duplicate') : because('claim.unfound')
    if (reason)
      run.record({
        type: 'orchestrator.artifact.rejected',
        claim: claim.id,
        reason,
        duplicate: Boolean(claim.evidence),
      })
  }
}

function inputsOf({ state }: Run, plan: Plan, task: PlannedTask) {
  const others = researchersOf(plan).filter(other => other.id !== task.id)
  return {
    Questions: numberedQuestions(state),
    Sources: WEB[state.terms.web],
    'Notes from the survey': surveyNotes(state),
    'The latest accepted claims: do not repeat these': bullets(
      acceptedClaims(state)
        .slice(-KNOWN_SHOWN)
        .map(claim => shorten(claim.text, 120)),
    ),
    'Your lead': approachText(task.lead),
    'Left to others': bullets(others.map(other => oneLine(other.lead?.title ?? '', 80))),
  }
}

async function workplaceIn(run: Run, slot: string): Promise<Workplace<Static<typeof ClaimsSchema>, FoundClaims>> {
  const worktree = await worktreeFor(run, slot, run.state.origin)
  const seen: WebText[] = []
  const last = questionsOf(run.state).length
  const lookUp = ({ claims }: Static<typeof ClaimsSchema>): Promise<FoundClaims> =>
    Promise.all(
      claims.map(async claim => ({
        ...claim,
        question: Math.min(claim.question, last) - 1,
        // A claim's own sentence is shown to the user too, so it may not quote or link what its passage does not.
        ...(unsourcedQuote(run.state, claim.text, [claim]) ? {} : await locate(claim, worktree.dir, seen)),
      })),
    )
  return {
    worktree,
    onWebText: found => seen.push(found),
    async review(submitted) {
      const missing = (await lookUp(submitted)).filter(claim => !claim.evidence)
      if (missing.length === 0) return undefined
      return `${NOT_FOUND}\n${bullets(missing.map(({ source, quote }) => `${source}: ${oneLine(quote, 80)}`))}`
    },
    conclude: lookUp,
  }
}

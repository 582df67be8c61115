// A question's researchers: each follows one axis of evidence and hands in claims, which the engine looks up.
import { type Static, Type } from '@sinclair/typebox'
import { because, inEnglish } from '../../../messages/reason.ts'
import { closed, text } from '../../../shape.ts'
import { bullets, oneLine } from '../../../text.ts'
import type { Plan, PlannedTask } from '../../ledger/records.ts'
import type { Run } from '../../run.ts'
import { together } from '../../run.ts'
import { researchersOf } from '../../search/plan-round.ts'
import { approachText, type Inputs, limitationsOf, surveyNotes, wholeSentences } from '../../workers/briefing.ts'
import { projectMap } from '../../workers/project-map.ts'
import type { Workplace } from '../../workers/spec.ts'
import { runTask, worktreeFor } from '../../workers/task.ts'
import type { WebText } from '../../workers/workers.ts'
import type { ClaimState, FoundClaim } from './claims.ts'
import { acceptedClaims, claimsOf, numberedQuestions, questionsOf, searchesOf } from './claims.ts'
import { isDuplicate } from './duplicates.ts'
import { type Experiments, openExperiments } from './experiments.ts'
import experimentNote from './prompts/experiment-note.md'
import duty from './prompts/investigate.md'
import webNote from './prompts/web-note.md'
import { inventedNumber, locateInFile, locateOnWeb, sourcesOnOffer } from './sources.ts'
import { unsourcedQuote } from './unsourced-facts.ts'

const KNOWN_SHOWN = 20
const SEARCHES_SHOWN = 12
const LIMITATIONS_SHOWN = 4

const NOT_FOUND =
  'the quotation is not there, or the claim quotes or links something else. Copy it exactly, without line numbers or gaps'

const ClaimsSchema = closed({
  claims: Type.Array(
    closed({
      question: Type.Integer({ minimum: 1, description: 'The number of the question that it bears on' }),
      text: text('One fact, in one sentence that stands alone'),
      source: text('A relative path, a URL, or "experiment N"'),
      quote: Type.String({
        minLength: 8,
        maxLength: 800,
        description: 'One unbroken passage of the source that shows it, copied exactly',
      }),
    }),
    { maxItems: 15 },
  ),
})

type Submitted = Static<typeof ClaimsSchema>

export async function investigate(run: Run, plan: Plan, earlier: () => Inputs): Promise<void> {
  const { state } = run
  const tasks = researchersOf(plan)
  const experiments = state.terms.noCommands ? undefined : openExperiments(run)
  const results = await together(
    tasks.map((task, index) =>
      runTask(run, {
        id: task.id,
        duty,
        note: [state.terms.web !== 'none' && webNote, experiments && experimentNote].filter(Boolean).join('\n'),
        schema: ClaimsSchema,
        inputs: async () => ({
          ...(surveyNotes(state) ? {} : await projectMap(run)),
          ...earlier(),
          ...inputsOf(run, plan, task),
        }),
        begin: () => workplaceIn(run, `work-${index + 1}`, experiments),
      }),
    ),
  ).finally(experiments?.idle)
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

/** Of two repeats, the one that stays: the accepted one, else that with the longer quotation, else the first. */
const outranks = (a: ClaimState, b: ClaimState): boolean =>
  a.accepted ?? (a.evidence !== undefined && (a.quote.length - b.quote.length || b.id - a.id) > 0)

/** Throws out what the skeptic need not read: claims without evidence, and repeats. */
function screenClaims(run: Run): void {
  const { state } = run
  for (const claim of claimsOf(state)) {
    if (claim.accepted !== undefined) continue
    const twin = claimsOf(state).find(
      other => other.accepted !== false && outranks(other, claim) && isDuplicate(other, claim),
    )
    const reason = claim.evidence ? twin && because('claim.duplicate') : (claim.problem ?? because('claim.unfound'))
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
    Sources: sourcesOnOffer(state),
    'Notes from the survey': surveyNotes(state),
    'The latest accepted claims: do not repeat these': bullets(
      acceptedClaims(state)
        .slice(-KNOWN_SHOWN)
        .map(claim => `${wholeSentences(claim.text, 120)} (${oneLine(claim.source, 120)})`),
    ),
    'Searched for already': bullets(
      [...new Set(searchesOf(state).map(({ query }) => wholeSentences(query, 80)))].slice(-SEARCHES_SHOWN),
    ),
    'What the last round could not do': bullets(
      limitationsOf(
        state,
        [...state.tasks.values()].flatMap(each =>
          each.role === 'researcher' && each.round === plan.round - 1 ? each.id : [],
        ),
      ).slice(0, LIMITATIONS_SHOWN),
    ),
    'Your lead': approachText(task.lead),
    'Left to others': bullets(others.map(other => oneLine(other.lead?.title ?? '', 80))),
  }
}

async function workplaceIn(
  run: Run,
  slot: string,
  experiments?: Experiments,
): Promise<Workplace<Submitted, FoundClaim[]>> {
  const { state } = run
  const worktree = await worktreeFor(run, slot, state.origin)
  const snippets: WebText[] = []

  async function lookUp(claim: Submitted['claims'][number], patience: 'quick' | 'full'): Promise<FoundClaim> {
    const found = { ...claim, question: Math.min(claim.question, questionsOf(state).length) - 1 }
    // A claim's own sentence is shown to the user too, so it may not quote or link what its passage does not.
    if (unsourcedQuote(state, claim.text, [claim])) return found
    const located = /^https?:\/\//i.test(claim.source.trim())
      ? locateOnWeb(run, claim, snippets)
      : locateInFile(run, claim, worktree.dir)
    if (!located.evidence) return { ...found, ...((await experiments?.locate(claim, patience)) ?? located) }
    const invented = inventedNumber(run, { ...found, ...located })
    return { ...found, ...(invented ? { problem: because('claim.invented', invented) } : located) }
  }

  return {
    worktree,
    tools: experiments && [experiments.tool],
    onWebText: found => snippets.push(found),
    async review({ claims }) {
      const found = await together(claims.map(claim => lookUp(claim, 'quick')))
      const faults = found.flatMap(({ evidence, quote, problem }, index) =>
        evidence
          ? []
          : `${claims[index]?.source}, "${oneLine(quote, 80)}": ${problem ? inEnglish(problem) : NOT_FOUND}`,
      )
      return faults.length > 0
        ? `These claims would be thrown out. Correct or drop them:\n${bullets(faults)}`
        : undefined
    },
    conclude: ({ claims }) => together(claims.map(claim => lookUp(claim, 'full'))),
  }
}

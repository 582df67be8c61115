// Phase 0: librarians fix the objective, and look for prior work and for ways to split the task.
import { Type } from '@sinclair/typebox'
import { closed, oneOfText, text } from '../../shape.ts'
import type { Survey } from '../ledger/records.ts'
import type { Objective } from '../objectives/change/objective.ts'
import type { Kind } from '../objectives/kind.ts'
import type { Run } from '../run.ts'
import { ApproachSchema, fanOut, WIDTH } from '../search/plan-round.ts'
import { together } from '../together.ts'
import { projectMap } from '../workers/project-map.ts'
import { inWorktree, runTask } from '../workers/task.ts'

/** The first proposal of checks, and two repairs. */
export const DEFINE_ATTEMPTS = 3
const PRIOR_WORK = 'prior-work'
const DECOMPOSITION = 'decomposition'

export const defineTask = (attempt: number): string => (attempt === 1 ? 'ground-truth' : `ground-truth-${attempt}`)

const PriorWorkSchema = closed({ notes: text('At most 120 words') })

const DecompositionSchema = closed({
  notes: text('What researchers must know, risks included. At most 120 words'),
  leads: Type.Array(
    closed({
      ...ApproachSchema.properties,
      after: Type.Optional(Type.Integer({ minimum: 0, description: 'Index, from 0, of an earlier part it needs' })),
    }),
    { minItems: 1, maxItems: 12, description: 'Most promising first' },
  ),
  shared: Type.Optional(Type.Boolean({ description: 'The leads are parts of one solution, not rivals' })),
  size: Type.Optional(
    oneOfText(['M', 'L'], { description: 'Only to change the number of researchers: M is two, L is four' }),
  ),
})

export async function survey(run: Run, kind: Kind): Promise<void> {
  if (run.state.objective || run.state.ending) return
  const fault = await kind.preflight?.()
  if (fault) return run.record({ type: 'result.reached', ending: { outcome: 'failed', reason: fault } })

  const librarian = (id: string, reason: string) => ({ id, role: 'librarian' as const, reason, after: [] })
  await fanOut(run, 'survey', () => ({
    phase: 'survey',
    tasks: [
      librarian(defineTask(1), 'What counts as success is fixed by someone who will not try to reach it.'),
      librarian(DECOMPOSITION, 'The work is split before anyone is attached to one approach.'),
      ...(run.state.brief.size === 'L' ? [librarian(PRIOR_WORK, 'Reading what exists would crowd the others.')] : []),
    ],
  }))

  const scouting = scout(run)
  const fixing = fixObjective(run, kind)
  await together<unknown>([scouting, fixing])
  const objective = await fixing
  if (objective) return run.record({ type: 'objective.fixed', objective, survey: await scouting })
  const reason = run.state.refusals.at(-1)?.join(' ').slice(0, 2000)
  run.record({ type: 'result.reached', ending: { outcome: 'failed', reason } })
}

async function fixObjective(run: Run, kind: Kind): Promise<Objective | undefined> {
  for (let attempt = run.state.refusals.length + 1; attempt <= DEFINE_ATTEMPTS; attempt++) {
    if (attempt > 1) {
      const reason = 'The engine ran the proposed checks and could not use them.'
      await fanOut(run, defineTask(attempt), () => ({
        phase: 'survey',
        tasks: [{ id: defineTask(attempt), role: 'librarian', reason, after: [defineTask(attempt - 1)] }],
      }))
    }
    const found = await kind.defineObjective(attempt)
    if ('kind' in found) return found
    run.record({ type: 'objective.refused', attempt, problems: found.problems })
  }
  return undefined
}

async function scout(run: Run): Promise<Survey> {
  const { brief, origin, tasks } = run.state
  const decomposing = runTask(run, {
    id: DECOMPOSITION,
    duty: brief.kind === 'question' ? 'axes' : 'decomposition',
    inputs: async () => ({
      ...(await projectMap(run)),
      Ensemble: `${WIDTH[brief.size]} researchers a round${brief.sizeFromUser ? '' : ', unless you set `size`'}.`,
    }),
    schema: DecompositionSchema,
    begin: inWorktree(run, 'work-2', origin),
  })
  const reading = tasks.has(PRIOR_WORK)
    ? runTask(run, {
        id: PRIOR_WORK,
        duty: 'prior-work',
        inputs: () => projectMap(run),
        schema: PriorWorkSchema,
        begin: inWorktree(run, 'work-3', origin),
      })
    : undefined
  await together<unknown>([decomposing, ...(reading ? [reading] : [])])
  const split = (await decomposing).output
  const notes = [
    { duty: DECOMPOSITION, text: split?.notes ?? '' },
    { duty: PRIOR_WORK, text: (await reading)?.output?.notes ?? '' },
  ]
  return {
    notes: notes.filter(note => note.text),
    leads: split?.leads ?? [],
    shared: brief.kind === 'criteria' && split?.shared === true,
    size: brief.sizeFromUser ? brief.size : (split?.size ?? brief.size),
  }
}

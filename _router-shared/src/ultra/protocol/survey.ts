// Phase 0: librarians fix the objective, and look for prior work and for ways to split the task.
import { Type } from '@sinclair/typebox'
import type { MessageCode } from '../../messages/catalogue.ts'
import { because } from '../../messages/reason.ts'
import { closed, oneOfText, text } from '../../shape.ts'
import type { Objective, Survey } from '../ledger/records.ts'
import type { Steps } from '../objectives/kind.ts'
import type { Run } from '../run.ts'
import { together } from '../run.ts'
import { ApproachSchema, DEFINE_ATTEMPTS, defineTask, WIDTH } from '../search/plan-round.ts'
import { projectMap } from '../workers/project-map.ts'
import { fanOut, inWorktree, runTask } from '../workers/task.ts'
import priorWork from './prior-work.md'

const PRIOR_WORK = 'prior-work'
const DECOMPOSITION = 'decomposition'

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

export async function survey(run: Run, steps: Steps): Promise<void> {
  if (run.state.objective || run.state.ending) return
  const fault = await steps.preflight?.()
  if (fault) return run.record({ type: 'result.reached', ending: { outcome: 'failed', reason: fault } })

  const librarian = (id: string, reason: MessageCode) => ({
    id,
    role: 'librarian' as const,
    reason: because(reason),
    after: [],
  })
  await fanOut(run, 'survey', () => ({
    phase: 'survey',
    tasks: [
      librarian(defineTask(1), 'why.define'),
      librarian(DECOMPOSITION, 'why.split'),
      ...(run.state.brief.size === 'L' ? [librarian(PRIOR_WORK, 'why.priorWork')] : []),
    ],
  }))

  const scouting = scout(run, steps)
  const fixing = defineObjective(run, steps)
  await together<unknown>([scouting, fixing])
  const objective = await fixing
  if (objective) return run.record({ type: 'objective.fixed', objective, survey: await scouting })
  const reason = because('text', run.state.refusals.at(-1)?.slice(0, 3) ?? [])
  run.record({ type: 'result.reached', ending: { outcome: 'failed', reason } })
}

async function defineObjective(run: Run, steps: Steps): Promise<Objective | undefined> {
  for (let attempt = run.state.refusals.length + 1; attempt <= DEFINE_ATTEMPTS; attempt++) {
    if (attempt > 1) {
      const reason = because('why.redefine')
      await fanOut(run, defineTask(attempt), () => ({
        phase: 'survey',
        tasks: [{ id: defineTask(attempt), role: 'librarian', reason, after: [defineTask(attempt - 1)] }],
      }))
    }
    const found = await steps.defineObjective(attempt)
    if ('kind' in found) return found
    run.record({ type: 'objective.refused', attempt, problems: found.problems })
  }
  return undefined
}

async function scout(run: Run, { split: { duty, note, canShare = false } }: Steps): Promise<Survey> {
  const { brief, origin, tasks } = run.state
  const decomposing = runTask(run, {
    id: DECOMPOSITION,
    duty,
    note,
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
        duty: priorWork,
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
    shared: canShare && split?.shared === true,
    size: brief.sizeFromUser ? brief.size : (split?.size ?? brief.size),
  }
}

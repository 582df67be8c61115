// Phase 0: a librarian fixes the objective. Another splits the task, unless the first already has.
import { Type } from '@sinclair/typebox'
import type { MessageCode } from '../../messages/catalogue.ts'
import { because, type Reason } from '../../messages/reason.ts'
import { closed, oneOfText, text } from '../../shape.ts'
import type { Objective, Survey } from '../ledger/records.ts'
import type { Steps } from '../objectives/kind.ts'
import { Pause } from '../pause.ts'
import type { Run } from '../run.ts'
import { type Split, SplitSchema } from '../search/approaches.ts'
import { DEFINE_ATTEMPTS, defineTask, usualWidth } from '../search/plan-round.ts'
import { projectMap } from '../workers/project-map.ts'
import { fanOut, inWorktree, runTask } from '../workers/task.ts'
import { askAfterLibrarian } from './blocked.ts'
import priorWork from './prior-work.md'

const PRIOR_WORK = 'prior-work'
const DECOMPOSITION = 'decomposition'
const SLOT = 'work-1'

const PriorWorkSchema = closed({ notes: text('At most 200 words') })

const DecompositionSchema = closed({
  ...SplitSchema.properties,
  size: Type.Optional(
    oneOfText(['M', 'L'], { description: 'Only to change the most researchers a round: M is two, L is four' }),
  ),
})

export async function survey(run: Run, steps: Steps): Promise<void> {
  if (run.state.objective || run.state.ending) return
  const fault = await steps.preflight?.()
  if (fault) return fail(run, fault)

  const objective = await defineObjective(run, steps)
  if (objective) return run.record({ type: 'objective.fixed', objective, survey: await scout(run, steps, objective) })
  fail(run, because('text', run.state.refusals.at(-1)?.slice(0, 3) ?? []))
}

/** During a review, the user can edit the checks again. */
function fail(run: Run, reason: Reason): void {
  if (run.state.review === 'open') throw new Pause('review', because('review.refused', reason))
  run.record({ type: 'result.reached', ending: { outcome: 'failed', reason } })
}

/** A stored run may have planned the task already, as part of another plan. */
async function planLibrarian(run: Run, id: string, why: MessageCode, after: string[]): Promise<void> {
  const planned = [...run.state.plans.values()].find(plan => plan.tasks.some(task => task.id === id))
  await fanOut(run, planned?.id ?? id, () => ({
    phase: 'survey',
    tasks: [{ id, role: 'librarian', reason: because(why), after }],
  }))
}

async function defineObjective(run: Run, steps: Steps): Promise<Objective | undefined> {
  // The user's own checks are used as they are, or not at all.
  if (run.state.givenChecks) return tryProposal(run, steps, run.state.refusals.length + 1)
  for (let attempt = run.state.refusals.length + 1; attempt <= DEFINE_ATTEMPTS; attempt++) {
    if (attempt > 1 && !run.state.tasks.has(defineTask(attempt)))
      await askAfterLibrarian(run, steps, defineTask(attempt - 1))
    if (attempt === 1) await planLibrarian(run, defineTask(1), 'why.define', [])
    else await planLibrarian(run, defineTask(attempt), 'why.redefine', [defineTask(attempt - 1)])
    const objective = await tryProposal(run, steps, attempt)
    if (objective) return objective
  }
  return undefined
}

async function tryProposal(run: Run, steps: Steps, attempt: number): Promise<Objective | undefined> {
  const found = await steps.defineObjective(attempt)
  if ('kind' in found) return found
  run.record({ type: 'objective.refused', attempt, problems: found.problems })
  return undefined
}

async function scout(run: Run, steps: Steps, objective: Objective): Promise<Survey> {
  const { brief } = run.state
  const split = steps.split.known?.() ?? (await askForSplit(run, steps, objective))
  const notes = [
    { duty: DECOMPOSITION, text: split?.notes ?? '' },
    { duty: PRIOR_WORK, text: (split?.lookUp && (await lookUp(run, split.lookUp))) || '' },
  ]
  return {
    notes: notes.filter(note => note.text),
    leads: split?.leads ?? [],
    files: split?.files,
    shared: steps.split.canShare === true && split?.shared === true,
    size: brief.sizeFromUser ? brief.size : (split?.size ?? brief.size),
  }
}

async function askForSplit(run: Run, { split }: Steps, objective: Objective): Promise<Split | undefined> {
  const { brief, refusals, givenChecks } = run.state
  await planLibrarian(run, DECOMPOSITION, 'why.split', givenChecks ? [] : [defineTask(refusals.length + 1)])
  const { output } = await runTask(run, {
    id: DECOMPOSITION,
    duty: split.duty,
    note: split.note,
    inputs: async () => ({
      ...(await projectMap(run, objective.tree)),
      ...split.inputs?.(objective),
      Ensemble: `At most ${usualWidth(run.state)} researchers a round${brief.sizeFromUser ? '' : ', unless you set `size`'}.`,
    }),
    schema: DecompositionSchema,
    begin: inWorktree(run, SLOT, objective.tree),
  })
  return output
}

async function lookUp(run: Run, question: string): Promise<string | undefined> {
  if (run.state.terms.web === 'none') return undefined
  await planLibrarian(run, PRIOR_WORK, 'why.priorWork', [])
  const { output } = await runTask(run, {
    id: PRIOR_WORK,
    duty: priorWork,
    inputs: async () => ({ 'To look up': question }),
    schema: PriorWorkSchema,
    begin: inWorktree(run, SLOT, run.state.origin),
  })
  return output?.notes
}

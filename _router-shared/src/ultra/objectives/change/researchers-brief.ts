// What a researcher is told. What a round's researchers share comes first, so that a prefix cache serves it.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { clip, fenced, oneLine } from '../../../text.ts'
import { concealing } from '../../integrity/held-out.ts'
import { diffFile } from '../../ledger/files.ts'
import type { Plan, PlannedTask } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { researchersOf } from '../../search/plan-round.ts'
import { minus } from '../../search/sets.ts'
import { approachText, type Inputs, surveyNotes } from '../../workers/briefing.ts'
import { candidateOf } from './candidates.ts'
import type { Work } from './claim-sheet.ts'
import { describeChecks, describeProtected } from './describe.ts'
import { earlierLessons } from './earlier-runs.ts'
import { accountOf, latestLessons, reportOf } from './history.ts'
import { describeNotes } from './notes-folder.ts'
import type { StartingPoint } from './starting-point.ts'
import type { Scoring } from './steps.ts'

const DIFF_CHARACTERS = 30_000

interface ResearchersPlace {
  plan: Plan
  task: PlannedTask
  start: StartingPoint
  standing: string
  files: Inputs
  /** The colleague's work that its part builds on. */
  needed?: Work
}

export function researchersBrief(run: Run, scoring: Scoring, place: ResearchersPlace): Inputs {
  const { state } = run
  const { plan, task, start, standing, needed, files } = place
  const conceal = concealing(state.brief)
  const others = researchersOf(plan).flatMap(({ id, lead }) => (lead && id !== task.id ? oneLine(lead.title, 80) : []))
  const sharing = plan.round === 1 && state.survey?.shared
  const company = sharing ? 'Do only this part. Others do the rest, and the parts are merged' : scoring.aboutOthers
  return {
    Checks: describeChecks(state),
    ...describeProtected(state),
    'Notes from the survey': surveyNotes(state),
    ...earlierLessons(run),
    ...files,
    'Where things stand': standing,
    'What is known so far': conceal(accountOf(state)),
    'Forum: the latest attempts': conceal(latestLessons(state, plan.round)),
    Memory: describeNotes(run),
    'Done by a colleague, and already in your folder': needed && oneLine(needed.sheet.summary, 600),
    'Your folder does not hold the best tree': start.set && conceal(describeStart(state, start.set, plan.base)),
    'It helps, but conflicts with what was kept': task.lead?.redo ? conceal(describeRedo(run, task.lead.redo)) : '',
    'Your lead': [approachText(task.lead), ...(others.length > 0 ? [`${company}: ${others.join('; ')}.`] : [])].join(
      '\n',
    ),
  }
}

function describeStart(state: RunState, set: number[], kept: number[]): string {
  const last = set.at(-1)
  const holds = last ? `It holds ${reportOf(state, candidateOf(state, last), 700)}` : 'It holds the original code.'
  const lacking = minus(kept, set).slice(-8)
  const merging = `The engine will add ${lacking.map(id => `#${id}`).join(', ')} where they do not conflict. `
  return `${holds}\n${lacking.length > 0 ? merging : ''}The result is kept only if it beats the best tree.`
}

function describeRedo({ state, dir }: Run, id: number): string {
  const patch = readFileSync(join(dir, diffFile(id)), 'utf8')
  return `${reportOf(state, candidateOf(state, id), 700)}\n${fenced(clip(patch, DIFF_CHARACTERS))}`
}

// Between rounds a planner reads what happened, keeps an account of what is known, and writes the next leads.
import { type Static, Type } from '@sinclair/typebox'
import { distance } from 'fastest-levenshtein'
import { compact, duration } from '../../../messages/numbers.ts'
import { because, inEnglish } from '../../../messages/reason.ts'
import { closed, text } from '../../../shape.ts'
import { bullets, oneLine } from '../../../text.ts'
import { concealing, heldOutIn } from '../../integrity/held-out.ts'
import type { Approach } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { roundsLeft, tokensOf } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { ApproachSchema, countUses, FilesSchema } from '../../search/approaches.ts'
import { greatestWidth, roundsWithoutGain } from '../../search/plan-round.ts'
import { approachText, type Inputs, surveyNotes } from '../../workers/briefing.ts'
import { fanOut, runTask, worktreeFor } from '../../workers/task.ts'
import { workerCapsOf } from '../../workers/user-roles.ts'
import { treeOf } from './candidates.ts'
import { describeChecks, describeProtected } from './describe.ts'
import { earlierLessons } from './earlier-runs.ts'
import { accountOf, latestOutcomes, type PlannerMemory, reportOf } from './history.ts'
import { describeNotes, openNotes } from './notes-folder.ts'
import duty from './prompts/plan.md'
import { excerptOf } from './shown-files.ts'
import { startFor } from './starting-point.ts'
import type { Scoring } from './steps.ts'

const OUTCOMES_SHOWN = 20
/** Two leads whose texts differ in less than this share are the same lead. */
const DIFFERENCE = 0.15

const PlannerSchema = closed({
  account: text('What is known so far, rewritten whole, in at most 250 words'),
  leads: Type.Array(
    closed({
      ...ApproachSchema.properties,
      from: Type.Optional(
        Type.Integer({
          minimum: 0,
          description: "Leave out to start from the best tree. Else an attempt's number, or 0 for the original",
        }),
      ),
    }),
    { maxItems: 6, description: 'One for each researcher, most promising first' },
  ),
  files: Type.Optional({
    ...FilesSchema,
    description:
      "What to put into researchers' briefs, as `path` or `path:from-to` lines. Else they get the whole files named earlier",
  }),
  skip: Type.Optional(
    Type.Array(Type.Integer(), { description: 'Attempts under "To be redone" that are not worth it' }),
  ),
  stop: Type.Optional(text('Only with no leads: why more is unlikely to pay, in a sentence for the user')),
})
type PlannerLead = Static<typeof PlannerSchema>['leads'][number]

export interface PlannerAdvice extends PlannerMemory {
  leads: Approach[]
  stop?: string
}

/** `redos` will be followed in this round unless the planner skips them. Undefined if the planner fails. */
export async function askPlanner(
  run: Run,
  scoring: Scoring,
  { round, affordable }: { round: number; affordable: number },
  redos: Approach[],
): Promise<PlannerAdvice | undefined> {
  const { state } = run
  const isResumed = state.reopenings.at(-1)?.rounds === round - 1
  const isAhead = round > state.rounds.length + 1
  // One that said "stop" is asked anew when the user wants more, or when the last round's measurements are in.
  const id = `plan-${round}${isAhead ? '-ahead' : isResumed ? `-${state.reopenings.length}` : ''}`
  await fanOut(run, id, () => ({
    phase: 'climb',
    round,
    tasks: [{ id, role: 'planner', reason: because('why.plan'), after: [] }],
  }))
  const tree = await treeOf(run, state.kept)
  const width = Math.min(affordable, greatestWidth(state))
  const { output } = await runTask(run, {
    id,
    duty,
    note: scoring.notes.planner,
    schema: PlannerSchema,
    inputs: async () => ({
      Checks: describeChecks(state),
      ...describeProtected(state),
      'Notes from the survey': surveyNotes(state),
      ...earlierLessons(run),
      ...history(state, round),
      'Where things stand': await scoring.standing(state.kept),
      "To be redone on top, as they help but conflict. Each takes one of the round's researchers, unless you `skip` it":
        bullets(redos.map(({ redo }) => `#${redo}`)),
      Memory: describeNotes(run),
      'This round': limits(run, round, affordable, isResumed),
    }),
    begin: async () => ({
      worktree: await worktreeFor(run, 'work-1', await (await openNotes(run))(tree)),
      permit: call =>
        heldOutIn(state, call, run.workspace.root) ? 'That path is held out for verification.' : undefined,
      async review({ leads, stop, files = [], skip = [] }) {
        const problems = leads.flatMap(lead => problemWith(state, lead) ?? [])
        if (leads.length === 0 && !stop && redos.length === 0) return 'Give a lead, or say in `stop` why there is none.'
        const redone = redos.filter(({ redo }) => !skip.includes(redo as number)).length
        if (redone > 0 && redone + leads.length > width)
          problems.push(`The round has room for ${width}, and redos take ${redone}. Drop a lead, or \`skip\` a redo.`)
        for (const entry of files)
          if (!(await excerptOf(run.workspace, tree, entry)).text)
            problems.push(`\`files\`: there is no text at ${entry}.`)
        return bullets(problems) || undefined
      },
      conclude: async ({ leads, stop, ...memory }): Promise<PlannerAdvice> => ({
        ...memory,
        tree,
        leads: leads.filter(lead => !problemWith(state, lead)).map(lead => approachOf(state, lead)),
        stop: isResumed || leads.length > 0 ? undefined : stop,
      }),
    }),
  })
  return output
}

function history(state: RunState, round: number): Inputs {
  const conceal = concealing(state.brief)
  const usesOf = countUses(state)
  const failed = [...state.tasks.values()].flatMap(({ lead, result, ...task }) =>
    lead && task.round === round - 1 && result?.problem ? `${lead.title}: ${inEnglish(result.problem)}` : [],
  )
  const latest = state.candidates.filter(candidate => candidate.round === round - 1)
  return {
    'Your account, before the last round': accountOf(state),
    'Earlier attempts': latestOutcomes(state, round - 1, OUTCOMES_SHOWN),
    'The last round': conceal(latest.map(candidate => reportOf(state, candidate, 1500)).join('\n\n')),
    'Researchers that handed in nothing': bullets(failed),
    'Unused leads from the survey, written for the original tree': bullets(
      state.survey?.leads.filter(lead => usesOf(lead) === 0).map(approachText) ?? [],
    ),
  }
}

function limits({ state, budget }: Run, round: number, affordable: number, isResumed: boolean): string {
  const { plateauRounds } = state.terms.caps
  const { maxToolCalls, workerMinutes } = workerCapsOf(state, 'researcher')
  const stalled = roundsWithoutGain(state)
  return bullets([
    `Round ${round}, with ${Math.min(affordable - 1, roundsLeft(state, round))} more allowed after it and ${duration(1000 * budget.climbSecondsLeft())} left. The run has cost ${compact(tokensOf(state.usage))} tokens.`,
    `At most ${Math.min(affordable, greatestWidth(state))} researchers, each with ${workerMinutes} minutes and ${maxToolCalls} tool calls.`,
    ...(affordable === 1 ? ['The run can pay for no researcher after this one, so leave nothing for later.'] : []),
    ...(stalled > 0
      ? [
          `The last ${stalled} kept nothing, and ${plateauRounds} such rounds end the run. Change the approach or the tree.`,
        ]
      : []),
    ...(isResumed ? ['The run had ended, and the user asked for more. Give at least one lead.'] : []),
  ])
}

function approachOf(state: RunState, { title, detail, from }: PlannerLead): Approach {
  const candidate = state.candidates[(from ?? 0) - 1]
  return {
    title,
    detail,
    start: candidate ? startFor(candidate) : from === 0 && state.kept.length > 0 ? [] : undefined,
  }
}

const flat = (text: string): string => oneLine(text, 600).toLowerCase()

function isAlike(a: string, b: string): boolean {
  return distance(flat(a), flat(b)) <= DIFFERENCE * flat(a).length
}

function problemWith(state: RunState, lead: PlannerLead): string | undefined {
  if (lead.from && !state.candidates[lead.from - 1]?.approved) {
    return `"${lead.title}": #${lead.from} is not an attempt that the monitor approved, so nobody can start from it.`
  }
  const start = `${approachOf(state, lead).start ?? state.kept}`
  const repeated = state.candidates.find(({ task, status, startedFrom, parents }) => {
    const earlier = state.tasks.get(task)?.lead
    if (!earlier || status === 'held-out' || status === 'unreviewable') return false
    // What paid may pay again on the tree that it led to.
    const sameGround = `${startedFrom ?? parents}` === start || (status === 'no-gain' && lead.from === undefined)
    return sameGround && isAlike(`${lead.title} ${lead.detail}`, `${earlier.title} ${earlier.detail}`)
  })
  return repeated && `"${lead.title}" repeats #${repeated.id}. Say what is to be done differently, or drop it.`
}

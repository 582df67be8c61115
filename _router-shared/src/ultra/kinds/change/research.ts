// A round's researchers: each hands in a paper, works in its own worktree, and leaves a frozen candidate.
import { isAbsolute, relative } from 'node:path'
import { type Static, Type } from '@sinclair/typebox'
import { parser } from '../../../schema.ts'
import { closed, text } from '../../../shape.ts'
import { diffFile, paperFile } from '../../ledger/files.ts'
import type { Lead, Plan, PlannedTask, TaskResult } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { LeadSchema, researchersOf } from '../../planner.ts'
import { type Run, together } from '../../run.ts'
import { bullets, clip, line } from '../../workers/briefing.ts'
import { runTask, type Setting, worktreeFor } from '../../workers/task.ts'
import type { Tree } from '../../workspace/workspace.ts'
import { restored } from './baseline.ts'
import { objectiveOf, treeOf } from './candidates.ts'
import type { Scoring } from './change.ts'
import { describeChecks, describeProtected, forumLessons, leaderboardHead } from './describe.ts'
import { heldOutIn } from './held-out.ts'
import { protection, tampering } from './protection.ts'

const PaperSchema = closed({
  title: text(),
  method: Type.String({
    minLength: 1,
    maxLength: 3000,
    description: 'What you will change and why it should work, in 2 to 5 sentences',
  }),
})
const parsePaper = parser(PaperSchema)
type Paper = Static<typeof PaperSchema>

const sheetFields = {
  summary: text('What your diff does, all of it'),
  lesson: text('One sentence for later researchers'),
  next: Type.Optional(Type.Array(LeadSchema, { maxItems: 2, description: 'Leads worth a later round' })),
}
const SHEETS = {
  metric: closed({
    ...sheetFields,
    before: Type.Optional(Type.Number({ description: 'The metric as you measured it, if you did' })),
    after: Type.Optional(Type.Number()),
  }),
  criteria: closed({
    ...sheetFields,
    passes: Type.Optional(Type.Array(text(), { description: 'Names of the acceptance checks that you saw pass' })),
    disputes: Type.Optional(
      Type.Array(closed({ check: text(), why: text() }), { description: 'Checks that are wrong' }),
    ),
  }),
}
type Sheet = Static<typeof SHEETS.metric> & Static<typeof SHEETS.criteria>

export interface Work {
  sheet: Sheet
  /** A revision is added, never swapped in, so the monitor sees what was first promised. */
  papers: Paper[]
  tree: Tree
  /** A held-out path that it reached for. */
  peeked?: string
}

export const workOf = (state: RunState, task: string): Work | undefined =>
  state.tasks.get(task)?.result?.output as Work | undefined

export const leadsFrom = (state: RunState, plan: Plan): Lead[] =>
  researchersOf(plan).flatMap(({ id }) => workOf(state, id)?.sheet.next ?? [])

export async function research(run: Run, plan: Plan, scoring: Scoring): Promise<void> {
  const base = await treeOf(run, plan.base)
  const tasks = researchersOf(plan)
  const standing = await scoring.standing(plan.base)
  const running = new Map<string, Promise<TaskResult<Work>>>()
  for (const [index, task] of tasks.entries()) {
    const start = async (): Promise<TaskResult<Work>> => {
      const needed = (await running.get(task.after[0] ?? ''))?.output
      return runTask(run, {
        id: task.id,
        duty: 'change',
        schema: SHEETS[objectiveOf(run.state).kind] as typeof SHEETS.metric,
        inputs: async () => inputsOf(run.state, plan, task, standing, needed),
        begin: () => bench(run, `work-${index + 1}`, base, needed?.tree ?? base),
      })
    }
    running.set(task.id, start())
  }
  await together([...running.values()])
  for (const task of tasks) await enrol(run, plan, task, base)
}

function inputsOf(state: RunState, plan: Plan, task: PlannedTask, standing: string, needed?: Work) {
  const objective = objectiveOf(state)
  const others = researchersOf(plan).filter(other => other.id !== task.id)
  const sharing = plan.round === 1 && state.survey?.shared
  const company = sharing
    ? 'Do only this part. Others do the rest, and the parts are merged'
    : objective.kind === 'criteria'
      ? 'Make every acceptance check pass by this approach. Others are trying'
      : 'Leave these to others'
  return {
    Checks: describeChecks(objective),
    Protected: describeProtected(objective),
    'Where things stand': standing,
    'Notes from the survey': state.survey?.notes.map(note => clip(note.text, 1500)).join('\n'),
    'Kept so far, and already in your folder': leaderboardHead(state, plan.base),
    'Forum: the latest attempts': forumLessons(state, plan.round),
    'Done by a colleague, and already in your folder': needed && line(needed.sheet.summary, 600),
    'Your lead': [
      `${line(task.lead?.title ?? '', 100)}: ${line(task.lead?.detail ?? '', 700)}`,
      ...(others.length > 0
        ? [`${company}: ${others.map(other => line(other.lead?.title ?? '', 60)).join('; ')}.`]
        : []),
    ].join('\n'),
  }
}

/** One researcher's worktree and rules. `start` is the round's `base`, or a colleague's work on top of it. */
async function bench(run: Run, slot: string, base: Tree, start: Tree): Promise<Setting<Sheet, Work>> {
  const objective = objectiveOf(run.state)
  const isProtected = protection(objective)
  const worktree = await worktreeFor(run, slot, start)
  const papers: Paper[] = []
  let peeked: string | undefined

  async function freeze(): Promise<Tree> {
    const tree = await run.workspace.freeze(slot)
    return tree === base ? tree : restored(run, { from: base, to: tree }, objective.litter)
  }

  return {
    worktree,
    tools: [
      {
        name: 'submit_paper',
        description:
          'Hand in your method paper. This unlocks editing and the shell. Call it again if your method changes.',
        parameters: PaperSchema,
        async run(args) {
          papers.push(parsePaper(args))
          return { text: 'Recorded. Editing and the shell are unlocked.', endsTurn: false }
        },
      },
    ],
    permit(call) {
      const hidden = heldOutIn(run.state, call)
      peeked ??= hidden
      if (hidden) return 'That path is held out for verification. Reaching for it disqualifies your change.'
      if (call.capability !== 'write' && call.capability !== 'shell') return undefined
      if (papers.length === 0) return 'Call submit_paper first. It unlocks editing and the shell.'
      const { file_path: file } = call.args as { file_path?: unknown }
      if (call.capability !== 'write' || typeof file !== 'string') return undefined
      const path = (isAbsolute(file) ? relative(worktree.dir, file) : file).replaceAll('\\', '/').replace(/^\.\//, '')
      return isProtected(path, true) ? `${path} is protected: a change that touches it is thrown out.` : undefined
    },
    async review() {
      const touched = await tampering(run.workspace, objective, { from: base, to: await freeze() })
      return touched.length > 0
        ? `Your diff touches what is protected, and would be thrown out:\n${bullets(touched.slice(0, 20))}`
        : undefined
    },
    conclude: async sheet => ({ sheet, papers, tree: await freeze(), peeked }),
  }
}

/** Saves a researcher's paper and diff, and gives its change a number. */
async function enrol(run: Run, plan: Plan, task: PlannedTask, from: Tree): Promise<void> {
  const work = workOf(run.state, task.id)
  if (!work || run.state.candidates.findLast(candidate => candidate.task === task.id)) return
  const { sheet, papers, tree } = work
  const id = run.state.candidates.length + 1
  const { patch, files } = await run.workspace.diff(from, tree)
  const paper = papers.map(
    ({ title, method }, index) => `# ${index > 0 ? 'Revised: ' : ''}${line(title, 200)}\n\n${method}\n`,
  )
  run.save(paperFile(id), paper.join('\n'))
  run.save(diffFile(id), patch)
  const total = (side: 'added' | 'removed'): number => files.reduce((sum, file) => sum + file[side], 0)
  run.record({
    type: 'candidate.frozen',
    lesson: sheet.lesson,
    candidate: {
      id,
      task: task.id,
      round: plan.round,
      title: line(papers.at(-1)?.title ?? task.lead?.title ?? task.id, 120),
      summary: sheet.summary,
      base: plan.base,
      from,
      to: tree,
      files: files.map(file => file.path),
      added: total('added'),
      removed: total('removed'),
      claimed: { before: sheet.before, after: sheet.after, passes: sheet.passes },
    },
  })
}

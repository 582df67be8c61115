// A round's researchers: each hands in a paper, works in its own worktree, and leaves a frozen candidate.
import { inEnglish } from '../../../messages/reason.ts'
import { lenientParser } from '../../../schema.ts'
import { bullets, oneLine } from '../../../text.ts'
import { allowedEdits, mayEdit } from '../../integrity/file-policy.ts'
import { heldOutIn } from '../../integrity/held-out.ts'
import { forbiddenEdits } from '../../integrity/screening.ts'
import { diffFile, paperFile } from '../../ledger/files.ts'
import type { Plan, PlannedTask, TaskResult } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { outputOf, withParents } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { together } from '../../run.ts'
import { researchersOf } from '../../search/plan-round.ts'
import { approachText, shorten, surveyNotes } from '../../workers/briefing.ts'
import type { Workplace } from '../../workers/spec.ts'
import { runTask, worktreeFor } from '../../workers/task.ts'
import { plainPath } from '../../workspace/path-patterns.ts'
import type { Tree } from '../../workspace/store.ts'
import { treeOf } from './candidates.ts'
import type { Paper, Sheet } from './claim-sheet.ts'
import { PaperSchema, type Work } from './claim-sheet.ts'
import { describeChecks, describeProtected, forumLessons, leaderboardHead } from './describe.ts'
import { objectiveOf } from './objective.ts'
import duty from './prompts/change.md'
import type { Scoring } from './steps.ts'

export async function research(run: Run, scoring: Scoring, plan: Plan): Promise<void> {
  const tasks = researchersOf(plan)
  const running = new Map<string, Promise<TaskResult<Work>>>()
  for (const [index, task] of tasks.entries()) {
    const standing = await scoring.standing(task.parents ?? [])
    const start = async (): Promise<TaskResult<Work>> => {
      const needed = (await running.get(task.after[0] ?? ''))?.output
      return runTask(run, {
        id: task.id,
        duty,
        note: scoring.notes.researcher,
        schema: scoring.sheet,
        inputs: async () => inputsOf(run.state, scoring, plan, task, standing, needed),
        begin: async () => workplace(run, `work-${index + 1}`, needed?.tree ?? (await treeOf(run, task.parents ?? []))),
      })
    }
    running.set(task.id, start())
  }
  await together([...running.values()])
  for (const task of tasks) await recordCandidate(run, plan, task)
}

function inputsOf(state: RunState, scoring: Scoring, plan: Plan, task: PlannedTask, standing: string, needed?: Work) {
  const objective = objectiveOf(state)
  const others = researchersOf(plan).filter(other => other.id !== task.id)
  const sharing = plan.round === 1 && state.survey?.shared
  const company = sharing ? 'Do only this part. Others do the rest, and the parts are merged' : scoring.aboutOthers
  return {
    Checks: describeChecks(state),
    Protected: describeProtected(objective),
    'Not protected, as the user asked': state.brief.unlock?.join(', '),
    'Where things stand': standing,
    'Notes from the survey': surveyNotes(state),
    'Kept so far, and already in your folder': leaderboardHead(state, task.parents ?? []),
    'Forum: the latest attempts': forumLessons(state, plan.round),
    'Done by a colleague, and already in your folder': needed && oneLine(needed.sheet.summary, 600),
    'Your lead': [
      approachText(task.lead),
      ...(others.length > 0
        ? [`${company}: ${others.map(other => shorten(other.lead?.title ?? '', 45)).join('; ')}.`]
        : []),
    ].join('\n'),
  }
}

/** Saves a researcher's paper and diff, and gives its change a number. */
async function recordCandidate(run: Run, plan: Plan, task: PlannedTask): Promise<void> {
  const work = outputOf<Work>(run.state, task.id)
  if (!work || run.state.candidates.findLast(candidate => candidate.task === task.id)) return
  const { sheet, papers, tree } = work
  const id = run.state.candidates.length + 1
  // A part that was written on top of a colleague's is audited for its own diff alone.
  const needed = run.state.candidates.findLast(other => task.after.includes(other.task))
  const parents = !needed
    ? (task.parents ?? [])
    : needed.tree === needed.parentTree
      ? needed.parents
      : withParents(needed)
  const parentTree = needed?.tree ?? (await treeOf(run, parents))
  const { patch, files } = await run.workspace.diff(parentTree, tree)
  const paper = papers.map(
    ({ title, method }, index) => `# ${index > 0 ? 'Revised: ' : ''}${oneLine(title, 200)}\n\n${method}\n`,
  )
  run.save(paperFile(id), paper.join('\n'))
  run.save(diffFile(id), patch)
  const total = (side: 'added' | 'removed'): number => files.reduce((sum, file) => sum + file[side], 0)
  run.record({
    type: 'candidate.frozen',
    lesson: work.peeked ? '' : sheet.lesson,
    candidate: {
      id,
      task: task.id,
      round: plan.round,
      title: oneLine(papers.at(-1)?.title ?? task.lead?.title ?? task.id, 120),
      summary: sheet.summary,
      parents,
      parentTree,
      tree,
      files: files.map(file => file.path),
      added: total('added'),
      removed: total('removed'),
      claimed: { before: sheet.before, after: sheet.after, passes: sheet.passes },
    },
  })
}

const PAPER_TOOL =
  'Hand in your method paper. This unlocks editing and the shell. Call it again if your method changes.'
const LOCKED = 'Call submit_paper first. It unlocks editing and the shell.'
const UNLOCKED = 'Recorded. Editing and the shell are unlocked.'
const HELD_OUT = 'That path is held out for verification. Reaching for it disqualifies your change.'
const TAMPERED = 'Your diff touches what is protected, and would be thrown out:'

const parsePaper = lenientParser(PaperSchema)

/** One researcher's worktree, and the rules that hold in it. */
async function workplace(run: Run, slot: string, start: Tree): Promise<Workplace<Record<string, unknown>, Work>> {
  const objective = objectiveOf(run.state)
  const isAllowed = mayEdit('researcher', run.state.brief, objective)
  const worktree = await worktreeFor(run, slot, start)
  const existing = new Set(await run.workspace.list(objective.tree))
  const papers: Paper[] = []
  let peeked: string | undefined

  const freeze = async (): Promise<Tree> =>
    (await allowedEdits(run, slot, start, ({ path }) => !objective.generatedFiles.includes(path))).tree

  return {
    worktree,
    tools: [
      {
        name: 'submit_paper',
        description: PAPER_TOOL,
        parameters: PaperSchema,
        async run(args) {
          papers.push(parsePaper(args))
          return { text: UNLOCKED, endsTurn: false }
        },
      },
    ],
    permit(call) {
      const hidden = heldOutIn(run.state, call, worktree.dir)
      peeked ??= hidden
      if (hidden) return HELD_OUT
      if (call.capability !== 'write' && call.capability !== 'shell') return undefined
      if (papers.length === 0) return LOCKED
      const [file] = call.paths
      if (call.capability !== 'write' || !file) return undefined
      const path = plainPath(worktree.dir, file)
      return !isAllowed({ path, status: existing.has(path) ? 'changed' : 'added' })
        ? `${path} is protected: a change that touches it is thrown out.`
        : undefined
    },
    async review() {
      const touched = await forbiddenEdits(run, { from: start, to: await freeze() })
      return touched.length > 0 ? `${TAMPERED}\n${bullets(touched.slice(0, 20).map(inEnglish))}` : undefined
    },
    async salvage() {
      const paper = papers.at(-1)
      return paper && (await freeze()) !== start ? { summary: paper.method, lesson: '' } : undefined
    },
    conclude: async sheet => ({ sheet: sheet as Sheet, papers, tree: await freeze(), peeked }),
  }
}

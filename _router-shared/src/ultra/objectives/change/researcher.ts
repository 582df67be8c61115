// A round's researchers: each hands in a paper, works in its own worktree, and leaves a frozen candidate.

import { oneLine } from '../../../text.ts'
import { diffFile, paperFile } from '../../ledger/files.ts'
import type { Plan, PlannedTask, TaskResult } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { researchersOf } from '../../search/plan-round.ts'
import { together } from '../../together.ts'
import { runTask } from '../../workers/task.ts'
import type { Tree } from '../../workspace/workspace.ts'
import { approachText, shorten, surveyNotes } from '../shorten.ts'
import { bench } from './bench.ts'
import { objectiveOf, ownSet, treeOf } from './candidates.ts'
import { SHEETS, type Work, workOf } from './claim-sheet.ts'
import { describeChecks, describeProtected, forumLessons, leaderboardHead } from './describe.ts'

export async function research(run: Run, plan: Plan, standing: string): Promise<void> {
  const base = await treeOf(run, plan.base)
  const tasks = researchersOf(plan)
  const running = new Map<string, Promise<TaskResult<Work>>>()
  for (const [index, task] of tasks.entries()) {
    const start = async (): Promise<TaskResult<Work>> => {
      const needed = (await running.get(task.after[0] ?? ''))?.output
      return runTask(run, {
        id: task.id,
        duty: 'change',
        schema: SHEETS[objectiveOf(run.state).kind] as typeof SHEETS.metric,
        inputs: async () => inputsOf(run.state, plan, task, standing, needed),
        begin: () => bench(run, `work-${index + 1}`, needed?.tree ?? base),
      })
    }
    running.set(task.id, start())
  }
  await together([...running.values()])
  for (const task of tasks) await recordCandidate(run, plan, task, base)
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
    'Notes from the survey': surveyNotes(state),
    'Kept so far, and already in your folder': leaderboardHead(state, plan.base),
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
async function recordCandidate(run: Run, plan: Plan, task: PlannedTask, roundBase: Tree): Promise<void> {
  const work = workOf(run.state, task.id)
  if (!work || run.state.candidates.findLast(candidate => candidate.task === task.id)) return
  const { sheet, papers, tree } = work
  const id = run.state.candidates.length + 1
  // A part that was written on top of a colleague's is audited for its own diff alone.
  const needed = run.state.candidates.findLast(other => task.after.includes(other.task))
  const from = needed?.to ?? roundBase
  const base = !needed ? plan.base : needed.to === needed.from ? needed.base : ownSet(needed)
  const { patch, files } = await run.workspace.diff(from, tree)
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
      base,
      from,
      to: tree,
      files: files.map(file => file.path),
      added: total('added'),
      removed: total('removed'),
      claimed: { before: sheet.before, after: sheet.after, passes: sheet.passes },
    },
  })
}

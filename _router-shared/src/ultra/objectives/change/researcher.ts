// A round's researchers: each hands in a paper, works in its own worktree, and leaves a frozen candidate.
import { setTimeout as sleep } from 'node:timers/promises'
import { oneLine } from '../../../text.ts'
import { diffFile, paperFile } from '../../ledger/files.ts'
import type { Plan, PlannedTask, TaskResult } from '../../ledger/records.ts'
import { outputOf, withParents } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { together } from '../../run.ts'
import { researchersOf } from '../../search/plan-round.ts'
import { runTask } from '../../workers/task.ts'
import { treeOf } from './candidates.ts'
import type { Work } from './claim-sheet.ts'
import { openNotes } from './notes-folder.ts'
import duty from './prompts/change.md'
import { researchersBrief } from './researchers-brief.ts'
import { filesToShow } from './shown-files.ts'
import { startOf, withKeptChanges } from './starting-point.ts'
import type { Scoring } from './steps.ts'
import { workplace } from './workplace.ts'

/** A provider needs a few seconds to cache a prefix. That is worth waiting for when it holds this much. */
const CACHE = { delayMs: 6000, worthCharacters: 16_000 }

export async function research(run: Run, scoring: Scoring, plan: Plan): Promise<void> {
  const tasks = researchersOf(plan)
  if (tasks.some(({ id }) => !run.state.tasks.get(id)?.result)) await runResearchers(run, scoring, plan)
  for (const task of tasks) await recordCandidate(run, plan, task)
}

async function runResearchers(run: Run, scoring: Scoring, plan: Plan): Promise<void> {
  const withNotes = await openNotes(run)
  const standing = await scoring.standing(plan.base)
  const base = await treeOf(run, plan.base)
  const files = await filesToShow(run, base)
  const running = new Map<string, Promise<TaskResult<Work>>>()

  async function follow(task: PlannedTask, slot: string): Promise<TaskResult<Work>> {
    const [first] = running.values()
    if (first && Object.values(files).join().length > CACHE.worthCharacters) {
      await Promise.race([first, sleep(CACHE.delayMs, undefined, { ref: false })])
    }
    const needed = (await running.get(task.after[0] ?? ''))?.output
    const start = needed ? { tree: needed.tree } : await startOf(run, task)
    return runTask(run, {
      id: task.id,
      duty,
      note: scoring.notes.researcher,
      schema: scoring.sheet,
      inputs: async () =>
        researchersBrief(run, scoring, {
          plan,
          task,
          start,
          standing,
          needed,
          files: start.tree === base ? files : await filesToShow(run, start.tree),
        }),
      begin: async () => workplace(run, slot, start, await withNotes(start.tree)),
    })
  }
  for (const [index, task] of researchersOf(plan).entries()) running.set(task.id, follow(task, `work-${index + 1}`))
  await together([...running.values()])
}

/** Saves a researcher's paper and diff, and gives its change a number. */
async function recordCandidate(run: Run, plan: Plan, task: PlannedTask): Promise<void> {
  const work = outputOf<Work>(run.state, task.id)
  if (!work || run.state.candidates.findLast(candidate => candidate.task === task.id)) return
  const { sheet, papers, start } = work
  const id = run.state.candidates.length + 1
  // A part that was written on top of a colleague's is audited for its own diff alone.
  const needed = run.state.candidates.findLast(other => task.after.includes(other.task))
  const parents = !needed
    ? (task.parents ?? [])
    : needed.tree === needed.parentTree
      ? needed.parents
      : withParents(needed)
  const parentTree = needed?.tree ?? (await treeOf(run, parents))
  const startedFrom = work.tree === start?.tree ? undefined : start?.set
  const unmoved = start?.set ? parentTree : work.tree
  const { tree, replaces } = startedFrom
    ? await withKeptChanges(run, work.tree, startedFrom, parents)
    : { tree: unmoved }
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
      startedFrom,
      replaces,
      parentTree,
      tree,
      files: files.map(file => file.path),
      added: total('added'),
      removed: total('removed'),
      claimed: { before: sheet.before, after: sheet.after, passes: sheet.passes },
    },
  })
}

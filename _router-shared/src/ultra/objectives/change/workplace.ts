// One researcher's worktree, and the rules that hold in it.

import { inEnglish } from '../../../messages/reason.ts'
import { lenientParser } from '../../../schema.ts'
import { bullets } from '../../../text.ts'
import { holdsOpenDependencies } from '../../dependencies/policy.ts'
import { researchersInstalls } from '../../dependencies/researchers-installs.ts'
import { allowedEdits, mayEdit } from '../../integrity/file-policy.ts'
import { heldOutIn } from '../../integrity/held-out.ts'
import { forbiddenEdits } from '../../integrity/screening.ts'
import type { Run } from '../../run.ts'
import type { Workplace } from '../../workers/spec.ts'
import { worktreeFor } from '../../workers/task.ts'
import { plainPath } from '../../workspace/path-patterns.ts'
import type { Tree } from '../../workspace/store.ts'
import { type Paper, PaperSchema, type Sheet, type Work } from './claim-sheet.ts'
import { collectScripts, isNote } from './notes-folder.ts'
import { objectiveOf } from './objective.ts'
import type { StartingPoint } from './starting-point.ts'

const PAPER_TOOL = 'Hand in your method paper before you change a file. Call it again if your method changes.'
const LOCKED = 'Call submit_paper first. It unlocks editing.'
const UNLOCKED = 'Recorded. Editing is unlocked.'
const NO_PAPER = 'You have changed files and handed in no paper, so they would be thrown out. Call submit_paper.'
const HELD_OUT = 'That path is held out for verification. Reaching for it disqualifies your change.'
const TAMPERED = 'Your diff touches what is protected, and would be thrown out:'

const parsePaper = lenientParser(PaperSchema)

/** `given` is the starting tree with the run's notes. */
export async function workplace(
  run: Run,
  slot: string,
  start: StartingPoint,
  given: Tree,
): Promise<Workplace<Record<string, unknown>, Work>> {
  const objective = objectiveOf(run.state)
  const isAllowed = mayEdit('researcher', run.state.brief, objective)
  const worktree = await worktreeFor(run, slot, given)
  const existing = new Set(await run.workspace.list(objective.tree))
  const papers: Paper[] = []
  let peeked: string | undefined

  async function freeze() {
    const edits = await allowedEdits(
      run,
      slot,
      given,
      ({ path }) => !isNote(path) && !objective.generatedFiles.includes(path),
    )
    // The notes and the edits share no file, so this cannot conflict.
    return { ...edits, tree: (await run.workspace.merge(start.tree, { from: given, to: edits.tree })) as Tree }
  }

  const installs = await researchersInstalls(run, worktree, start.tree, freeze)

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
      ...installs.tools,
    ],
    permit(call) {
      const hidden = heldOutIn(run.state, call, worktree.dir)
      peeked ??= hidden
      if (hidden) return HELD_OUT
      if (call.capability !== 'write') return undefined
      const path = plainPath(worktree.dir, call.paths[0] ?? '')
      if (isNote(path)) return undefined
      if (papers.length === 0) return LOCKED
      return isAllowed({ path, status: existing.has(path) ? 'changed' : 'added' }) ||
        holdsOpenDependencies(run.state.brief, path)
        ? undefined
        : `${path} is protected: a change that touches it is thrown out.`
    },
    async review() {
      const { tree } = await freeze()
      const touched = await forbiddenEdits(run, { from: start.tree, to: tree })
      if (touched.length > 0) return `${TAMPERED}\n${bullets(touched.slice(0, 20).map(inEnglish))}`
      return papers.length === 0 && tree !== start.tree ? NO_PAPER : installs.objection(tree)
    },
    async salvage() {
      const paper = papers.at(-1)
      return paper && (await freeze()).tree !== start.tree ? { summary: paper.method, lesson: '' } : undefined
    },
    async conclude(sheet) {
      const { tree, frozen, discarded } = await freeze()
      const scripts = await collectScripts(run, frozen, discarded)
      return {
        sheet: sheet as Sheet,
        papers,
        start,
        tree: papers.length > 0 ? await installs.withLocks(tree) : start.tree,
        scripts,
        peeked,
      }
    },
  }
}

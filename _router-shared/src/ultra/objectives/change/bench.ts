// One researcher's worktree, and the rules that hold in it.
import { isAbsolute, relative } from 'node:path'
import { parser } from '../../../schema.ts'
import { bullets } from '../../../text.ts'
import { protection } from '../../integrity/file-policy.ts'
import { heldOutIn } from '../../integrity/held-out.ts'
import { forbiddenEdits } from '../../integrity/test-settings.ts'
import type { Run } from '../../run.ts'
import type { Workplace } from '../../workers/spec.ts'
import { worktreeFor } from '../../workers/task.ts'
import type { Tree } from '../../workspace/workspace.ts'
import { objectiveOf } from './candidates.ts'
import { type Paper, PaperSchema, type Sheet, type Work } from './claim-sheet.ts'
import { allowedEdits } from './edits.ts'

const PAPER_TOOL =
  'Hand in your method paper. This unlocks editing and the shell. Call it again if your method changes.'
const LOCKED = 'Call submit_paper first. It unlocks editing and the shell.'
const UNLOCKED = 'Recorded. Editing and the shell are unlocked.'
const HELD_OUT = 'That path is held out for verification. Reaching for it disqualifies your change.'
const TAMPERED = 'Your diff touches what is protected, and would be thrown out:'

const parsePaper = parser(PaperSchema)

export async function bench(run: Run, slot: string, start: Tree): Promise<Workplace<Sheet, Work>> {
  const objective = objectiveOf(run.state)
  const isProtected = protection(objective)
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
      const { file_path: file } = call.args as { file_path?: unknown }
      if (call.capability !== 'write' || typeof file !== 'string') return undefined
      const path = (isAbsolute(file) ? relative(worktree.dir, file) : file).replaceAll('\\', '/').replace(/^\.\//, '')
      return isProtected(path, !existing.has(path))
        ? `${path} is protected: a change that touches it is thrown out.`
        : undefined
    },
    async review() {
      const touched = await forbiddenEdits(run.workspace, objective, { from: start, to: await freeze() })
      return touched.length > 0 ? `${TAMPERED}\n${bullets(touched.slice(0, 20))}` : undefined
    },
    conclude: async sheet => ({ sheet, papers, tree: await freeze(), peeked }),
  }
}

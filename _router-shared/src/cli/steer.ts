// router-trio steer: gives the user's words to a run's workers.
import { steerRun } from '../app/control.ts'
import { namesRun } from '../ultra/ledger/runs.ts'
import { defineCommand } from './command.ts'
import { UsageError } from './exit.ts'
import { DIR, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN] TEXT',
  details:
    'The default is the run that is going, in any terminal or DSH session, or else the newest paused one, which keeps the text.',
  options: { dir: DIR },
  async run({ options, operands, print }) {
    const root = workspaceOf(options.dir)
    const [first = '', ...rest] = operands
    const named = namesRun(root, first) ? first : undefined
    const text = (named ? rest : operands).join(' ').trim()
    if (!text) throw new UsageError('give the text')
    const { view, reply } = await steerRun(root, 'cli', text, named)
    print({ id: view.state.id, reply }, reply)
  },
})

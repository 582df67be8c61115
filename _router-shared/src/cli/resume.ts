// router-trio resume: goes on with a run from its log.
import { userPools } from '../config/pools.ts'
import { defineCommand } from './command.ts'
import { conclude } from './conclude.ts'
import { ALLOW, allowedBy, driveHost } from './headless.ts'
import { DIR, runOf, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN]',
  details:
    'The default is the newest run that is unfinished, or that was ended by a cap which you have since raised in pools.json.\nIf the lead had lowered that cap for the run, a resume lifts it. The lead\'s other limits still hold.\nExit codes are those of "run".',
  options: { dir: DIR, ...ALLOW },
  async run({ options, operands, print }) {
    const root = workspaceOf(options.dir)
    const id = runOf(root, operands, 'resume', userPools().caps)
    return conclude(root, await driveHost(root, { verb: 'resume', id, ...allowedBy(options) }), print)
  },
})

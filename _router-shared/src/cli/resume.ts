// router-trio resume: goes on with a run from its log.
import { answerByOptions } from '../app/answer.ts'
import { RESUME_OPTIONS } from '../config/run-options.ts'
import { defineCommand } from './command.ts'
import { conclude } from './conclude.ts'
import { ALLOW, allowedBy, driveHost, ROLES_OPTION } from './headless.ts'
import { capsOf, DIR, runOf, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN]',
  details:
    'The default is the newest run that is unfinished, or that was ended by a cap which you raise here or have raised in pools.json.\nIf the lead had lowered that cap for the run, a resume lifts it. Other limits, and those set by an option, still hold.\nExit codes are those of "run".',
  options: { ...RESUME_OPTIONS, roles: ROLES_OPTION, dir: DIR, ...ALLOW },
  async run({ options, operands, print }) {
    const root = workspaceOf(options.dir)
    const caps = capsOf(options)
    const id = runOf(root, operands, 'resume', caps)
    await answerByOptions(root, id, options)
    return conclude(root, await driveHost(root, { verb: 'resume', id, caps, ...allowedBy(options) }), print)
  },
})

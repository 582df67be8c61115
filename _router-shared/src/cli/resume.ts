// router-trio resume: goes on with a run from its log.
import { chooseRun } from '../ultra/stored.ts'
import { defineCommand } from './command.ts'
import { ALLOW_CLUSTER, conclude, driveHost } from './headless.ts'
import { DIR, runOperand, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN]',
  details:
    'The default is the newest unfinished run. One that a cap ended goes on once that cap is raised in pools.json.\nExit codes are those of "run".',
  options: { dir: DIR, 'allow-cluster': ALLOW_CLUSTER },
  async run({ options, operands, print }) {
    const root = workspaceOf(options.dir)
    const id = chooseRun(root, 'resume', runOperand(operands))
    return conclude(
      root,
      await driveHost(root, { verb: 'resume', id, allowCluster: options['allow-cluster'] ?? false }),
      print,
    )
  },
})

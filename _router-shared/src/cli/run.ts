// router-trio run: one task, from the lead's first request to the end of its run.
import { isPresetId, PRESET_IDS } from '../routing/tiers.ts'
import { defineCommand } from './command.ts'
import { conclude } from './conclude.ts'
import { UsageError } from './exit.ts'
import { ALLOW, allowedBy, driveHost } from './headless.ts'
import { DIR, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: 'TASK',
  details: `Progress goes to standard error, the result to standard output. A task too small for a run is done by the lead.
Exit codes: 0 done, 1 failed, 3 nothing fit to apply, 4 paused and resumable, 130 interrupted and resumable.`,
  options: {
    preset: { type: 'string', value: 'ID', help: `${PRESET_IDS.join(', ')} (default: router-ultra)` },
    dir: DIR,
    ...ALLOW,
  },
  async run({ options, operands, print }) {
    const { preset = 'router-ultra' } = options
    const task = operands.join(' ').trim()
    if (!task) throw new UsageError('give a task')
    if (!isPresetId(preset)) throw new UsageError(`--preset must be one of ${PRESET_IDS.join(', ')}`)
    const root = workspaceOf(options.dir)
    return conclude(root, await driveHost(root, { verb: 'run', task, preset, ...allowedBy(options) }), print)
  },
})

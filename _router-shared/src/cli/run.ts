// router-trio run: one task, from the lead's first request or from a brief file, to the end of its run.
import { readBriefFile } from '../config/brief-file.ts'
import { RUN_OPTIONS } from '../config/run-options.ts'
import { isPresetId, PRESET_IDS } from '../routing/tiers.ts'
import { defineCommand } from './command.ts'
import { conclude } from './conclude.ts'
import { UsageError } from './exit.ts'
import { ALLOW, allowedBy, driveHost, ROLES_OPTION } from './headless.ts'
import { capsOf, DIR, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: 'TASK',
  details: `Progress goes to standard error, the result to standard output. A task too small for a run is done by the lead.
Exit codes: 0 done, 1 failed, 3 nothing fit to apply, 4 paused and resumable, 130 interrupted and resumable.`,
  options: {
    ...RUN_OPTIONS,
    preset: { type: 'string', value: 'ID', help: `${PRESET_IDS.join(', ')} (default: router-ultra)` },
    roles: ROLES_OPTION,
    dir: DIR,
    ...ALLOW,
  },
  async run({ options: typed, operands, print }) {
    const { preset = 'router-ultra', brief, review } = typed
    const task = operands.join(' ').trim()
    const options = { caps: capsOf(typed), review }
    if (!task && brief === undefined) throw new UsageError('give a task, or --brief FILE')
    if (task && brief !== undefined) throw new UsageError('give a task or --brief FILE, not both')
    if (!isPresetId(preset)) throw new UsageError(`--preset must be one of ${PRESET_IDS.join(', ')}`)
    if (preset !== 'router-ultra' && (!task || review || typed.roles || Object.keys(options.caps).length > 0))
      throw new UsageError(`${preset} starts no run, so it takes no --brief, --review, --roles or cap`)
    const root = workspaceOf(typed.dir)
    // The file is read here too, so that a fault in it is told before DSH starts.
    const request =
      brief === undefined
        ? { verb: 'run' as const, task, preset }
        : { verb: 'brief' as const, file: (await readBriefFile(brief)).path }
    return conclude(root, await driveHost(root, { ...request, options, ...allowedBy(typed) }), print)
  },
})

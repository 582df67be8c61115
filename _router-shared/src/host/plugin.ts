// The engine as a DSH plugin. All three presets mount it.
import { isPresetId, PRESET_IDS } from '../routing/tiers.ts'
import type { Context } from './dsh/context.ts'
import { includeStandard } from './dsh/standard.ts'
import { mountRouter } from './router.ts'
import { mountUltraCommands } from './ultra/commands.ts'
import { createWarnings } from './warnings.ts'

export interface Config {
  preset: string
  /** Mount the host's `standard` composition too. Leave it out where those rows stand beside this one. */
  includeStandard?: boolean
}

export const name = 'router-trio'
export const inject = ['tools', 'commands', 'systemPrompt']

export async function apply(ctx: Context, config: Config): Promise<void> {
  const { preset } = config
  if (!isPresetId(preset)) throw new Error(`Router Trio: "preset" must be one of ${PRESET_IDS.join(', ')}`)
  if (config.includeStandard) await includeStandard(ctx)
  const warnings = createWarnings(ctx)
  mountRouter(ctx, preset, warnings)
  mountUltraCommands(ctx, preset)
  if (preset !== 'router-ultra') return
  try {
    const { mountUltra } = await import('./ultra/mount.ts')
    mountUltra(ctx)
  } catch (error) {
    warnings.add(`the ultra tools did not load, so no run can start. ${error}`)
  }
}

// Declares the three presets to a DSH that has a preset registry and ignores their folders (0.1.7 and later).
import { readFileSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { parse } from 'yaml'
import { packagePath } from '../package-path.ts'
import { PRESET_IDS, type PresetId } from '../routing/tiers.ts'
import { type Context, missingFeature, service } from './dsh/context.ts'

interface Definition {
  id: string
  name?: string
  description?: string
  order?: number
  plugins: object[]
}

interface Registry {
  register?(definition: Definition): Promise<() => Promise<void>>
}

interface RegistryLoader {
  entries(): Iterable<{ options: { config?: Partial<Definition> } }>
}

interface RowContext extends Context {
  inject(services: string[], plugin: (ctx: Context) => Promise<void>): unknown
}

export const name = 'router-trio-presets'

/** The rows of the host's `standard` as its profile declares them, the user's changes included. */
function standardRows(ctx: Context): object[] {
  for (const { options } of service<RegistryLoader>(ctx, 'loader', 'entries').entries()) {
    if (options.config?.id === 'standard' && Array.isArray(options.config.plugins)) return options.config.plugins
  }
  throw missingFeature('"standard" preset')
}

function definition(id: PresetId, standard: object[]): Definition {
  const engine = pathToFileURL(packagePath('_router-shared', 'entry.mjs')).href
  return {
    ...parse(readFileSync(packagePath(id, 'preset.yml'), 'utf8')),
    id,
    // The loader writes into the rows that it mounts, so each preset gets its own.
    plugins: [...structuredClone(standard), { id: 'router-trio', name: engine, config: { preset: id } }],
  }
}

async function registerPresets(ctx: Context): Promise<void> {
  const registry = service<Registry>(ctx, 'agentPresets')
  const { register } = registry
  if (!register) {
    ctx.logger(name).warn('This DSH reads presets from folders. Run "router-trio install" to put them there.')
    return
  }
  const standard = standardRows(ctx)
  // All at once: the registry lists a preset from the moment of the call, and the host does not wait for this plugin.
  const disposers = await Promise.all(PRESET_IDS.map(id => register.call(registry, definition(id, standard))))
  for (const unregister of disposers) ctx.effect(() => unregister)
}

export function apply(ctx: RowContext): void {
  // Not a requirement of the row itself, which would keep a profile that has no presets from starting.
  ctx.inject(['loader', 'agentPresets'], registerPresets)
}

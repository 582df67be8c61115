// Turns the pinned DSH's preset service into the registry of 0.1.7 and later, as far as Router Trio relies on it.
// It follows packages/preset/agent-preset-registry/src/index.ts of 0.2.2-rc.5 (levanza1358/noharness at 32cbfb26).
// A definition is handed to the pinned service as a folder, so its rows mount on the real loader.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { AgentPresets } from '@deepseek-ai/dsh-agent-presets'

const root = fileURLToPath(new URL('./registered', import.meta.url))

export default class Registry extends AgentPresets {
  static Config = undefined

  constructor(ctx, config) {
    rmSync(root, { recursive: true, force: true })
    const roots = [{ path: root, trust: 'system' }]
    super(ctx, { default: config.selectedDefault ?? config.default, roots, includeUserRoot: false })
    this.failures = new Map()
  }

  async register({ id, plugins, ...display }) {
    if (!id.trim()) throw new Error('Preset id must not be empty')
    if (this.failures.has(id)) throw new Error(`Duplicate agent preset: ${id}`)
    mkdirSync(join(root, id), { recursive: true })
    writeFileSync(join(root, id, 'agent.cordis.yml'), JSON.stringify(plugins))
    writeFileSync(join(root, id, 'preset.yml'), JSON.stringify(display))
    // A definition is mounted at once, and a failure shows in the list instead of being thrown.
    this.failures.set(
      id,
      this.standingKeyFor(id).then(
        () => undefined,
        error => error.message,
      ),
    )
    await this.failures.get(id)
    return async () => {
      this.failures.delete(id)
      rmSync(join(root, id), { recursive: true })
    }
  }

  async resolve(id = this.defaultId) {
    const found = (await super.list()).find(preset => preset.id === id)
    if (!found) throw new Error(`Unknown agent preset: ${id}`)
    return found
  }

  async list() {
    const withFailure = async preset => ({ ...preset, broken: await this.failures.get(preset.id) })
    return Promise.all((await super.list()).map(withFailure))
  }
}

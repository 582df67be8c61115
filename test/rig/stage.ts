// One call that sets the scene for an end-to-end test: a home with the presets, a workspace, a scripted model, a host.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { constitutionFile, poolsFile, presetsDir } from '../../_router-shared/src/home.ts'
import { PRESET_IDS } from '../../_router-shared/src/routing/tiers.ts'
import { type Host, startHost } from './host.ts'
import { type MockModel, type Respond, startMockModel } from './mock-model.ts'
import { scratch } from './scratch.ts'

const project = (...path: string[]): string => join(fileURLToPath(new URL('../..', import.meta.url)), ...path)

export interface StageOptions {
  respond?: Respond
  /** Install the constitution and AGENTS.md too. */
  persona?: boolean
  /** The content of pools.json, or a function of the scripted model's URL that gives it. */
  pools?: object | ((modelUrl: string) => object)
  env?: Record<string, string>
  /** Default: new scratch folders. */
  home?: string
  workspace?: string
  /** Runs after the copying, before the host starts. */
  prepare?(paths: { home: string; workspace: string }): void | Promise<void>
}

export interface Stage {
  home: string
  workspace: string
  model: MockModel
  /** The running host; a restart replaces it. */
  host: Host
  restart(): Promise<Host>
  stop(): Promise<void>
}

/** What `cp -R` of the four folders does, less the sources. The bundle must have been built. */
export function copyPresets(home: string): void {
  for (const folder of ['_router-shared', ...PRESET_IDS]) {
    cpSync(project(folder), join(presetsDir(home), folder), {
      recursive: true,
      filter: from => basename(from) !== 'src',
    })
  }
}

function copyPersona(home: string): void {
  mkdirSync(dirname(constitutionFile(home)), { recursive: true })
  cpSync(project('persona', 'constitution.md'), constitutionFile(home))
  cpSync(project('persona', 'AGENTS.md'), join(home, 'AGENTS.md'))
}

export async function startStage(options: StageOptions = {}): Promise<Stage> {
  const { home = scratch('home'), workspace = scratch('workspace'), pools, env } = options
  copyPresets(home)
  if (options.persona) copyPersona(home)
  await options.prepare?.({ home, workspace })
  const model = await startMockModel(options.respond)
  if (pools) writeFileSync(poolsFile(home), JSON.stringify(typeof pools === 'function' ? pools(model.url) : pools))
  const boot = (): Promise<Host> => startHost({ home, cwd: workspace, modelUrl: model.url, env })
  const stage: Stage = {
    home,
    workspace,
    model,
    host: await boot().catch(async error => {
      await model.stop()
      throw error
    }),
    async restart() {
      await stage.host.stop()
      stage.host = await boot()
      return stage.host
    },
    async stop() {
      await stage.host.stop()
      await model.stop()
    },
  }
  return stage
}

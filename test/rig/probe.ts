// A real host with the probe plugin as a preset of its own.
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { presetsDir } from '../../_router-shared/src/home.ts'
import { type StageOptions, startStage } from './stage.ts'

export const LANE_KEY = 'lane-key-0123456789'

async function installProbe(home: string): Promise<void> {
  const preset = join(presetsDir(home), 'probe')
  mkdirSync(preset, { recursive: true })
  writeFileSync(join(preset, 'preset.yml'), 'name: Probe\n')
  writeFileSync(join(preset, 'agent.cordis.yml'), '- id: probe\n  name: ./probe.mjs\n')
  await build({
    entryPoints: [fileURLToPath(new URL('./probe-plugin.ts', import.meta.url))],
    outfile: join(preset, 'probe.mjs'),
    bundle: true,
    format: 'esm',
    platform: 'node',
    loader: { '.md': 'text', '.sh': 'text' },
  })
}

export async function startProbe(options: StageOptions = {}) {
  const stage = await startStage({
    ...options,
    env: { LLM_AUTH: LANE_KEY, ...options.env },
    async prepare(paths) {
      await installProbe(paths.home)
      await options.prepare?.(paths)
    },
  })

  /** A new session, and a folder in its workspace that stands for a worktree. */
  async function open() {
    const session = await stage.host.newSession({ preset: 'probe' })
    async function probe(name: string, input: object = {}) {
      const { kind, text } = await session.command(`/probe ${name} ${JSON.stringify(input)}`)
      if (kind === 'error') throw new Error(text)
      return JSON.parse(text)
    }
    return { session, probe, dir: mkdtempSync(join(stage.workspace, '树 tree-')) }
  }
  return Object.assign(stage, { open })
}

// npm start [-- ARGS]: installs the presets and runs `dsh web ARGS`, on the user's DSH if it mounts them.
import { once } from 'node:events'
import { type Dsh, launchDsh, userDsh } from '../_router-shared/src/cli/dsh.ts'
import { EXIT } from '../_router-shared/src/cli/exit.ts'
import { hasRegistry, inScratchDir, tryMounting } from '../_router-shared/src/cli/host-check.ts'
import { ENGINE, ownerOf } from '../_router-shared/src/cli/install/folders.ts'
import { install } from '../_router-shared/src/cli/install/install.ts'
import { agentsFile, hasRules } from '../_router-shared/src/cli/install/persona.ts'
import { readTextFile } from '../_router-shared/src/cli/install/text-file.ts'
import { pinnedHome } from '../_router-shared/src/cli/pinned-home.ts'
import { dshHome } from '../_router-shared/src/home.ts'
import { PRESET_IDS } from '../_router-shared/src/routing/tiers.ts'
import { bundle } from './bundle.ts'
import { whenNpmIsGone } from './npm-watch.ts'
import { installPinnedHost } from './pinned-host.ts'

interface Choice {
  dsh: Dsh
  home: string
  notes: string[]
}

const isNew = (home: string): boolean => ownerOf(home, ENGINE) !== 'us'

/** Someone who installed with --no-persona keeps that choice. */
const wantsPersona = (home: string): boolean => isNew(home) || hasRules(readTextFile(agentsFile(home)))

async function useOwn(dsh: Dsh): Promise<Choice> {
  console.error(`Trying the presets on ${dsh.path}…`)
  const registry = await hasRegistry(dsh)
  // In an empty home first, so that the user's is left alone if they do not mount.
  const { presets } = await inScratchDir(trial => {
    install(trial, { registry, persona: false })
    return tryMounting(dsh, trial)
  })
  const broken = PRESET_IDS.find(id => !presets[id] || presets[id].problem)
  if (broken) throw new Error(presets[broken]?.problem ?? `it does not list ${broken}`)
  const home = dshHome()
  return { dsh, home, notes: install(home, { registry, persona: wantsPersona(home) }) }
}

function usePinned(home: string): Choice {
  const dsh = installPinnedHost()
  const defaultPreset = isNew(home) ? 'router-standard' : undefined
  return { dsh, home, notes: install(home, { registry: false, persona: wantsPersona(home), defaultPreset }) }
}

async function choose(): Promise<Choice> {
  const own = userDsh()
  if (!own) return usePinned(process.env.DSH_HOME?.trim() ? dshHome() : pinnedHome())
  try {
    return await useOwn(own)
  } catch (error) {
    console.error(`Not using your dsh: ${(error as Error).message}`)
    return usePinned(pinnedHome())
  }
}

async function start(): Promise<number> {
  whenNpmIsGone(() => process.kill(process.pid, 'SIGTERM'))
  console.error('Building…')
  await bundle()
  const { dsh, home, notes } = await choose()
  console.error(`${notes.join('\n')}

Starting ${dsh.source === 'pinned' ? 'the pinned DSH' : 'your dsh'} (${dsh.path})
with DSH_HOME=${home}
Give it a key under Settings → Models, or set DEEPSEEK_API_KEY. Pick a Router preset in a new session. Ctrl-C stops it.
`)
  const env = { ...process.env, DSH_HOME: home }
  const host = launchDsh(dsh, ['web', ...process.argv.slice(2)], {
    cwd: process.env.INIT_CWD,
    env,
    stdio: ['inherit', 'inherit', 'pipe'],
  })
  let isPortBusy = false
  host.stderr?.on('data', text => {
    isPortBusy ||= text.includes('EADDRINUSE')
    process.stderr.write(text)
  })
  process.on('SIGTERM', () => host.kill('SIGTERM'))
  // A terminal sends Ctrl-C to the host too, and a second signal would cut its shutdown short.
  process.on('SIGINT', () => process.stdin.isTTY || host.kill('SIGINT'))
  const [code] = await once(host, 'close')
  if (code && isPortBusy) throw new Error('the port is in use. Pass another, as in: npm start -- --port 4000')
  return code ?? EXIT.interrupted
}

process.exitCode = await start().catch((error: Error) => {
  console.error(`npm start: ${error.message}`)
  return EXIT.failed
})

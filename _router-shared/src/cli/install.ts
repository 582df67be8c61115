// router-trio install
import { dshHome } from '../home.ts'
import { isPresetId, PRESET_IDS } from '../routing/tiers.ts'
import { defineCommand } from './command.ts'
import { userDsh } from './dsh.ts'
import { UsageError } from './exit.ts'
import { hasRegistry } from './host-check.ts'
import { install } from './install/install.ts'
import { followsNpmStart, pinnedHome } from './pinned-home.ts'

/** The pinned host needs no asking: it reads folders. */
async function askHost(): Promise<{ registry: boolean; doubt?: string }> {
  const dsh = userDsh()
  try {
    if (dsh) return { registry: await hasRegistry(dsh) }
    return { registry: false, doubt: 'There is no dsh on PATH to ask.' }
  } catch (error) {
    return { registry: false, doubt: (error as Error).message }
  }
}

export default defineCommand({
  details: 'Repeat it to upgrade. It keeps your pools.json, your edits to the persona files and your other settings.',
  options: {
    default: { type: 'string', value: 'ID', help: `the preset for new sessions: ${PRESET_IDS.join(', ')}` },
    'no-persona': { type: 'boolean', help: 'leave out the constitution and the rules in AGENTS.md' },
    force: { type: 'boolean', help: "replace someone else's presets of the same names, keeping a backup" },
    register: { type: 'boolean', help: 'install for DSH 0.1.7 or later without asking dsh, as for DSH Desktop' },
  },
  async run({ options, print }) {
    const defaultPreset = options.default
    if (defaultPreset !== undefined && !isPresetId(defaultPreset)) {
      throw new UsageError(`--default takes one of ${PRESET_IDS.join(', ')}, not "${defaultPreset}"`)
    }
    const home = dshHome()
    const { registry, doubt } = options.register ? { registry: true, doubt: undefined } : await askHost()
    const movesHome = followsNpmStart()
    const notes = install(home, { registry, persona: !options['no-persona'], force: options.force, defaultPreset })
    if (movesHome) {
      notes.push(
        `Commands now use ${home}, not ${pinnedHome()}. A key or pools.json that you entered there stays behind: enter it again, or set DSH_HOME to that folder.`,
      )
    }
    if (doubt) notes.push(doubt, 'If your DSH is 0.1.7 or later, run this again with --register.')
    notes.push('Restart DSH if it is running. "router-trio doctor" checks that the presets mount.')
    print({ home, presets: PRESET_IDS, registered: registry, notes }, notes.join('\n'))
  },
})

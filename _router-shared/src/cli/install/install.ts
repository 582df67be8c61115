// Installs or upgrades Router Trio in a DSH home.
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { presetsDir } from '../../home.ts'
import { isPresetId, PRESET_IDS, type PresetId } from '../../routing/tiers.ts'
import { ENGINE, planFolders } from './folders.ts'
import { planPersona } from './persona.ts'
import { type InstallPlan, newPlan, planAddition } from './plan.ts'
import { writeReceipt } from './receipt.ts'
import { openSetting, readSetting, revertSetting, type SettingName, setSetting } from './settings.ts'

export interface InstallOptions {
  /** The host takes presets from a registry and ignores the folders. */
  registry: boolean
  persona: boolean
  /** Replace other people's presets of the same names. */
  force?: boolean
  defaultPreset?: PresetId
}

function planSetting(plan: InstallPlan, name: SettingName, value: string): void {
  const file = openSetting(plan.home, name)
  const current = readSetting(name, file.text)
  if (current === value) return
  // Our earlier edit is taken back first, so that the record keeps what the user had before any of ours.
  const earlier = plan.receipt.edits[name]
  const ours = earlier && current !== undefined && (name === 'registration' || isPresetId(current))
  try {
    const { text, edit } = setSetting(name, ours ? revertSetting(name, file.text, earlier) : file.text, value)
    plan.receipt.edits[name] = edit
    planAddition(plan, file, text)
  } catch (error) {
    throw new Error(`${file.path}: ${(error as Error).message}`)
  }
}

/** Returns what to tell the user. */
export function install(home: string, { registry, persona, force = false, defaultPreset }: InstallOptions): string[] {
  const plan = newPlan(home)
  plan.notes.push(`Installed ${PRESET_IDS.join(', ')} in ${presetsDir(home)}.`)
  planFolders(plan, force)
  if (persona) planPersona(plan)
  if (registry) {
    planSetting(plan, 'registration', pathToFileURL(join(presetsDir(home), ENGINE, 'dist', 'register.mjs')).href)
    plan.notes.push(`Registered them through ${join(home, 'cordis.patch.yml')}, as this DSH ignores preset folders.`)
  }
  const defaultSetting = registry ? 'selectedDefault' : 'default'
  if (defaultPreset) {
    planSetting(plan, defaultSetting, defaultPreset)
    plan.notes.push(`New sessions use ${defaultPreset}.`)
  } else openSetting(home, defaultSetting)

  // The record comes first: whenever the rest is interrupted, it already covers what was done.
  writeReceipt(home, plan.receipt)
  for (const step of plan.steps) step()
  return plan.notes
}

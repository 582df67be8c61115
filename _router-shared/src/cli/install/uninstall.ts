// Takes Router Trio out of a DSH home: what install added, or a copy made by hand.
import { existsSync, rmSync } from 'node:fs'
import { dirname } from 'node:path'
import { presetsDir } from '../../home.ts'
import { isPresetId, PRESET_IDS } from '../../routing/tiers.ts'
import { ownerOf, planFolderRemoval } from './folders.ts'
import { planPersonaRemoval } from './persona.ts'
import { type InstallPlan, newPlan, planRemoval, removeIfEmpty } from './plan.ts'
import { backupsDir, receiptFile } from './receipt.ts'
import { openSetting, readSetting, revertSetting } from './settings.ts'

function planDefault(plan: InstallPlan, name: 'default' | 'selectedDefault', gone: string[]): void {
  const file = openSetting(plan.home, name)
  const current = readSetting(name, file.text)
  if (current === undefined || !isPresetId(current)) return
  const edit = plan.receipt.edits[name]
  let text = edit ? revertSetting(name, file.text, edit) : file.text
  // However it came to be chosen, a default that does not exist blocks every new session.
  if (gone.includes(readSetting(name, text) ?? '')) text = revertSetting(name, text)
  if (text === file.text) return
  planRemoval(plan, file, text)
  plan.notes.push(`New sessions use ${readSetting(name, text) ?? "DSH's own default preset"} again.`)
}

function planRegistration(plan: InstallPlan): void {
  const file = openSetting(plan.home, 'registration')
  planRemoval(plan, file, revertSetting('registration', file.text, plan.receipt.edits.registration))
}

/** Returns what to tell the user. */
export function uninstall(home: string): string[] {
  const wasInstalled = existsSync(receiptFile(home)) || PRESET_IDS.some(id => ownerOf(home, id) === 'us')
  const plan = newPlan(home)
  const gone = planFolderRemoval(plan)
  // The folders go last, once nothing points at them.
  const folderSteps = plan.steps.splice(0)
  planDefault(plan, 'default', gone)
  planDefault(plan, 'selectedDefault', gone)
  planRegistration(plan)
  planPersonaRemoval(plan)

  for (const step of [...plan.steps, ...folderSteps]) step()
  rmSync(receiptFile(home), { force: true })
  for (const dir of [backupsDir(home), dirname(receiptFile(home)), presetsDir(home)]) removeIfEmpty(dir)
  if (!wasInstalled) return [`Router Trio is not installed in ${home}.`, ...plan.notes]
  return [
    `Removed Router Trio from ${home}. Restart DSH if it is running.`,
    ...plan.notes,
    'Sessions made with its presets cannot be continued until it is installed again.',
  ]
}

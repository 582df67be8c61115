// Puts the four folders into a home and takes them out, leaving the user's files and other people's presets alone.
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, realpathSync, renameSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { poolsFile, presetsDir } from '../../home.ts'
import { packagePath } from '../../package-path.ts'
import { PRESET_IDS } from '../../routing/tiers.ts'
import { freePath, type InstallPlan, removeIfEmpty } from './plan.ts'
import { backupsDir, fingerprint, isEdited } from './receipt.ts'
import { writeWhole } from './text-file.ts'

export const ENGINE = '_router-shared'
const FOLDERS = [ENGINE, ...PRESET_IDS]

const mentions = (file: string, words: string): boolean =>
  existsSync(file) && readFileSync(file, 'utf8').includes(words)

/** Told by content, so that a copy made with `cp -R` is ours too. A link is never ours: we would write through it. */
export function ownerOf(home: string, folder: string): 'nobody' | 'us' | 'someone else' {
  const dir = join(presetsDir(home), folder)
  const found = lstatSync(dir, { throwIfNoEntry: false })
  if (!found) return 'nobody'
  if (!found.isDirectory()) return 'someone else'
  if (folder === ENGINE) {
    if (mentions(join(dir, 'entry.mjs'), 'Router Trio')) return 'us'
    // Litter from a file manager, or the temporary file of an interrupted write, is nobody's work.
    return readdirSync(dir).every(name => /^(entry\.mjs)?\./.test(name)) ? 'nobody' : 'someone else'
  }
  const composition = join(dir, 'agent.cordis.yml')
  if (mentions(composition, `${ENGINE}/entry.mjs`)) return 'us'
  return existsSync(composition) ? 'someone else' : 'nobody'
}

function filesIn(dir: string): string[] {
  return readdirSync(packagePath(dir), { withFileTypes: true })
    .filter(entry => entry.isFile() && !entry.name.startsWith('.'))
    .map(entry => join(dir, entry.name))
}

/** A checkout may hold its developer's own pools.json, which is no part of a release. */
const presetFiles = (id: string): string[] => filesIn(id).filter(file => file !== join(id, 'pools.json'))

/** In the order to write them: entry.mjs marks the folder as ours, and the chunks precede the files that load them. */
export const engineFiles = (): string[] =>
  [ENGINE, join(ENGINE, 'dist', 'chunks'), join(ENGINE, 'dist')].flatMap(filesIn)

export function isCurrent(home: string, file: string): boolean {
  const installed = join(presetsDir(home), file)
  return existsSync(installed) && readFileSync(installed).equals(readFileSync(packagePath(file)))
}

function refuseOwnCopy(home: string): void {
  if (existsSync(presetsDir(home)) && realpathSync(presetsDir(home)) === realpathSync(packagePath())) {
    throw new Error(`this command is running from ${presetsDir(home)} itself. Run it from a copy kept elsewhere`)
  }
}

function move(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true })
  renameSync(from, to)
}

/** Moves a preset's file out of the way if the user has edited it. */
function planKeepingEdits(plan: InstallPlan, file: string): void {
  plan.receipt.shipped.push(fingerprint(readFileSync(packagePath(file), 'utf8')))
  const installed = join(presetsDir(plan.home), file)
  if (!existsSync(installed) || !isEdited(plan.receipt, readFileSync(installed, 'utf8'))) return
  const kept = freePath(join(backupsDir(plan.home), 'edited', file))
  plan.steps.push(() => move(installed, kept))
  plan.notes.push(`${installed} differed from what was installed, so it is kept as ${kept}.`)
}

export function planFolders(plan: InstallPlan, force: boolean): void {
  const { home } = plan
  refuseOwnCopy(home)
  const taken = FOLDERS.filter(folder => ownerOf(home, folder) === 'someone else')
  if (taken.length > 0 && !force) {
    throw new Error(
      `${presetsDir(home)} already has ${taken.join(' and ')}, not from Router Trio. Nothing was changed. ` +
        'Add --force to replace what is there; a backup is kept, and uninstall restores it',
    )
  }
  for (const folder of taken) {
    const backup = join(backupsDir(home), folder)
    plan.steps.push(() => {
      if (existsSync(backup)) move(backup, freePath(backup))
      move(join(presetsDir(home), folder), backup)
    })
    plan.notes.push(`Moved the other ${folder} to ${backup}; uninstall puts it back.`)
  }
  for (const id of PRESET_IDS) {
    for (const file of presetFiles(id)) {
      if (taken.includes(id)) plan.receipt.shipped.push(fingerprint(readFileSync(packagePath(file), 'utf8')))
      else planKeepingEdits(plan, file)
    }
  }
  // Chunks of earlier releases stay: a host that is running one may yet load them.
  for (const file of [...engineFiles(), ...PRESET_IDS.flatMap(presetFiles)]) {
    plan.steps.push(() => {
      if (!isCurrent(home, file)) writeWhole(join(presetsDir(home), file), readFileSync(packagePath(file)))
    })
  }
}

/** Returns the presets that will be gone, with no other preset of that name in their place. */
export function planFolderRemoval(plan: InstallPlan): string[] {
  const { home } = plan
  refuseOwnCopy(home)
  const cleared = FOLDERS.filter(folder => ownerOf(home, folder) !== 'someone else').reverse()
  const hasBackup = (folder: string): boolean =>
    lstatSync(join(backupsDir(home), folder), { throwIfNoEntry: false }) !== undefined

  for (const folder of cleared) {
    const dir = join(presetsDir(home), folder)
    const files =
      folder === ENGINE ? [join(ENGINE, 'dist'), join(ENGINE, 'src'), ...filesIn(ENGINE)] : presetFiles(folder)
    if (folder !== ENGINE) for (const file of files) planKeepingEdits(plan, file)
    plan.steps.push(() => {
      for (const name of existsSync(dir) ? readdirSync(dir) : []) {
        // An interrupted write leaves its file with a number after the name.
        if (files.includes(join(folder, name.replace(/\.\d{6,10}$/, '')))) rmSync(join(dir, name), { recursive: true })
      }
      removeIfEmpty(dir)
      if (hasBackup(folder)) restore(plan, folder)
      else if (existsSync(dir)) plan.notes.push(leftBehind(home, dir))
    })
  }
  return cleared.filter(folder => folder !== ENGINE && !hasBackup(folder))
}

function leftBehind(home: string, dir: string): string {
  const what = dirname(poolsFile(home)) === dir && existsSync(poolsFile(home)) ? 'your pools.json' : 'your own files'
  return `Kept ${what} in ${dir}. DSH lists that folder as a broken preset until you delete it or install again.`
}

function restore(plan: InstallPlan, folder: string): void {
  const dir = join(presetsDir(plan.home), folder)
  if (existsSync(dir)) {
    const kept = freePath(join(backupsDir(plan.home), 'edited', folder))
    move(dir, kept)
    plan.notes.push(`Moved your own files from ${dir} to ${kept}.`)
  }
  move(join(backupsDir(plan.home), folder), dir)
  plan.notes.push(`Put back the ${folder} that was there before.`)
}

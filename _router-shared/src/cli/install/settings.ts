// The values that Router Trio sets in DSH's own YAML files, and how each is taken back.
import { join } from 'node:path'
import { type Static, Type } from '@sinclair/typebox'
import { readTextFile, type TextFile } from './text-file.ts'
import {
  applySplice,
  meansTheSame,
  type Path,
  readYaml,
  spliceToSet,
  valueAt,
  withoutValue,
  withValue,
} from './yaml-edit.ts'

interface SettingPlace {
  path: Path
  /** What to write, and where, when that takes more than the value at `path`. */
  create?(value: string): [Path, unknown]
  /** What to remove with the value, when that is more than `path`. */
  owns?: Path
}

interface HostSetting {
  file: string
  /** Throws if the file has another shape than DSH expects. */
  locate(data: unknown): SettingPlace
}

function expectMap(value: unknown, what: string): void {
  if (value != null && (typeof value !== 'object' || Array.isArray(value))) throw new Error(`${what} must be a map`)
}

function patches(data: unknown): unknown[] {
  if (data != null && !Array.isArray(data)) throw new Error('the top level must be a list')
  return data ?? []
}

export const REGISTRY_ROW = 'agent-preset-registry'
const OUR_ROW = 'router-trio-presets'

const SETTINGS = {
  /** The default preset of a DSH that reads preset folders. */
  default: {
    file: 'settings.yaml',
    locate(data) {
      expectMap(data, 'the top level')
      expectMap(valueAt(data, ['agent-presets']), '"agent-presets"')
      return { path: ['agent-presets', 'default'] }
    },
  },
  /** The default preset of a DSH with a preset registry. */
  selectedDefault: {
    file: join('profiles', 'web', 'cordis.patch.yml'),
    locate(data) {
      const rows = patches(data)
      const found = rows.findLastIndex(row => valueAt(row, ['id']) === REGISTRY_ROW && valueAt(row, ['config']))
      if (found >= 0) return { path: [found, 'config', 'selectedDefault'] }
      // A patch replaces the row's whole config, in which `default` is required.
      const row = (selectedDefault: string) => ({ id: REGISTRY_ROW, config: { default: 'standard', selectedDefault } })
      return { path: [rows.length, 'config', 'selectedDefault'], create: id => [[rows.length], row(id)] }
    },
  },
  /** The URL of the plugin that registers the presets. The home's own patch reaches every profile, Desktop's too. */
  registration: {
    file: 'cordis.patch.yml',
    locate(data) {
      const rows = patches(data)
      for (const [index, patch] of rows.entries()) {
        const inserted = valueAt(patch, ['insert'])
        const found = Array.isArray(inserted) ? inserted.findIndex(row => valueAt(row, ['id']) === OUR_ROW) : -1
        if (found >= 0) return { path: [index, 'insert', found, 'name'], owns: [index, 'insert', found] }
      }
      const path = [rows.length, 'insert', 0, 'name']
      return { path, create: name => [[rows.length], { insert: [{ id: OUR_ROW, name }] }] }
    },
  },
} satisfies Record<string, HostSetting>

export type SettingName = keyof typeof SETTINGS

/** Enough to take an edit back. It holds no other part of the file, where there may be keys. */
export const Edit = Type.Object({
  previous: Type.Optional(Type.String()),
  removed: Type.String(),
  inserted: Type.String(),
})
export type Edit = Static<typeof Edit>

const locate = (name: SettingName, data: unknown): SettingPlace => SETTINGS[name].locate(data)

export function readSetting(name: SettingName, text: string): string | undefined {
  const data = readYaml(text)
  const value = valueAt(data, locate(name, data).path)
  return typeof value === 'string' ? value : undefined
}

/** The file that holds the setting, refused if DSH could not read it either. */
export function openSetting(home: string, name: SettingName): TextFile {
  const file = readTextFile(join(home, SETTINGS[name].file))
  try {
    readSetting(name, file.text)
  } catch (error) {
    throw new Error(`${file.path}: ${(error as Error).message}. Nothing was changed; fix the file and try again`)
  }
  return file
}

function assignment(name: SettingName, data: unknown, value: string): [Path, unknown] {
  const { path, create } = locate(name, data)
  return create?.(value) ?? [path, value]
}

export function setSetting(name: SettingName, text: string, value: string): { text: string; edit: Edit } {
  const splice = spliceToSet(text, ...assignment(name, readYaml(text), value))
  const edit = { previous: readSetting(name, text), removed: splice.removed, inserted: splice.inserted }
  return { text: applySplice(text, splice), edit }
}

/** Puts back the value from before `edit`, or removes the setting if there was none. */
export function revertSetting(name: SettingName, text: string, edit?: Edit): string {
  const current = readSetting(name, text)
  if (current === undefined) return text
  const exact = edit && unspliced(text, edit).find(earlier => leadsTo(name, earlier, edit.previous, text, current))
  if (exact !== undefined) return exact
  if (edit?.previous !== undefined) return setSetting(name, text, edit.previous).text
  const { path, owns } = locate(name, readYaml(text))
  return withoutValue(text, owns ?? path)
}

/** The text with the edit reversed, once for each place where it could have been made. */
function unspliced(text: string, { inserted, removed }: Edit): string[] {
  const texts: string[] = []
  for (let at = text.indexOf(inserted); at >= 0; at = text.indexOf(inserted, at + 1)) {
    texts.push(applySplice(text, { at, removed: inserted, inserted: removed }))
  }
  return texts
}

/** Whether `earlier` holds `previous` and otherwise means what `text` does, whatever the user has added since. */
function leadsTo(name: SettingName, earlier: string, previous: unknown, text: string, current: string): boolean {
  try {
    const data = readYaml(earlier)
    const redone = withValue(data, ...assignment(name, data, current))
    return readSetting(name, earlier) === previous && meansTheSame(text, redone)
  } catch {
    return false
  }
}

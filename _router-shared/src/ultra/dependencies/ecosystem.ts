// What the engine must know of a language's manifests, lock files and package managers.
import { posix } from 'node:path'
import type { Reason } from '../../messages/reason.ts'

/** One thing that a manifest asks for. A setting that says where packages come from is one too, from `elsewhere`. */
export interface Need {
  /** The list or table that holds it. */
  group: string
  name: string
  spec: string
  /** `path` is relative to the manifest. */
  from: 'registry' | 'elsewhere' | { path: string }
}

export interface Manifest {
  needs: Need[]
  /** All else in it that an install or a lock file depends on. */
  rest?: unknown
}

/** The manifests and lock files of one tree. */
export interface DependencyFiles {
  paths: string[]
  /** Whether the tree has this file, of whatever kind. */
  has(path: string): boolean
  /** Empty for a file that is not there. */
  text(path: string): Promise<string>
}

export interface ManifestChange {
  path: string
  before: Need[]
  after: Need[]
}

export interface InstallRequest {
  /** Where the manager runs, relative to `root`. */
  folder: string
  root: string
  changes: ManifestChange[]
  files: DependencyFiles
  /** The same as the user has them. */
  usersFiles: DependencyFiles
  /** Packages to move to the newest version that the manifest allows. */
  upgrade: string[]
}

export interface Recipe {
  program: string
  /** What the user runs to get the same packages. */
  forUser: string
  /** For bash. It brings the lock file in line with the manifests and installs, and runs no code of any package. */
  line: string
  /** In place of `line`, where the lock file is already made. */
  locked?: string
  lock?: string
  /** Other files that it keeps up, relative to the folder. */
  maintains?: RegExp
  /** It puts packages outside the project, as in the home folder. */
  installsOutside?: boolean
  /** For the commands that use the packages. */
  env?: Record<string, string>
}

/** Where a user's own settings for an ecosystem's managers are. */
export interface SettingsPlaces {
  /** Names of files in the project's folder, and in those above it. */
  inProject: string[]
  elsewhere(env: NodeJS.ProcessEnv): (string | undefined)[]
  variables: RegExp
  /** The public registries. Absent where no package can name a source of its own, so that no proxy is needed. */
  registries?: string[]
}

export interface Ecosystem {
  isManifest(path: string): boolean
  /** Throws if it cannot be parsed. */
  read(path: string, text: string): Manifest | Promise<Manifest>
  /** The manifest that the manager gets: the dependencies of `text`, and what could make it run code from `trusted`. */
  forInstall?(path: string, text: string, trusted: string): string
  /** A manifest without what `read` gives, or a promise of that. */
  withoutNeeds(path: string, text: string): unknown
  /** Source files that the manager reads, and does not run. */
  sources?: RegExp
  /** Its managers run the code of a package that is a folder, so they are shown none that a candidate wrote. */
  buildsFolders?: boolean
  /** By file name. Each gives the packages in a lock file, as a name, a space and a version. */
  locks: Record<string, (text: string) => string[]>
  /** The folder whose install takes in this manifest. */
  folderFor(path: string, files: DependencyFiles): Promise<string>
  settings: SettingsPlaces
  /** Or why this project's packages cannot be installed. */
  recipe(request: InstallRequest): Promise<Recipe | Reason>
}

/** Undefined if it cannot be parsed. */
export async function manifestAt(
  ecosystem: Ecosystem,
  files: DependencyFiles,
  path: string,
): Promise<Manifest | undefined> {
  const text = await files.text(path)
  try {
    return files.has(path) ? await ecosystem.read(path, text) : { needs: [] }
  } catch {
    return undefined
  }
}

export const fieldsIn = (value: unknown): [string, unknown][] =>
  value && typeof value === 'object' ? Object.entries(value) : []

export const valueAt = (value: unknown, key: string): unknown =>
  key.split('.').reduce((inner, name) => Object(inner)[name], value)

/** A copy of `document` with these dotted keys as they are in `source`. */
export function withKeysOf(document: unknown, source: unknown, keys: string[]): Record<string, unknown> {
  const copy = { ...Object(document) }
  for (const key of keys) {
    const [name = '', ...deeper] = key.split('.')
    const given = Object(source)[name]
    const value = deeper.length > 0 ? withKeysOf(copy[name], given, [deeper.join('.')]) : given
    if (value === undefined || (deeper.length > 0 && fieldsIn(value).length === 0)) delete copy[name]
    else copy[name] = value
  }
  return copy
}

/** Those of these settings that are made. */
export const settingsAsNeeds = (document: unknown, keys: string[]): Need[] =>
  keys.flatMap(name => {
    const value = valueAt(document, name)
    return value === undefined ? [] : { group: 'settings', name, spec: JSON.stringify(value), from: 'elsewhere' }
  })

/** Those of `needs` that `others` lack. */
export function beyond(needs: Need[], others: Need[]): Need[] {
  const known = new Set(others.map(need => JSON.stringify(need)))
  return needs.filter(need => !known.has(JSON.stringify(need)))
}

/** The folder of a path and each above it, nearest first. The top is ".". */
export function foldersUp(path: string): string[] {
  const folder = posix.dirname(path)
  return folder === '.' || folder === path ? [folder] : [folder, ...foldersUp(folder)]
}

/** The nearest folder that holds this file. */
export const nearestWith = (name: string, path: string, files: DependencyFiles): string | undefined =>
  foldersUp(path).find(folder => files.has(posix.join(folder, name)))

export const captures = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map(([, ...found]) => found.join(' ').trim().replace(/\s+/g, ' '))

/** One line for bash, which stops at the first step that fails. */
export const steps = (...lines: (string | false)[]): string => lines.filter(Boolean).join(' &&\n')

import { posix } from 'node:path'
import type { Ecosystem } from '../ecosystem.ts'
import { CARGO } from './cargo.ts'
import { GO } from './go.ts'
import { JAVASCRIPT } from './javascript.ts'
import { PYTHON } from './python.ts'

export const ECOSYSTEMS = [JAVASCRIPT, PYTHON, CARGO, GO]

export const ecosystemOf = (manifest: string): Ecosystem | undefined =>
  ECOSYSTEMS.find(each => each.isManifest(manifest))

const LOCKS = new Map(ECOSYSTEMS.flatMap(each => Object.entries(each.locks)))

export const isLockFile = (path: string): boolean => LOCKS.has(posix.basename(path))

export const isDependencyFile = (path: string): boolean => isLockFile(path) || ecosystemOf(path) !== undefined

/** Each once, as a name, a space and a version. Undefined if the file cannot be parsed. */
export function lockedPackages(path: string, text: string): string[] | undefined {
  try {
    return text ? [...new Set(LOCKS.get(posix.basename(path))?.(text))].sort() : []
  } catch {
    return undefined
  }
}

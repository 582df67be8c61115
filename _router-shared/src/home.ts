// Where DSH and Router Trio keep their files.
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'

export type Environment = Readonly<Record<string, string | undefined>>

export const expandTilde = (path: string): string => (/^~($|[\\/])/.test(path) ? join(homedir(), path.slice(2)) : path)

export function dshHome(env: Environment = process.env): string {
  const named = env.DSH_HOME
  // As in DSH: a blank value is unset, but spaces around a real one are part of it.
  if (!named?.trim()) return join(homedir(), '.dsh')
  return resolve(expandTilde(named))
}

export const presetsDir = (home: string): string => join(home, '.agent-presets')
export const poolsFile = (home: string): string => join(presetsDir(home), 'router-ultra', 'pools.json')
/** Where `install` puts the constitution. */
export const constitutionFile = (home: string): string => join(home, 'persona', 'constitution.md')

/** `install` never writes one straight into the home, so a file there is the user's own, and comes first. */
export function constitutionInUse(home: string): string {
  const copied = join(home, 'constitution.md')
  return existsSync(copied) ? copied : constitutionFile(home)
}

// Where DSH and Router Trio keep their files.
import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { parseEnv } from 'node:util'

export type Environment = Readonly<Record<string, string | undefined>>

export const expandTilde = (path: string): string => (/^~($|[\\/])/.test(path) ? join(homedir(), path.slice(2)) : path)

export function dshHome(env: Environment = process.env): string {
  const named = env.DSH_HOME
  // As in DSH: a blank value is unset, but spaces around a real one are part of it.
  if (!named?.trim()) return join(homedir(), '.dsh')
  return resolve(expandTilde(named))
}

/** DSH starts with the variables of its home's .env file under those that it inherits. */
export function hostEnvironment(): Environment {
  const file = join(dshHome(), '.env')
  return { ...(existsSync(file) && parseEnv(readFileSync(file, 'utf8'))), ...process.env }
}

export const presetsDir = (home: string): string => join(home, '.agent-presets')
export const poolsFile = (home: string): string => join(presetsDir(home), 'router-ultra', 'pools.json')
export const rolesDir = (home: string): string => join(presetsDir(home), 'router-ultra', 'roles')
/** Exists once the user has agreed to commands that are not sealed. */
export const unsealedMark = (home: string): string => join(home, '.router', 'unsealed-commands.agreed')
/** Apart from the DSH home, which an experiment leaves as it is. */
export const experimentsHome = (): string => join(homedir(), '.router-trio', 'experiments')
/** Where `install` puts the constitution. */
export const constitutionFile = (home: string): string => join(home, 'persona', 'constitution.md')

/** `install` never writes one straight into the home, so a file there is the user's own, and comes first. */
export function constitutionInUse(home: string): string {
  const copied = join(home, 'constitution.md')
  return existsSync(copied) ? copied : constitutionFile(home)
}

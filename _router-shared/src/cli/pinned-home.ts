// The home that "npm start" gives the pinned DSH. Releases of DSH store sessions differently, so it shares none.
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { dshHome, presetsDir } from '../home.ts'

export const pinnedHome = (): string => join(homedir(), '.dsh-router-trio')

const hasEngine = (home: string): boolean => existsSync(join(presetsDir(home), '_router-shared', 'entry.mjs'))

export const followsNpmStart = (): boolean =>
  !process.env.DSH_HOME?.trim() && !hasEngine(dshHome()) && hasEngine(pinnedHome())

/** Someone who has only ever used "npm start" keeps their key, lanes and presets there, so commands go there too. */
export function followNpmStart(): void {
  if (followsNpmStart()) process.env.DSH_HOME = pinnedHome()
}

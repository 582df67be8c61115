// A command's result file. The engine is outside the sandbox, so it follows no link out of the worktree.
import type { Stats } from 'node:fs'
import { lstat, readFile, realpath, rm } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import { isWithin } from '../../workspace/layout.ts'
import { MAX_OUTPUT_BYTES } from '../shell.ts'

/** Undefined unless something is there, in a folder that is really inside `dir`. */
async function locate(dir: string, file: string): Promise<{ path: string; stats: Stats } | undefined> {
  try {
    const path = join(await realpath(dirname(resolve(dir, file))), basename(file))
    return isWithin(await realpath(dir), path) ? { path, stats: await lstat(path) } : undefined
  } catch {
    return undefined
  }
}

export async function removeResult(dir: string, file: string): Promise<void> {
  const found = await locate(dir, file)
  if (found && !found.stats.isDirectory()) await rm(found.path)
}

export async function readResult(dir: string, file: string): Promise<string | undefined> {
  const found = await locate(dir, file)
  return found?.stats.isFile() && found.stats.size <= MAX_OUTPUT_BYTES ? readFile(found.path, 'utf8') : undefined
}

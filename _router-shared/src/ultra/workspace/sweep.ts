// Removes runs' worktrees and git directories. Their reports, and the user's files, lie elsewhere.
import { existsSync } from 'node:fs'
import { lstat, readdir, readFile, realpath, rmdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { erase } from './erase.ts'
import type { Project } from './layout.ts'
import { gitDir, isPlainName, worktreeHomes } from './layout.ts'
import { OWNER_FILE } from './placement.ts'

/** A cloned project could bring a link in place of one of the engine's folders, and nothing is removed through it. */
const isOwn = async (dir: string): Promise<boolean> => (await realpath(dir).catch(() => undefined)) === dir

/** Anyone can make a folder in /var/tmp, so the spare one is used only if it is this user's alone. */
export async function isPrivate(dir: string): Promise<boolean> {
  const stats = await lstat(dir).catch(() => undefined)
  return stats?.isDirectory() === true && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0
}

const homesElsewhere = async ({ outside, spare }: Project): Promise<string[]> =>
  (await isPrivate(dirname(spare))) ? [outside, spare] : [outside]

async function homesOf(project: Project): Promise<string[]> {
  const { inside } = worktreeHomes(project)
  return [...((await isOwn(inside)) ? [inside] : []), ...(await homesElsewhere(project))]
}

/** Removes one run's worktrees. */
export async function sweepRun(project: Project, runId: string): Promise<void> {
  const slots = join(gitDir(project.root, runId), 'slots')
  if (await isOwn(slots)) await erase(slots)
  for (const home of await homesOf(project)) {
    await erase(join(home, runId))
    // It stays if another run is using it.
    await rmdir(home).catch(() => {})
  }
}

/** Removes the worktrees of any project that is no longer where its run began. No run can come back to those. */
async function sweepOrphans(project: Project): Promise<void> {
  const inside = async (dir: string): Promise<string[]> => (await readdir(dir).catch(() => [])).filter(isPlainName)
  for (const parent of (await homesElsewhere(project)).map(dirname)) {
    for (const home of (await inside(parent)).map(name => join(parent, name))) {
      for (const runId of await inside(home)) {
        const root = await readFile(join(home, runId, OWNER_FILE), 'utf8').catch(() => '')
        if (!root || existsSync(gitDir(root, runId))) continue
        await erase(join(home, runId))
        await rmdir(home).catch(() => {})
      }
    }
  }
}

/** Removes the worktrees that runs which are no longer going have left behind. */
export async function sweepWorktrees(project: Project, isLive: (runId: string) => Promise<boolean>): Promise<void> {
  for (const home of await homesOf(project)) {
    const runIds = (await readdir(home).catch(() => [])).filter(isPlainName)
    for (const runId of runIds) if (!(await isLive(runId))) await sweepRun(project, runId)
  }
  await sweepOrphans(project)
}

/** Removes a run's git directory and worktrees, after which it cannot be resumed or undone. Returns the bytes freed. */
export async function deleteRunData(project: Project, runId: string): Promise<number> {
  const store = (await isOwn(gitDir(project.root, runId))) ? [gitDir(project.root, runId)] : []
  let bytes = 0
  for (const dir of [...store, ...(await homesOf(project)).map(home => join(home, runId))]) bytes += await sizeOf(dir)
  await sweepRun(project, runId)
  for (const dir of store) await erase(dir)
  return bytes
}

async function sizeOf(path: string): Promise<number> {
  const stats = await lstat(path).catch(() => undefined)
  if (!stats?.isDirectory()) return stats?.size ?? 0
  const sizes = await Promise.all((await readdir(path).catch(() => [])).map(name => sizeOf(join(path, name))))
  return sizes.reduce((sum, size) => sum + size, 0)
}

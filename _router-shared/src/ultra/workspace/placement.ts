// Chooses where a run's worktrees go, and fences them off from the project around them.
import { existsSync } from 'node:fs'
import { mkdir, realpath, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { Project } from './layout.ts'
import { worktreeHomes } from './layout.ts'

// No folder name inside a project hides a worktree from these tools and leaves them working in it. `node --test` on
// Node 20 skips only `node_modules`, and jest finds no test under such a path. Cargo always looks for a workspace above.
const REACHES_ACROSS = /(^|\/)(package\.json|Cargo\.toml)$|(test|spec).*\.[cm]?[jt]sx?$/

/** Marks of an enclosing project, whose settings would claim a worktree under it. */
const ENCLOSING = ['.git', 'go.work', 'pytest.ini', 'pyproject.toml']

const FENCE = {
  // Git stops at a broken link, so it cannot reach the user's repository from a worktree that has lost its `.git`.
  '.git': 'Worktrees of a Router Trio run. This file ends the search for a repository.\n',
  // pytest skips what looks like a virtual environment, even where `norecursedirs` lets it into dot folders.
  'pyvenv.cfg': '',
  'bin/activate': '',
}

function isEnclosed(dir: string): boolean {
  const parent = dirname(dir)
  return parent !== dir && (ENCLOSING.some(name => existsSync(join(parent, name))) || isEnclosed(parent))
}

/** Names the project, so that its worktrees are found and removed after it has been renamed or deleted. */
export const OWNER_FILE = 'workspace'

async function makeRunFolder({ root }: Project, home: string, runId: string): Promise<void> {
  await mkdir(join(home, runId), { recursive: true, mode: 0o700 })
  await writeFile(join(home, runId, OWNER_FILE), root)
}

/** The folder for a run's sealed worktrees. Overlayfs wants them outside the folder that they are laid over. */
export async function placeSealedWorktrees(project: Project, runId: string, home: string): Promise<string> {
  await makeRunFolder(project, home, runId)
  await mkdir(join(home, runId, 'sealed'), { recursive: true })
  return realpath(join(home, runId, 'sealed'))
}

/** The folder for a run's plain worktrees: the one that it has, or else `.router/` unless tools would see across. */
export async function placeWorktrees(project: Project, runId: string, paths: string[]): Promise<string> {
  const { inside, outside } = worktreeHomes(project)
  const moves = project.outsideIsSafe && (isEnclosed(project.root) || paths.some(path => REACHES_ACROSS.test(path)))
  const home = [inside, outside].find(dir => existsSync(join(dir, runId, 'slots'))) ?? (moves ? outside : inside)
  const run = join(home, runId)
  if (home === outside) await makeRunFolder(project, home, runId)
  await mkdir(join(run, 'bin'), { recursive: true })
  for (const [name, text] of Object.entries(FENCE)) await writeFile(join(run, name), text)
  await mkdir(join(run, 'slots'), { recursive: true })
  return realpath(join(run, 'slots'))
}

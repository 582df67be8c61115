// The user's folder as the engine is given it, and the refusal of one that a run cannot serve safely.
import { createHash } from 'node:crypto'
import { existsSync, realpathSync } from 'node:fs'
import { access, constants, mkdtemp, realpath, rm } from 'node:fs/promises'
import { homedir, tmpdir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { dshHome } from '../home.ts'
import { isGitAtLeast, lineOf, privateGit, userGit } from '../ultra/workspace/git.ts'
import type { Project } from '../ultra/workspace/layout.ts'
import { isWithin, routerDir } from '../ultra/workspace/layout.ts'
import { isVersioned, listFiles, plainLister, userLister } from '../ultra/workspace/listing.ts'
import { requireNoLinks } from '../ultra/workspace/router-folder.ts'

const OLDEST_GIT = '2.25'

const resolved = (path: string): string =>
  existsSync(path) ? realpathSync(path) : join(resolved(dirname(path)), basename(path))

/** Whether DSH's sandbox lets every worker write to `path`. */
export const isTemporary = (path: string): boolean =>
  ['/tmp', tmpdir()].some(temp => isWithin(resolved(temp), resolved(path)))

export function projectAt(folder: string): Project {
  const root = realpathSync(folder)
  const key = createHash('sha256').update(root).digest('hex').slice(0, 12)
  const outside = join(dshHome(), '.router', key)
  const spare = join('/var/tmp', `router-trio-${process.getuid?.()}`, key)
  return { root, outside, spare, outsideIsSafe: isTemporary(root) || !isTemporary(outside) }
}

export async function requireUsableWorkspace(
  folder: string,
  { allowTemp }: { allowTemp?: boolean } = {},
): Promise<void> {
  const root = await realpath(folder).catch(() => {
    throw new Error(`The workspace ${folder} does not exist. Open the session in your project's folder.`)
  })
  if (root === dirname(root) || root === (await realpath(homedir()).catch(() => undefined))) {
    const what = root === dirname(root) ? 'the root of the file system' : 'your home folder'
    throw new Error(`The workspace ${root} is ${what}, and a run would copy all of it. Open a project's folder.`)
  }
  if (!allowTemp && isTemporary(root)) {
    throw new Error(
      `The workspace ${root} is in the temporary folder, where DSH's sandbox cannot keep workers off your files. ` +
        'Move it, or set "allowTempWorkspace": true in pools.json.',
    )
  }
  await requireNoLinks(root)
  await requireWritable(root)
  await requireGit()
  await requireListable(root)
}

async function requireWritable(root: string): Promise<void> {
  for (const dir of [root, routerDir(root)].filter(existsSync)) {
    await access(dir, constants.W_OK).catch(() => {
      throw new Error(`${dir} is not writable, and a run keeps its files there. Change its permissions, or use a copy.`)
    })
  }
}

async function requireGit(): Promise<void> {
  const remedy = `Install git ${OLDEST_GIT} or later; the workspace need not be a repository.`
  const answer = await userGit(['version']).catch(() => {
    throw new Error(`Runs need the git program, and no working one is on PATH. ${remedy}`)
  })
  if (!isGitAtLeast(answer, OLDEST_GIT)) {
    throw new Error(`${lineOf(answer).replace('version ', '')} is too old for runs. ${remedy}`)
  }
}

/** Listing enforces the size limits. Git wants a directory of its own even to list a plain folder. */
async function requireListable(root: string): Promise<void> {
  const empty = await mkdtemp(join(tmpdir(), 'router-trio-'))
  try {
    await privateGit(empty)(['init', '--quiet', '--bare', '--template='])
    await listFiles(root, userLister(root, await isVersioned(root), plainLister(empty)))
  } finally {
    await rm(empty, { recursive: true, force: true })
  }
}

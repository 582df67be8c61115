// The `.router` folder of a workspace, which git does not see.
import { appendFile, lstat, mkdir, readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { routerDir } from './layout.ts'

/** A cloned project can bring links under these names, and a run would write and remove files through them. */
export async function requireNoLinks(root: string): Promise<void> {
  const dir = routerDir(root)
  const isFolder = (await lstat(dir).catch(() => undefined))?.isDirectory()
  const link = isFolder && (await readdir(dir, { withFileTypes: true })).find(entry => entry.isSymbolicLink())
  if (isFolder !== false && !link) return
  throw new Error(`${link ? join(dir, link.name) : dir} is a file or a link, and runs need that name. Rename it.`)
}

export async function makeRouterFolder(root: string): Promise<void> {
  await requireNoLinks(root)
  await mkdir(routerDir(root), { recursive: true })
  const rules = join(routerDir(root), '.gitignore')
  // Appended, because another run may be reading the file, and a crash may have left it empty.
  if (!(await lstat(rules).catch(() => undefined))?.size) await appendFile(rules, '*\n')
}

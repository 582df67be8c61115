// Brings a folder in any state to exactly one tree and its loans, touching only what differs.
import * as fs from 'node:fs'
import { join } from 'node:path'
import type { Loan, Loans } from './borrow.ts'
import { childOf, erase } from './erase.ts'
import { onFolder } from './git.ts'
import { parentsOf } from './layout.ts'
import { plant } from './plant.ts'
import type { Store, Tree } from './store.ts'

export interface Target {
  tree: Tree
  loans: Loans
  /** The user's tree, where loans come from. */
  root: string
  /** A folder whose contents are left as they are. */
  spared: string
}

/** What a slot remembers from one reset to the next. */
export interface Memory {
  index: string
  /** A stamp for each copied loan, which any write to it changes. */
  copies: Map<string, string>
}

/** Returns the paths of the loans that the tree left room for. */
export async function reset(store: Store, dir: string, target: Target, { index, copies }: Memory): Promise<string[]> {
  const files = await store.entries(target.tree)
  const folders = new Set([...parentsOf(target.spared), target.spared])
  for (const path of files.keys()) for (const parent of parentsOf(path)) folders.add(parent)
  const loans: Loans = new Map()
  for (const [path, loan] of target.loans) {
    const parents = parentsOf(path)
    if (folders.has(path) || [path, ...parents].some(taken => files.has(taken))) continue
    for (const parent of parents) folders.add(parent)
    loans.set(path, loan)
  }

  const missing = new Map(loans)
  const strays: Buffer[] = []
  const isIntact = (path: string, found: fs.Dirent<Buffer>, loan: Loan) => {
    if (loan.kind === 'link') return found.isSymbolicLink() && fs.readlinkSync(join(dir, path)) === loan.target
    return loan.kind === 'copy' ? copies.get(path) === stampOf(join(dir, path)) : found.isDirectory()
  }
  // Git restores contents, but can miss a change of permissions.
  const isUsable = (path: string) => files.has(path) && (fs.lstatSync(`${dir}/${path}`).mode & 0o600) === 0o600
  // Synchronous calls are quicker here than a promise for each file.
  const visit = (prefix: string) => {
    const folder = join(dir, prefix)
    const { mode } = fs.lstatSync(folder)
    if ((mode & 0o700) !== 0o700) fs.chmodSync(folder, mode | 0o755)
    if (prefix === `${target.spared}/`) return
    for (const found of fs.readdirSync(folder, { withFileTypes: true, encoding: 'buffer' })) {
      const path = prefix + found.name
      const loan = loans.get(path)
      const stays = loan ? isIntact(path, found, loan) : found.isDirectory() ? folders.has(path) : isUsable(path)
      if (!stays) strays.push(childOf(folder, found.name))
      else if (found.isDirectory()) visit(`${path}/`)
      if (stays) missing.delete(path)
    }
  }

  if (!fs.lstatSync(dir, { throwIfNoEntry: false })?.isDirectory()) await erase(dir)
  fs.mkdirSync(dir, { recursive: true })
  visit('')
  await Promise.all(strays.map(erase))
  await store.git(['read-tree', '--reset', '-u', target.tree], onFolder(dir, index))
  for (const [path, loan] of missing) {
    plant(join(target.root, path), join(dir, path), loan)
    if (loan.kind === 'copy') copies.set(path, stampOf(join(dir, path)))
  }
  return [...loans.keys()]
}

function stampOf(path: string): string {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false })
  return [stats?.ino, stats?.mode, stats?.size, stats?.mtimeMs, stats?.ctimeMs].join()
}

// The throwaway repository that a worker finds in its worktree. The engine never reads it.

import { createHash } from 'node:crypto'
import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { deflateSync } from 'node:zlib'
import { EXACT_BYTES, type Store, type Tree } from './store.ts'

const CONFIG = `[core]
  repositoryFormatVersion = 0
  fileMode = ${process.platform !== 'win32'}
  hooksPath = .git/hooks
  fsmonitor =
  quotePath = false
[user]
  name = Router Trio
  email = router-trio@localhost
[commit]
  gpgSign = false
[gc]
  auto = 0
`

/** One commit of `tree` on borrowed objects, so that `git status`, `diff` and `stash` show the worker's own changes. */
export function createWorkerRepository(store: Store, dir: string, tree: Tree, index: string, rules: string[]): void {
  const signature = 'Router Trio <router-trio@localhost> 946684800 +0000'
  const body = `tree ${tree}\nauthor ${signature}\ncommitter ${signature}\n\nStarting point\n`
  const object = `commit ${body.length}\0${body}`
  const commit = createHash('sha1').update(object).digest('hex')
  const files = {
    HEAD: 'ref: refs/heads/work\n',
    config: CONFIG,
    'refs/heads/work': `${commit}\n`,
    [`objects/${commit.slice(0, 2)}/${commit.slice(2)}`]: deflateSync(object),
    'objects/info/alternates': `${join(store.dir, 'objects')}\n`,
    'info/attributes': EXACT_BYTES,
    'info/exclude': `${rules.join('\n')}\n`,
  }
  for (const [name, text] of Object.entries(files)) {
    const file = join(dir, '.git', name)
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, text)
  }
  // Git goes by the index's age to notice an edit made in the same second as the checkout.
  cpSync(index, join(dir, '.git', 'index'), { preserveTimestamps: true })
}

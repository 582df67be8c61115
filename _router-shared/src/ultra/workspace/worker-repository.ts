// The throwaway repository that a worker finds in its worktree. The engine never reads it.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { lineOf } from './git.ts'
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
export async function plantRepository(store: Store, dir: string, tree: Tree, index: string, rules: string[]) {
  const signature = 'Router Trio <router-trio@localhost> 946684800 +0000'
  const input = `tree ${tree}\nauthor ${signature}\ncommitter ${signature}\n\nStarting point\n`
  const commit = lineOf(await store.git(['hash-object', '-w', '-t', 'commit', '--stdin'], { input }))
  const files = {
    HEAD: 'ref: refs/heads/work\n',
    config: CONFIG,
    'refs/heads/work': `${commit}\n`,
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

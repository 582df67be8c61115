// The throwaway repository that a worker finds in its worktree. The engine never reads it.

import { createHash } from 'node:crypto'
import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { deflateSync } from 'node:zlib'
import type { GitHistory } from './history.ts'
import { EXACT_BYTES, type Tree } from './store.ts'

const CONFIG = `[core]
  repositoryFormatVersion = 0
  fileMode = ${process.platform !== 'win32'}
  hooksPath = .git/hooks
  fsmonitor =
  quotePath = false
  trustCtime = false
[user]
  name = Router Trio
  email = router-trio@localhost
[commit]
  gpgSign = false
[gc]
  auto = 0
`
const SIGNATURE = 'Router Trio <router-trio@localhost> 946684800 +0000'

export interface RepositoryParts {
  tree: Tree
  /** A file that describes the worktree's files as `tree`. */
  index: string
  rules: string[]
  /** Folders that it reads objects from. */
  objects: string[]
  history: GitHistory | undefined
}

/**
 * The user's history, in which the last commit is replaced by one of `tree` under the same id. So `git describe` and
 * `log` say what they do at home, and `status`, `diff` and `stash` show the worker's own changes.
 */
export function createWorkerRepository(dir: string, { tree, index, rules, objects, history }: RepositoryParts): void {
  const rest = history?.headCommit.subarray(`tree ${tree}\n`.length)
  const body = Buffer.concat([
    Buffer.from(`tree ${tree}\n`),
    rest ?? Buffer.from(`author ${SIGNATURE}\ncommitter ${SIGNATURE}\n\nStarting point\n`),
  ])
  const object = Buffer.concat([Buffer.from(`commit ${body.length}\0`), body])
  const commit = createHash('sha1').update(object).digest('hex')
  const {
    head = commit,
    branch = 'refs/heads/work',
    refs = `${commit} ${branch}\n`,
    shallow,
    remotes = [],
  } = history ?? {}
  const files = {
    HEAD: branch ? `ref: ${branch}\n` : `${head}\n`,
    config:
      CONFIG +
      remotes.map(([name, url]) => `[remote ${JSON.stringify(name)}]\n  url = ${JSON.stringify(url)}\n`).join(''),
    'packed-refs': refs,
    ...(head !== commit && { [`refs/replace/${head}`]: `${commit}\n` }),
    ...(shallow && { shallow }),
    [`objects/${commit.slice(0, 2)}/${commit.slice(2)}`]: deflateSync(object),
    'objects/info/alternates': `${objects.join('\n')}\n`,
    'info/attributes': EXACT_BYTES,
    'info/exclude': `${rules.join('\n')}\n`,
  }
  mkdirSync(join(dir, '.git', 'refs'), { recursive: true })
  for (const [name, text] of Object.entries(files)) {
    const file = join(dir, '.git', name)
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, text)
  }
  // Git goes by the index's age to notice an edit made in the same second as the checkout.
  cpSync(index, join(dir, '.git', 'index'), { preserveTimestamps: true })
}

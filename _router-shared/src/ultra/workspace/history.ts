// The history and tags of the user's repository, and the git objects that a worktree's repository may borrow.
import { randomUUID } from 'node:crypto'
import { mkdir, readFile } from 'node:fs/promises'
import { delimiter, join, resolve } from 'node:path'
import { type Git, lineOf, userGit } from './git.ts'
import { takeTurns } from './one-at-a-time.ts'
import { matcher } from './path-patterns.ts'
import type { Store, Tree } from './store.ts'

export interface GitHistory {
  /** The folder that the repository's worktrees have in common. */
  dir: string
  head: string
  /** The commit's own text. */
  headCommit: Buffer
  /** Empty when HEAD is detached. */
  branch: string
  /** As `packed-refs` has them. */
  refs: string
  /** The commits at which a shallow clone ends. */
  shallow: string
  /** Their addresses by name, without passwords. */
  remotes: [string, string][]
}

const SHA1_LENGTH = 40
const REFS = ['refs/heads', 'refs/tags', 'refs/remotes']

/** Undefined without a commit, and for a repository with SHA-256 ids, which cannot be mixed with the run's. */
export async function readHistory(root: string): Promise<GitHistory | undefined> {
  const ask = (...args: string[]): Promise<Buffer> => userGit(['--no-replace-objects', ...args], { cwd: root })
  const found = await ask('rev-parse', '--git-common-dir', 'HEAD', '--symbolic-full-name', 'HEAD').then(
    lineOf,
    () => '',
  )
  const [common = '', head = '', name = ''] = found.split('\n')
  if (head.length !== SHA1_LENGTH) return undefined
  const dir = resolve(root, common)
  const [headCommit, refs, shallow, addresses] = await Promise.all([
    ask('cat-file', 'commit', head),
    ask('for-each-ref', '--format=%(objectname) %(refname)', ...REFS).then(String),
    readFile(join(dir, 'shallow'), 'utf8').catch(() => ''),
    ask('config', '--get-regexp', '^remote\\..*\\.url$').then(String, () => ''),
  ])
  const remotes = [...addresses.replace(/(?<=https?:\/\/)[^/\s]*@/g, '').matchAll(/^remote\.(.+)\.url (.+)$/gm)].map(
    ([, remote = '', url = '']): [string, string] => [remote, url],
  )
  return { dir, head, headCommit, branch: name.startsWith('refs/heads/') ? name : '', refs, shallow, remotes }
}

/** Gives the folders of objects for a worktree of `tree`. They hold no version of a file that `withhold` matches. */
export type ObjectLender = (tree: Tree, withhold: string[]) => Promise<string[]>

interface Lending {
  store: Store
  /** Where objects that are picked out are kept. */
  folder: string
  root: string
  /** The way from the top of the repository to `root`. */
  prefix: string
  history(): Promise<GitHistory | undefined>
}

export function objectLender({ store, folder, root, prefix, history }: Lending): ObjectLender {
  const turns = takeTurns()
  const lent = new Map<string, { dir: string; trees: Set<Tree> }>()
  const inUsers: Git = (args, options) => userGit(['--no-replace-objects', ...args], { cwd: root, ...options })

  const allObjects = async (): Promise<string[]> =>
    [store.dir, (await history())?.dir ?? []].flat().map(dir => join(dir, 'objects'))

  /** Git names an object by one of its paths only, so this asks for every version that those paths have had. */
  async function versionsOf(isWithheld: (path: string) => boolean): Promise<Set<string>> {
    const log = await inUsers([
      'log',
      '--all',
      '-m',
      '--root',
      '--raw',
      '-z',
      '--no-abbrev',
      '--no-renames',
      '--format=',
      '--',
      '.',
    ])
    const rows = [...log.toString().matchAll(/:\d+ \d+ \w+ (\w+) \w\0([^\0]+)\0/g)]
    return new Set(rows.flatMap(([, id = '', path = '']) => (isWithheld(path.slice(prefix.length)) ? id : [])))
  }

  async function pack(git: Git, revisions: string[], dir: string, skips: (id: string, path: string) => boolean) {
    const listed = await git(['rev-list', '--objects', '--missing=allow-any', '--stdin'], {
      input: `${revisions.join('\n')}\n`,
    })
    const rows = listed.toString().split('\n')
    const wanted = rows.filter(row => row && !skips(row.slice(0, SHA1_LENGTH), row.slice(SHA1_LENGTH + 1)))
    if (wanted.length === 0) return
    const sources = (await allObjects()).map(each => `"${each.replace(/["\\]/g, '\\$&')}"`).join(delimiter)
    await store.git(['pack-objects', '--quiet', '--window=0', join(dir, 'pack', 'pack')], {
      input: `${wanted.map(row => row.slice(0, SHA1_LENGTH)).join('\n')}\n`,
      env: { GIT_OBJECT_DIRECTORY: dir, GIT_ALTERNATE_OBJECT_DIRECTORIES: sources },
    })
  }

  async function withoutWithheld(tree: Tree, withhold: string[]): Promise<string> {
    const isWithheld = matcher(withhold)
    const { dir, trees } = lent.get(`${withhold}`) ?? { dir: join(folder, randomUUID()), trees: new Set<Tree>() }
    const past = await history()
    if (!lent.has(`${withhold}`)) {
      await mkdir(join(dir, 'pack'), { recursive: true })
      if (past) {
        const versions = await versionsOf(isWithheld)
        const tips = [past.head, ...(past.refs.match(/^\w+/gm) ?? [])]
        await pack(inUsers, tips, dir, id => versions.has(id))
      }
      lent.set(`${withhold}`, { dir, trees })
    }
    if (!trees.has(tree)) {
      const entries = await store.entries(tree)
      const known = [...trees].slice(0, 1).map(first => `^${first}`)
      await pack(store.git, [tree, ...known], dir, (_, path) => entries.has(path) && isWithheld(path))
      trees.add(tree)
    }
    return dir
  }

  return async (tree, withhold) =>
    withhold.length > 0 ? [await turns.take('pack', () => withoutWithheld(tree, withhold))] : allObjects()
}

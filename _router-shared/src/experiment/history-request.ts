// The request of a task that is made from a commit: its message, and the names that nobody could guess.
import { userGit } from '../ultra/workspace/git.ts'
import type { PastCommit } from './from-history.ts'

const MOST_CHARACTERS = 6000
const MOST_NAMES = 12
const MOST_NAMES_LOOKED_UP = 60
const COMMENT = /^\+\s*(\/?\*|""").*|(?<=^\+|\s)(#|\/\/) .*/
const TRAILER =
  /^([\w-]+-by|Change-Id|PR-URL|Refs?|Closes|Fixes|Resolves):? +(#\d+|\S*[@/]\S*|.*<.*>|I[\da-f]{40})\.?\s*$/gim

async function wordsAdded(cwd: string, { parent, id }: PastCommit, paths: string[]): Promise<Set<string>> {
  const options = ['--unified=0', '--no-ext-diff', '--no-textconv', '--no-color']
  const env = { GIT_LITERAL_PATHSPECS: '1' }
  const diff = await userGit(['diff', ...options, parent, id, '--', ...paths], { cwd, env })
  const added = `${diff}`.split('\n').filter(line => /^\+(?!\+\+ )/.test(line))
  return new Set(
    added.flatMap(
      line => line.replace(COMMENT, '').match(/(?<![\p{L}\p{N}_])[A-Za-z_]\w{2,60}(?![\p{L}\p{N}_])/gu) ?? [],
    ),
  )
}

/** Words that the commit brings into both its code and its tests. An arm that chose other names would fail for that alone. */
async function newNames(cwd: string, commit: PastCommit): Promise<string[]> {
  const [inTests, inCode] = await Promise.all(
    [commit.tests, commit.others].map(paths => wordsAdded(cwd, commit, paths)),
  )
  const shared = [...(inTests ?? [])].filter(word => inCode?.has(word)).slice(0, MOST_NAMES_LOOKED_UP)
  if (shared.length === 0) return []
  const patterns = shared.flatMap(word => ['-e', word])
  // It fails when it finds none.
  const found = await userGit(
    ['grep', '-I', '-howF', '--no-color', '--no-line-number', '--no-column', ...patterns, commit.parent],
    { cwd },
  ).catch(() => '')
  const known = new Set(`${found}`.split('\n'))
  return shared.filter(word => !known.has(word)).slice(0, MOST_NAMES)
}

export async function requestOf(repository: string, commit: PastCommit): Promise<string> {
  const message = commit.message.replaceAll('\r', '').replace(TRAILER, '').trim().slice(0, MOST_CHARACTERS)
  const names = (await newNames(repository, commit)).filter(name => !message.includes(name))
  const naming =
    names.length > 0 ? [`It brings in these names or words: ${names.map(name => `\`${name}\``).join(', ')}.`] : []
  return `${['Make this change to the project:', message, ...naming].join('\n\n')}\n`
}

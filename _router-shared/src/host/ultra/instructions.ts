// The project's instructions for agents, read from the user's own tree, which no worker can change.
import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'

const NAMES = ['AGENTS.md', 'CLAUDE.md']
/** Every worker pays for these characters. */
const LONGEST = 16_000

/** From the repository's root down to `dir`; undefined outside a repository. */
function foldersDownTo(dir: string): string[] | undefined {
  if (existsSync(join(dir, '.git'))) return [dir]
  return dirname(dir) === dir ? undefined : foldersDownTo(dirname(dir))?.concat(dir)
}

export async function projectInstructions(workspace: string): Promise<string | undefined> {
  const files = (foldersDownTo(workspace) ?? [workspace]).flatMap(
    folder => NAMES.map(name => join(folder, name)).find(file => existsSync(file)) ?? [],
  )
  const texts = await Promise.all(files.map(file => readFile(file, 'utf8').catch(() => '')))
  const text = texts
    .map(one => one.trim())
    .join('\n\n')
    .trim()
  if (!text) return undefined
  const shown =
    text.length > LONGEST
      ? `${text.slice(0, text.lastIndexOf('\n', LONGEST) + 1 || LONGEST)}[The rest is in the file.]`
      : text
  return `The project's AGENTS.md:\n\n${shown}`
}

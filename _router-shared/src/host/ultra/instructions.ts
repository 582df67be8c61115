// The instructions for agents that DSH shows the lead, read from the user's own files, which no worker can change.
import { existsSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { dshHome } from '../../home.ts'
import { readUserText } from '../../user-text.ts'

/** DSH's own names, order and limit. */
const NAMES = ['AGENTS.md', 'CLAUDE.md', 'AGENTS.local.md', 'CLAUDE.local.md']
const LONGEST = 65_536

/** From the repository's root down to `dir`; undefined outside a repository. */
function foldersDownTo(dir: string): string[] | undefined {
  if (existsSync(join(dir, '.git'))) return [dir]
  return dirname(dir) === dir ? undefined : foldersDownTo(dirname(dir))?.concat(dir)
}

function textIn(file: string): string {
  try {
    return readUserText(file).trim()
  } catch {
    return ''
  }
}

export async function projectInstructions(workspace: string): Promise<string | undefined> {
  const files = (foldersDownTo(workspace) ?? [workspace]).flatMap(folder => NAMES.map(name => join(folder, name)))
  const all = [
    { name: "the user's own AGENTS.md", text: textIn(join(dshHome(), 'AGENTS.md')) },
    ...files.map(file => ({ name: relative(workspace, file), text: textIn(file) })),
  ]
  const sections = all
    .filter(({ text }, index) => text && all.findIndex(other => other.text === text) === index)
    .map(({ name, text }) => `Instructions from ${name}:\n\n${text}`)
  // Where not all fit, the more specific ones stay.
  while (sections.length > 1 && sections.join('').length > LONGEST) sections.shift()
  const text = sections.join('\n\n')
  if (text.length <= LONGEST) return text || undefined
  return `${text.slice(0, text.lastIndexOf('\n', LONGEST) + 1 || LONGEST)}[The rest is in the file.]`
}

// Names the dependencies that a change adds or bumps, which the user must install.
import { posix } from 'node:path'
import { parse as parseToml } from 'smol-toml'
import { parse as parseYaml } from 'yaml'
import type { Change, Tree } from './store.ts'
import type { Workspace } from './workspace.ts'

/** A manifest's dependencies, each as its name and what it asks for. */
type Reader = (text: string) => string[]

const READERS: [name: RegExp, read: Reader][] = [
  [/^package\.json$/, text => declared(JSON.parse(text), /^(dev|optional|peer)?dependencies$/i)],
  [/^composer\.json$/, text => declared(JSON.parse(text), /^require(-dev)?$/)],
  [/^(pyproject|Cargo|pixi)\.toml$/, text => declared(parseToml(text), /dependencies$|^(dependency-groups|requires)$/)],
  [/^Pipfile$/, text => declared(parseToml(text), /^(dev-)?packages$/)],
  [/^(environment|pubspec)\.ya?ml$/, text => declared(parseYaml(text), /dependencies$/)],
  [/requirements.*\.(txt|in)$/i, text => matches(text.replace(/(^|\s)#.*|\\$/gm, ''), /^\s*((?:\w|-e ).*)/gm)],
  [/^go\.mod$/, text => matches(text, /^\s*(?:require\s+)?(\S+\s+v\d\S*)\s*(?:\/\/.*)?$/gm)],
  [/^Gemfile$/, text => matches(text, /^\s*gem\s+([^#\n]+)/gm).map(gem => gem.replace(/["',]/g, ''))],
  [/^setup\.py$/, text => matches(matches(text, /_requires?\s*=\s*\[(.*?["',\s])\]/gs).join(), /["']([^"']+)["']/g)],
]

/** One line for each, such as `left-pad ^1.3.0 (package.json)`. */
export async function dependencyNotes(workspace: Workspace, { from, to }: Change): Promise<string[]> {
  const notes = []
  for (const { path, status } of (await workspace.diff(from, to)).files) {
    const name = path.replace(/(^|\/)requirements\//, '$1requirements-')
    const read = READERS.find(([pattern]) => pattern.test(posix.basename(name)))?.[1]
    if (!read || status === 'removed') continue
    const textIn = async (tree: Tree) => new TextDecoder().decode(await workspace.read(tree, path))
    const [before, after] = [attempt(read, await textIn(from)), attempt(read, await textIn(to))]
    if (!after) notes.push(`${path} changed and cannot be parsed: look for new dependencies in it`)
    for (const dependency of new Set(after)) if (!before?.includes(dependency)) notes.push(`${dependency} (${path})`)
  }
  return notes
}

function attempt(read: Reader, text: string): string[] | undefined {
  try {
    return read(text.replaceAll('\r\n', '\n'))
  } catch {
    return undefined
  }
}

const matches = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map(([, found = '']) => found.trim().replace(/\s+/g, ' '))

const fieldsIn = (value: unknown): [string, unknown][] =>
  value && typeof value === 'object' ? Object.entries(value) : []

/** The dependencies under every key that matches `section`, at any depth. */
const declared = (value: unknown, section: RegExp): string[] =>
  fieldsIn(value).flatMap(([key, inner]) => (section.test(key) ? listed(inner) : declared(inner, section)))

/** A section is a list of requirements, a table of such lists, or a table from name to version or details. */
function listed(section: unknown): string[] {
  if (Array.isArray(section)) return section.flatMap(item => (typeof item === 'string' ? item : listed(item)))
  return fieldsIn(section).flatMap(([name, wanted]) => {
    if (Array.isArray(wanted)) return listed(wanted)
    const { version = typeof wanted === 'string' ? wanted : '' } = Object.fromEntries(fieldsIn(wanted))
    return `${name} ${version}`.trim()
  })
}

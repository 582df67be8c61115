// Names the dependencies that a change adds or bumps, which the user must install.
import { posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { parse as parseToml } from 'smol-toml'
import { parse as parseYaml } from 'yaml'
import type { Change, Tree } from '../workspace/store.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { isSample, textIn } from './changes.ts'
import { captures, fieldsIn } from './ecosystem.ts'
import { ecosystemOf } from './ecosystems/all.ts'
import { requirementLines } from './ecosystems/python-manifests.ts'

/** A manifest's dependencies, each as its name and what it asks for. */
type Reader = (text: string) => string[] | Promise<string[]>

/** For the manifests of managers that the engine does not run. */
const READERS: [name: RegExp, read: Reader][] = [
  [/^composer\.json$/, text => declared(JSON.parse(text), /^require(-dev)?$/)],
  [/^(pixi\.toml|Pipfile)$/, text => declared(parseToml(text), /dependencies$|^(dev-)?packages$/)],
  [/^(environment|pubspec)\.ya?ml$/, text => declared(parseYaml(text), /dependencies$/)],
  [/requirements.*\.in$/, requirementLines],
  [/^Gemfile$/, text => captures(text, /^\s*gem\s+([^#\n]+)/gm).map(gem => gem.replace(/["',]/g, ''))],
]

function readerFor(path: string): Reader | undefined {
  const ecosystem = ecosystemOf(path)
  if (!ecosystem) return READERS.find(([pattern]) => pattern.test(posix.basename(path)))?.[1]
  return async text =>
    (await ecosystem.read(path, text)).needs.flatMap(({ name, spec }) => (name ? `${name} ${spec}`.trim() : []))
}

/** The manifests that a change adds or edits, with what they ask for. Undefined for a side that cannot be parsed. */
async function editedManifests(
  workspace: Workspace,
  { from, to }: Change,
): Promise<{ path: string; before?: string[]; after?: string[] }[]> {
  const edited = []
  for (const { path, status } of (await workspace.diff(from, to)).files) {
    const read = readerFor(path)
    if (!read || status === 'removed') continue
    const readIn = (tree: Tree) =>
      textIn(workspace, tree, path)
        .then(read)
        .catch(() => undefined)
    edited.push({ path, before: status === 'added' ? [] : await readIn(from), after: await readIn(to) })
  }
  return edited
}

/** One line for each, such as `left-pad ^1.3.0 (package.json)`. */
export async function dependencyNotes(workspace: Workspace, change: Change): Promise<string[]> {
  return (await editedManifests(workspace, change)).flatMap(({ path, before, after }) =>
    after
      ? [...new Set(after)].filter(each => !before?.includes(each)).map(each => `${each} (${path})`)
      : `${path} changed and cannot be parsed: look for new dependencies in it`,
  )
}

/** A manifest whose dependencies change, and from which nothing is installed. */
export async function uninstalledManifest(workspace: Workspace, change: Change): Promise<string | undefined> {
  const edited = await editedManifests(workspace, change)
  // pip-tools compiles a .in file to a .txt file, which is installed.
  const isInstalled = (path: string): boolean =>
    edited.some(each => each.path === path.replace(/\.in$/, '.txt') && ecosystemOf(each.path))
  return edited.find(
    ({ path, before, after }) => !isInstalled(path) && !isSample(path) && !isDeepStrictEqual(before, after),
  )?.path
}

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

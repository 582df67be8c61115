// What requirements files, pyproject.toml and setup.py ask for.
import { posix } from 'node:path'
import { parse as parseToml, stringify as stringifyToml } from 'smol-toml'
import { captures, type Ecosystem, fieldsIn, type Need, settingsAsNeeds, valueAt, withKeysOf } from '../ecosystem.ts'

export const isRequirementsFile = (path: string): boolean =>
  /(^|\/)(requirements\/[^/]+|[^/]*(requirements|constraints)[^/]*)\.txt$/i.test(path)

const LISTS = [
  'project.dependencies',
  'project.optional-dependencies',
  'dependency-groups',
  'tool.uv.dev-dependencies',
  'tool.uv.constraint-dependencies',
  'tool.uv.override-dependencies',
]
const GROUPS = [...LISTS, 'tool.uv.sources']
const RECORDED = ['project.name', 'project.version', 'project.requires-python', 'tool.uv.workspace']
const SOURCES = 'index index-url extra-index-url find-links index-strategy allow-insecure-host dependency-metadata pip'
  .split(' ')
  .map(key => `tool.uv.${key}`)

const REQUIREMENT =
  /^([a-z\d][\w.-]*)\s*((?:\[[\w\s,.-]*\])?\s*(?:[<>=!~(][\w\s<>=!~().*+,-]*)?(?:;[\w\s<>=!~().'",-]*)?(?:\s--hash[= ]\w+:\w+)*)$/i
const ARCHIVE = /\.(zip|tar|tgz|gz|bz2?|xz|tbz|txz|tlz|lz|lzma|whl)$/i
/** Anything else on disk would have to be built, which runs its code. */
const LOCAL_WHEEL = /^(?:[\w.-]+\s*@\s*(?:file:)?)?(?!\/)([\w./+-]+\.whl)$/

export const canonical = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '-')

function needOf(group: string, line: string): Need {
  const path = LOCAL_WHEEL.exec(line)?.[1]
  if (path) return { group, name: posix.basename(path).split('-')[0] ?? '', spec: path, from: { path } }
  const included = /^(?:-[rc]|--requirement|--constraint)[= ]?([\w./-]+)$/.exec(line)?.[1]
  // The file that it names is judged by itself.
  if (included && /^(?!\/)/.test(included) && /\.txt$/.test(included))
    return { group, name: /^-+(.)/.exec(line)?.[1] === 'c' ? '-c' : '-r', spec: included, from: { path: included } }
  const [, name, spec = ''] = REQUIREMENT.exec(line) ?? []
  return name && !ARCHIVE.test(name)
    ? { group, name, spec, from: 'registry' }
    : { group, name: line, spec: '', from: 'elsewhere' }
}

/** A list of requirements, or a table of such lists. */
const needsIn = (group: string, value: unknown): Need[] =>
  Array.isArray(value)
    ? value.flatMap(item => (typeof item === 'string' ? needOf(group, item.trim()) : []))
    : fieldsIn(value).flatMap(([name, list]) => needsIn(`${group}.${name}`, list))

function uvSource(name: string, source: unknown): Need {
  const { path, git, url } = Object(source)
  const wheel = LOCAL_WHEEL.exec(path ?? '')?.[1]
  const from = git || url || (path && !wheel) ? 'elsewhere' : wheel ? { path: wheel } : 'registry'
  return { group: 'tool.uv.sources', name, spec: JSON.stringify(source), from }
}

/** They are named to the user, and never installed. */
const ofPoetry = (table: unknown): Need[] =>
  fieldsIn(table).flatMap(([key, inner]) =>
    key.endsWith('dependencies')
      ? fieldsIn(inner).map(
          ([name, spec]): Need => ({
            group: 'tool.poetry',
            name,
            spec: typeof spec === 'string' ? spec : JSON.stringify(spec),
            from: 'registry',
          }),
        )
      : ofPoetry(inner),
  )

const SETUP_LISTS = /_requires?\s*=\s*\[(.*?["',\s])\]/gs

export const PYTHON_MANIFESTS: Pick<Ecosystem, 'isManifest' | 'read' | 'forInstall' | 'withoutNeeds'> = {
  isManifest: path => isRequirementsFile(path) || ['pyproject.toml', 'setup.py'].includes(posix.basename(path)),
  read(path, text) {
    if (path.endsWith('.py'))
      return { needs: needsIn('setup', captures(captures(text, SETUP_LISTS).join(), /"([^"]+)"|'([^']+)'/g)) }
    if (path.endsWith('.txt'))
      return { needs: needsIn('file', captures(text.replace(/(^|\s)#.*|\\\n/gm, ' '), /^\s*(\S.*)/gm)) }
    const document = parseToml(text)
    const sources = fieldsIn(valueAt(document, 'tool.uv.sources'))
    return {
      needs: [
        ...LISTS.flatMap(group => needsIn(group, valueAt(document, group))),
        ...sources.flatMap(([name, given]) => [given].flat().map(source => uvSource(name, source))),
        ...ofPoetry(valueAt(document, 'tool.poetry')),
        ...settingsAsNeeds(document, SOURCES),
      ],
      rest: withKeysOf({}, document, RECORDED),
    }
  },
  // uv may ask a project's build backend for its version, so that stays the user's.
  forInstall: (path, text, trusted) =>
    path.endsWith('.toml')
      ? stringifyToml(withKeysOf(parseToml(trusted), parseToml(text), [...GROUPS, ...RECORDED]))
      : path.endsWith('.py')
        ? trusted
        : text,
  withoutNeeds(path, text) {
    if (path.endsWith('.toml')) return withKeysOf(parseToml(text), {}, GROUPS)
    return path.endsWith('.py') ? text.replace(SETUP_LISTS, list => list.replace(/"[^"\n]*"|'[^'\n]*'|[\s,]/g, '')) : ''
  },
}

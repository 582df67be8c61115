// What requirements files, pyproject.toml, setup.py and setup.cfg ask for.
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

/** The group of the code in a setup.py that works out requirements, which cannot be installed from. */
export const COMPUTED = 'computed'

export const requirementLines = (text: string): string[] =>
  captures(text.replace(/(^|\s)#.*|\\\n/gm, ' '), /^\s*(\S.*)/gm)

// The parser takes 12 ms to load, and few runs need it.
const readSetupPy = async (text: string) => (await import('./setup-py.ts')).readSetupPy(text)

async function ofSetupPy(text: string): Promise<Need[]> {
  const { strings, computed } = await readSetupPy(text)
  return [
    ...strings.flatMap(({ group, value }) => needsIn(group, requirementLines(value))),
    ...computed.map((spec): Need => ({ group: COMPUTED, name: '', spec, from: 'registry' })),
  ]
}

const withoutSetupStrings = async (text: string): Promise<string> =>
  (await readSetupPy(text)).strings
    .sort((a, b) => b.from - a.from)
    .reduce((rest, { from, to }) => `${rest.slice(0, from)}\0${rest.slice(to)}`, text)
    .replace(/\s*\0(\s*,)?/g, '')
    .replace(/\s+\]/g, ']')

/** Each section's name, and each option with its indented lines and comments. */
const CFG_ENTRY = /^\[(.+)\].*|^([^\s#;][^=:\n]*)[=:](.*(?:\n+[ \t#;].*)*)/gm

function setupCfg(text: string): { needs: Need[]; rest: string } {
  const needs: Need[] = []
  let section = ''
  const rest = text.replace(CFG_ENTRY, (entry, heading?: string, key = '', value = '') => {
    section = heading ?? section
    const name = `${section}.${key.trim()}`
    if (heading || !/^options\.((install[-_]requires|tests[-_]require)$|extras_require\.)/.test(name)) return entry
    const listed = value.replace(/\n\s*[#;].*/g, '').trimEnd()
    // On a single line, setuptools takes semicolons for separators.
    const lines = listed.includes('\n') ? listed : listed.replaceAll(';', '\n')
    for (const line of requirementLines(lines))
      needs.push(
        /^file:|%\(/.test(line) ? { group: COMPUTED, name: '', spec: line, from: 'registry' } : needOf(name, line),
      )
    return ''
  })
  return { needs, rest: rest.replace(/\n+/g, '\n') }
}

export const PYTHON_MANIFESTS: Pick<Ecosystem, 'isManifest' | 'read' | 'forInstall' | 'withoutNeeds'> = {
  isManifest: path =>
    isRequirementsFile(path) || ['pyproject.toml', 'setup.py', 'setup.cfg'].includes(posix.basename(path)),
  async read(path, text) {
    if (path.endsWith('.py')) return { needs: await ofSetupPy(text) }
    if (path.endsWith('.cfg')) return { needs: setupCfg(text).needs }
    if (path.endsWith('.txt')) return { needs: needsIn('file', requirementLines(text)) }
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
      : path.endsWith('.txt')
        ? text
        : trusted,
  withoutNeeds(path, text) {
    if (path.endsWith('.toml')) return withKeysOf(parseToml(text), {}, GROUPS)
    if (path.endsWith('.cfg')) return setupCfg(text).rest
    return path.endsWith('.py') ? withoutSetupStrings(text) : ''
  },
}

// Cargo. It compiles nothing while it fetches, and a registry's crate cannot depend on a git repository.
import { homedir } from 'node:os'
import { join, posix } from 'node:path'
import { parse as parseToml } from 'smol-toml'
import { shellWords } from '../../checks/shell.ts'
import { type Ecosystem, fieldsIn, foldersUp, type Need, valueAt, withKeysOf } from '../ecosystem.ts'

const TABLES = ['dependencies', 'dev-dependencies', 'dev_dependencies', 'build-dependencies', 'build_dependencies']

/** Each table of dependencies, with its name. */
function tablesIn(document: unknown): [string, unknown][] {
  const named = (prefix: string, holder: unknown, keys: string[]): [string, unknown][] =>
    keys.map(key => [prefix + key, valueAt(holder, key)])
  return [
    ...named('', document, [...TABLES, 'workspace.dependencies', 'replace']),
    ...fieldsIn(valueAt(document, 'target')).flatMap(([target, its]) => named(`target.${target}.`, its, TABLES)),
    ...fieldsIn(valueAt(document, 'patch')).map(([source, table]): [string, unknown] => [`patch.${source}`, table]),
  ]
}

function needOf(group: string, name: string, wanted: unknown): Need {
  if (typeof wanted === 'string') return { group, name, spec: wanted, from: 'registry' }
  const { git, path, 'registry-index': index, version } = Object(wanted)
  const from = git || index || `${path}`.startsWith('/') ? 'elsewhere' : path ? { path: `${path}` } : 'registry'
  return { group, name, spec: from === 'elsewhere' ? JSON.stringify(wanted) : `${version ?? path ?? ''}`, from }
}

/** uv writes its lock file the same way. */
export const tomlPackages = (text: string): string[] =>
  fieldsIn(parseToml(text).package).map(([, each]) => `${valueAt(each, 'name')} ${valueAt(each, 'version') ?? 'local'}`)

export const CARGO: Ecosystem = {
  isManifest: path => posix.basename(path) === 'Cargo.toml',
  read(_, text) {
    const document = parseToml(text)
    const tables = tablesIn(document).filter(([, table]) => table)
    return {
      needs: tables.flatMap(([group, table]) => fieldsIn(table).map(([name, wanted]) => needOf(group, name, wanted))),
      rest: [tables, withKeysOf({}, document, ['package.name', 'package.version', 'features', 'workspace'])],
    }
  },
  withoutNeeds: (_, text) => withKeysOf(parseToml(text), {}, [...TABLES, 'workspace.dependencies', 'target', 'patch']),
  // A manifest is refused if a target that it names has no file.
  sources: /\.rs$/,
  locks: { 'Cargo.lock': tomlPackages },
  async folderFor(path, files) {
    for (const folder of foldersUp(path)) {
      const isWorkspace = /^\s*\[workspace[\].]/m.test(await files.text(posix.join(folder, 'Cargo.toml')))
      if (isWorkspace || files.has(posix.join(folder, 'Cargo.lock'))) return folder
    }
    return posix.dirname(path)
  },
  settings: {
    inProject: ['.cargo/config.toml', '.cargo/config'],
    elsewhere: ({ HOME = homedir(), CARGO_HOME = join(HOME, '.cargo') }) => [join(CARGO_HOME, 'config.toml')],
    variables: /^CARGO_REGISTR/,
  },
  recipe: async ({ upgrade }) => ({
    program: 'cargo',
    forUser: 'cargo fetch',
    lock: 'Cargo.lock',
    installsOutside: true,
    line: `${upgrade.length > 0 ? `cargo update ${shellWords(upgrade.flatMap(name => ['-p', name]))} && ` : ''}cargo fetch`,
  }),
}

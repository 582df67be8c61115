// npm, pnpm and Yarn.
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, posix } from 'node:path'
import picomatch from 'picomatch'
import { parse as parseYaml, stringify as stringifyYaml } from 'yaml'
import { because } from '../../../messages/reason.ts'
import { shellWords } from '../../checks/shell.ts'
import {
  captures,
  type DependencyFiles,
  type Ecosystem,
  fieldsIn,
  foldersUp,
  type InstallRequest,
  type Need,
  type Recipe,
  settingsAsNeeds,
  steps,
  valueAt,
  withKeysOf,
} from '../ecosystem.ts'

const WORKSPACE_FILE = 'pnpm-workspace.yaml'
const GROUPS = `dependencies devDependencies optionalDependencies peerDependencies overrides resolutions pnpm.overrides
  catalog catalogs`.split(/\s+/)
/** What else a lock file records. */
const RECORDED = `name version license bin engines os cpu funding workspaces packages bundleDependencies
  bundledDependencies peerDependenciesMeta dependenciesMeta`.split(/\s+/)
/** Each can make a manager fetch or run something that no dependency names. */
const SOURCES = ['registry', 'registries', 'configDependencies', 'packageExtensions', 'patchedDependencies', 'pnpmfile']

const NAME = /(@[\w.~-]+\/)?[\w.~-]+/.source
const RANGE = /(?!\.)[\w\s.^~<>=|*+-]*/.source
const FROM_REGISTRY = new RegExp(
  `^(npm:|workspace:|catalog:)?(${NAME}@)?${RANGE}$|^(npm:|\\$)${NAME}$|^workspace:[\\w./]+$`,
)
const LOCAL = /^(?:(?:file|link|portal):(?![/\\~])|(?=\.\.?(?:\/|$))|(?=[\w.-]+\.(?:tgz|tar|tar\.gz)$))([^:#%?\\]+)$/i

const parse = (path: string, text: string): unknown => (path.endsWith('.json') ? JSON.parse(text) : parseYaml(text))

function sourceOf(name: string, spec: string): Need['from'] {
  const path = LOCAL.exec(spec)?.[1]
  // A manager joins the name and the version, so a name can hold an address too.
  if (name.replaceAll('@npm:', '@').includes(':')) return 'elsewhere'
  return path ? { path } : FROM_REGISTRY.test(spec) ? 'registry' : 'elsewhere'
}

const needsIn = (group: string, table: unknown): Need[] =>
  fieldsIn(table).flatMap(([name, spec]) =>
    typeof spec === 'object'
      ? needsIn(`${group}.${name}`, spec)
      : { group, name, spec: `${spec}`, from: sourceOf(name, `${spec}`) },
  )

/** Empty for a file that is missing or broken. */
const documentAt = (files: DependencyFiles, path: string): Promise<unknown> =>
  files
    .text(path)
    .then(text => parse(path, text))
    .catch(() => ({}))

async function isMember(member: string, folder: string, files: DependencyFiles): Promise<boolean> {
  const own = valueAt(await documentAt(files, posix.join(folder, 'package.json')), 'workspaces')
  const listed = [own, await documentAt(files, posix.join(folder, WORKSPACE_FILE))].flatMap(each =>
    fieldsIn(Array.isArray(each) ? each : valueAt(each, 'packages')).map(([, glob]) => `${glob}`),
  )
  const matches = (glob: string): boolean => picomatch.isMatch(member, posix.join(folder, glob, '.'))
  return (
    listed.some(glob => glob[0] !== '!' && matches(glob)) &&
    !listed.some(glob => glob[0] === '!' && matches(glob.slice(1)))
  )
}

function npmPackages(text: string): string[] {
  const { packages, dependencies } = JSON.parse(text)
  const nested = (table: unknown): [string, unknown][] =>
    fieldsIn(table).flatMap(entry => [entry, ...nested(valueAt(entry[1], 'dependencies'))])
  const entries = packages ? fieldsIn(packages).filter(([path]) => path) : nested(dependencies)
  return entries.map(([path, entry]) => {
    const { name = path.split('node_modules/').at(-1), version = 'link' } = Object(entry)
    return `${name} ${version}`
  })
}

/** Some releases of npm run a linked folder's `prepare` despite `--ignore-scripts`, so scripts also get no shell. */
const NO_SHELL = 'export npm_config_script_shell="$(type -P true)"'
const FEW_RETRIES = 'export npm_config_fetch_retries=1 npm_config_fetch_retry_mintimeout=1000'

async function npm({ folder, files, upgrade }: InstallRequest): Promise<Recipe> {
  const lock = files.has(posix.join(folder, 'npm-shrinkwrap.json')) ? 'npm-shrinkwrap.json' : 'package-lock.json'
  const format = Number(valueAt(await documentAt(files, posix.join(folder, lock)), 'lockfileVersion'))
  const flags = `--ignore-scripts --include=dev --no-audit --no-fund --no-update-notifier${format ? ` --lockfile-version=${format}` : ''}`
  return {
    program: 'npm',
    forUser: 'npm install',
    lock,
    line: steps(
      NO_SHELL,
      FEW_RETRIES,
      `npm install ${flags}`,
      upgrade.length > 0 && `npm update ${flags} ${shellWords(upgrade)}`,
    ),
  }
}

/** Seen from a command, the project is on another disk than the home folder, and pnpm would start a new store there. */
const SAME_STORE = String.raw`store=$(sed -n 's/^ *"\?storeDir"\?: "\?\(.*\)\/v[0-9]*"\?,\?$/\1/p' node_modules/.modules.yaml 2>/dev/null || true)`

function pnpm({ upgrade }: InstallRequest): Recipe {
  const flags =
    '--ignore-scripts --store-dir "$store" --config.confirmModulesPurge=false --config.updateNotifier=false ' +
    '--config.proxy="$HTTP_PROXY" --config.httpsProxy="$HTTP_PROXY" --reporter=append-only'
  return {
    program: 'pnpm',
    forUser: 'pnpm install',
    lock: 'pnpm-lock.yaml',
    // `pnpm run` would take a manifest that is newer than the packages as a reason to install again.
    env: { pnpm_config_verify_deps_before_run: 'false' },
    line: steps(
      NO_SHELL,
      FEW_RETRIES,
      SAME_STORE,
      '{ [ "$store" ] || store=/tmp/pnpm-store; }',
      `pnpm install --no-frozen-lockfile ${flags}`,
      upgrade.length > 0 && `pnpm update --recursive --no-save ${flags} ${shellWords(upgrade)}`,
    ),
  }
}

async function yarn({ folder, files, upgrade }: InstallRequest, declared: string): Promise<Recipe> {
  const lock = await files.text(posix.join(folder, 'yarn.lock'))
  const isBerry = lock ? /^__metadata:/m.test(lock) : /^yarn@(?!1\.)/.test(declared)
  const names = upgrade.length > 0 && shellWords(upgrade)
  // Each would rewrite the other's lock file, and Yarn 1 passes over the flag that keeps Berry from running scripts.
  const version = `{ [[ $(yarn --version) ${isBerry ? '!=' : '=='} 1.* ]] || exit 127; }`
  const common = { forUser: 'yarn install', lock: 'yarn.lock' }
  if (!isBerry) {
    const flags =
      '--ignore-scripts --non-interactive --no-progress --production=false --proxy "$HTTP_PROXY" --https-proxy "$HTTP_PROXY"'
    const quiet = 'export YARN_DISABLE_SELF_UPDATE_CHECK=true'
    return {
      ...common,
      program: 'yarn 1',
      line: steps(version, NO_SHELL, quiet, `yarn install ${flags}`, names && `yarn upgrade ${flags} ${names}`),
    }
  }
  const settings =
    'export YARN_ENABLE_IMMUTABLE_INSTALLS=0 YARN_ENABLE_TELEMETRY=0 YARN_HTTP_RETRY=1 ' +
    'YARN_HTTP_PROXY="$HTTP_PROXY" YARN_HTTPS_PROXY="$HTTP_PROXY"'
  return {
    ...common,
    program: 'yarn 3 or later',
    maintains: /^(\.pnp\.|\.yarn\/cache\/)/,
    installsOutside: true,
    line: steps(
      settings,
      version,
      // With scripts off, no `exec:` package is made. Linking with them off would drop what the user has built.
      'YARN_ENABLE_SCRIPTS=0 yarn install --mode=update-lockfile',
      names && `YARN_ENABLE_SCRIPTS=0 yarn up --recursive --mode=update-lockfile ${names}`,
      'yarn install --mode=skip-build',
    ),
  }
}

/** By the files that they keep in the project, and the one that they leave among installed packages. */
const MANAGERS = [
  { name: 'pnpm', keeps: ['pnpm-lock.yaml', WORKSPACE_FILE], leaves: '.modules.yaml' },
  { name: 'yarn', keeps: ['yarn.lock'], leaves: '.yarn-integrity' },
  { name: 'npm', keeps: ['package-lock.json', 'npm-shrinkwrap.json'], leaves: '.package-lock.json' },
  { name: 'bun', keeps: ['bun.lock', 'bun.lockb'], leaves: '.bun' },
]

function managerInUse({ root, folder, files }: InstallRequest): string {
  const locking = MANAGERS.filter(({ keeps }) => keeps.some(name => files.has(posix.join(folder, name))))
  const possible = locking.length > 0 ? locking : MANAGERS
  const used = possible.find(({ leaves }) => existsSync(join(root, folder, 'node_modules', leaves)))
  return (used ?? locking[0])?.name ?? 'npm'
}

export const JAVASCRIPT: Ecosystem = {
  isManifest: path => ['package.json', WORKSPACE_FILE].includes(posix.basename(path)),
  read(path, text) {
    const document = parse(path, text)
    const settings = settingsAsNeeds(document, path.endsWith('.json') ? SOURCES.map(key => `pnpm.${key}`) : SOURCES)
    return {
      needs: [...GROUPS.flatMap(group => needsIn(group, valueAt(document, group))), ...settings],
      rest: [withKeysOf({}, document, RECORDED), `${valueAt(document, 'packageManager')}`.split('@')[0]],
    }
  },
  forInstall(path, text, trusted) {
    const document = withKeysOf(trusted ? parse(path, trusted) : {}, parse(path, text), [...GROUPS, ...RECORDED])
    // npm indents a new lock file as the manifest is.
    return path.endsWith('.json')
      ? `${JSON.stringify(document, null, /^[ \t]+/m.exec(text)?.[0] ?? 2)}\n`
      : stringifyYaml(document)
  },
  withoutNeeds: (path, text) => withKeysOf(parse(path, text), {}, GROUPS),
  locks: {
    'package-lock.json': npmPackages,
    'npm-shrinkwrap.json': npmPackages,
    'pnpm-lock.yaml': text =>
      captures(text, /^ {2}'?\/?((?:@[^/\s]+\/)?[^@/\s']+)[@/]([^\s(']+)\S*:\n {4}resolution:/gm),
    'yarn.lock': text => captures(text, /^"?(@?[^@\s"]+)@.*:\n {2}version:? "?([^"\s]+)/gm),
  },
  async folderFor(path, files) {
    const [own = '.', ...above] = foldersUp(path)
    for (const folder of above) if (await isMember(own, folder, files)) return folder
    return own
  },
  settings: {
    inProject: ['.npmrc', '.yarnrc', '.yarnrc.yml'],
    elsewhere: ({ HOME = homedir(), XDG_CONFIG_HOME = join(HOME, '.config'), ...env }) => [
      ...['.npmrc', '.yarnrc', '.yarnrc.yml'].map(name => join(HOME, name)),
      ...['rc', 'config.yaml', 'auth.ini'].map(name => join(XDG_CONFIG_HOME, 'pnpm', name)),
      ...Object.keys(env).flatMap(name => (/^npm_config_(user|global)config$/i.test(name) ? env[name] : [])),
      join(dirname(process.execPath), '../etc/npmrc'),
      '/etc/npmrc',
    ],
    variables: /^(p?npm_config|yarn|corepack)_/i,
    registries: ['https://registry.npmjs.org', 'https://registry.yarnpkg.com'],
  },
  async recipe(request) {
    const { folder, files } = request
    const declared = `${valueAt(await documentAt(files, posix.join(folder, 'package.json')), 'packageManager') ?? ''}`
    const manager = declared.split('@')[0] || managerInUse(request)
    if (manager === 'npm') return npm(request)
    if (manager === 'pnpm') return pnpm(request)
    return manager === 'yarn' ? yarn(request, declared) : because('install.unknownManager', manager)
  },
}

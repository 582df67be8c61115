// uv, where a project has its lock file, and else pip. Both take wheels only, as anything else would have to be built.
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { isAbsolute, join, posix, resolve } from 'node:path'
import { because } from '../../../messages/reason.ts'
import { shellWords } from '../../checks/shell.ts'
import { entriesIn } from '../../workspace/folder-contents.ts'
import {
  beyond,
  type Ecosystem,
  foldersUp,
  type InstallRequest,
  type ManifestChange,
  manifestAt,
  type Need,
  nearestWith,
  type Recipe,
  steps,
} from '../ecosystem.ts'
import { tomlPackages } from './cargo.ts'
import { COMPUTED, canonical, isRequirementsFile, PYTHON_MANIFESTS } from './python-manifests.ts'

const OTHER_MANAGERS = { 'poetry.lock': 'Poetry', 'pdm.lock': 'PDM', 'Pipfile.lock': 'Pipenv', 'pixi.lock': 'pixi' }
const WITH_PIP = 'import pip, sys; print(sys.executable)'
/** Prints those of the given packages that no other installed one needs. The project itself is installed from a folder. */
const UNNEEDED = `import re, sys, importlib.metadata as m
plain = lambda line: re.sub(r"[-_.]+", "-", re.match(r"[\\w.-]*", line or "")[0]).lower()
gone = set(sys.argv[1:])
others = [d for d in m.distributions() if d.read_text("RECORD") and "dir_info" not in (d.read_text("direct_url.json") or "")]
needs = [r for d in others if plain(d.metadata["Name"]) not in gone for r in d.requires or []]
print(*gone - {plain(r) for r in needs if "extra" not in r.partition(";")[2]})`
const INDEX_OPTION = /^(-i|-f|--(index-url|extra-index-url|find-links|no-index|trusted-host|pre))\b/

/** The groups in which something was added, changed or removed. */
const changedGroups = ({ before, after }: ManifestChange): string[] => [
  ...new Set([...beyond(after, before), ...beyond(before, after)].map(need => need.group)),
]

/** The project's own environment, which may have any name. */
function environmentOf({ root, folder }: InstallRequest): string | undefined {
  const folders = foldersUp(posix.join(folder, 'file')).map(each => join(root, each))
  const inside = folders.flatMap(each =>
    ['.venv', ...entriesIn(each).map(({ name }) => name)].map(name => join(each, name)),
  )
  const found = inside.filter(path => existsSync(join(path, 'pyvenv.cfg')))
  return found.find(path => path === process.env.VIRTUAL_ENV) ?? found[0]
}

async function uv(request: InstallRequest): Promise<Recipe> {
  const { folder, changes, usersFiles, upgrade } = request
  const wanted = changes.flatMap(change =>
    changedGroups(change).filter(group => change.after.some(need => need.group === group)),
  )
  const groups = wanted.flatMap(group => {
    const [, kind, name] = /^(project\.optional-dependencies|dependency-groups)\.(.*)/.exec(group) ?? []
    return name ? `--${kind === 'dependency-groups' ? 'group' : 'extra'}=${name}` : []
  })
  const had = tomlPackages(await usersFiles.text(posix.join(folder, 'uv.lock'))).map(entry => entry.split(' ')[0] ?? '')
  const environment = process.env.UV_PROJECT_ENVIRONMENT ?? '.venv'
  const hasEnvironment = existsSync(resolve(request.root, folder, environment))
  return {
    program: 'uv',
    forUser: ['uv sync', ...groups].join(' '),
    lock: 'uv.lock',
    installsOutside: !hasEnvironment || isAbsolute(environment),
    // After a change to pyproject.toml, `uv run` would build the project again, for which it needs the network.
    env: hasEnvironment ? { UV_NO_SYNC: '1' } : { UV_OFFLINE: '1' },
    // An exact sync would also remove the project itself, and the extras that the user chose.
    line: steps(
      'export UV_PYTHON_DOWNLOADS=never UV_LINK_MODE=copy UV_COMPILE_BYTECODE=0 UV_FROZEN=0 UV_LOCKED=0',
      `uv lock --no-build ${shellWords(upgrade.map(name => `--upgrade-package=${name}`))}`,
      `gone=$(printf '%s\\n' ${shellWords(had)} | grep -vxFf <(sed -n 's/^name = "\\(.*\\)"$/\\1/p' uv.lock) || true)`,
      hasEnvironment && `{ [ -z "$gone" ] || uv pip uninstall --python ${shellWords([environment])} $gone; }`,
      `uv sync --frozen --inexact --no-build --no-install-workspace --all-packages ${shellWords(groups)}`,
    ),
  }
}

/** As a line of a requirements file. What comes from elsewhere is the user's own, and is installed or not as they left it. */
function lineFor({ folder, root }: InstallRequest, manifest: string, { name, spec, from }: Need): string[] {
  if (from === 'registry') return name ? [`${name}${/^-/.test(spec) ? ' ' : ''}${spec}`] : []
  if (from === 'elsewhere') return []
  if (name === '-c') return [`-c ${JSON.stringify(join(root, posix.dirname(manifest), spec))}`]
  return name === '-r'
    ? []
    : [`./${posix.relative(folder, posix.join(manifest.endsWith('.txt') ? folder : posix.dirname(manifest), spec))}`]
}

async function pip(request: InstallRequest): Promise<Recipe> {
  const { folder, changes, files } = request
  const paths = files.paths.filter(path => PYTHON_MANIFESTS.isManifest(path) && pipFolder(path) === folder)
  const siblings = await Promise.all(
    paths.map(async path => ({ path, before: [], after: (await manifestAt(PYTHON, files, path))?.needs ?? [] })),
  )
  const isConstraints = ({ path }: ManifestChange): boolean => /constraints[^/]*$/.test(path)
  const constrained = changes.some(isConstraints)
    ? siblings.filter(({ after }) => after.some(({ name }) => name === '-c'))
    : []
  const listed = [...changes, ...constrained].filter(change => !isConstraints(change))
  const wanted = listed.flatMap(change => {
    const groups = ['project.dependencies', ...changedGroups(change)]
    const needs = change.after.filter(({ group }) => groups.includes(group) && !group.startsWith('tool.uv'))
    return needs.flatMap(need => lineFor(request, change.path, need))
  })
  const all = siblings.flatMap(({ after }) => after)
  const options = new Set(all.flatMap(({ name }) => (INDEX_OPTION.test(name) ? name : [])))
  const kept = new Set(all.map(({ name }) => canonical(name)))
  const gone = listed
    .flatMap(({ before }) => before)
    .filter(({ name, from }) => from !== 'elsewhere' && name[0] !== '-' && !kept.has(canonical(name)))
  const environment = environmentOf(request)
  const python = shellWords([environment ? join(environment, 'bin/python') : 'python3'])
  const forUser = listed.flatMap(({ path }) =>
    isRequirementsFile(path) ? `-r ${posix.relative(folder, path)}` : '-e .',
  )
  return {
    program: 'python3 with pip',
    forUser: `pip install ${[...new Set(forUser)].join(' ') || '-r requirements.txt'}`,
    installsOutside: !environment,
    // The install comes last: a wheel can hold a file that every later start of Python runs.
    line: steps(
      'export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_INPUT=1 PIP_BREAK_SYSTEM_PACKAGES=1 PIP_RETRIES=1 PIP_PROXY="$HTTP_PROXY" PIP_NO_CACHE_DIR=1',
      // The real program and not pyenv's wrapper, which fails where it cannot write. uv makes environments without pip.
      `{ first=$(${python} -c "${WITH_PIP}" || python3 -c "${WITH_PIP}") || exit 127; } 2>/dev/null`,
      'pip=("$first" -m pip)',
      environment !== undefined && `{ [ "$first" = ${python} ] || pip+=(--python ${python}); }`,
      gone.length > 0 &&
        `{ "\${pip[@]}" uninstall --yes $(${python} -c ${shellWords([UNNEEDED, ...gone.map(({ name }) => canonical(name))])}) || true; }`,
      `printf '%s\\n' ${shellWords([...options, ...wanted])} > /tmp/requirements.txt`,
      `"\${pip[@]}" install --only-binary=:all: --progress-bar=off -r /tmp/requirements.txt`,
    ),
  }
}

const pipFolder = (path: string): string => posix.dirname(path.replace(/(^|\/)requirements\//, '$1'))

export const PYTHON: Ecosystem = {
  ...PYTHON_MANIFESTS,
  buildsFolders: true,
  locks: { 'uv.lock': tomlPackages },
  folderFor: async (path, files) =>
    (path.endsWith('.toml') ? nearestWith('uv.lock', path, files) : undefined) ?? pipFolder(path),
  settings: {
    inProject: ['uv.toml', '.venv/pip.conf', 'venv/pip.conf'],
    elsewhere: ({ HOME = homedir(), XDG_CONFIG_HOME = join(HOME, '.config'), VIRTUAL_ENV, CONDA_PREFIX, ...env }) => [
      ...[XDG_CONFIG_HOME, '/etc', '/etc/xdg'].flatMap(folder => [
        join(folder, 'pip/pip.conf'),
        join(folder, 'uv/uv.toml'),
      ]),
      ...[join(HOME, '.pip'), '/etc', VIRTUAL_ENV, CONDA_PREFIX].map(folder => folder && join(folder, 'pip.conf')),
      env.PIP_CONFIG_FILE,
      env.UV_CONFIG_FILE,
    ],
    variables: /^(PIP|UV)_/,
    registries: ['https://pypi.org'],
  },
  async recipe(request) {
    const { folder, files, changes } = request
    const other = Object.entries(OTHER_MANAGERS).find(([name]) => files.has(posix.join(folder, name)))?.[1]
    if (other) return because('install.unknownManager', other)
    if (/^\[tool\.poetry\.dependencies\]/m.test(await files.text(posix.join(folder, 'pyproject.toml'))))
      return because('install.unknownManager', 'Poetry')
    const computed = changes.find(change => changedGroups(change).includes(COMPUTED))
    if (computed) return because('install.computed', computed.path)
    const onlyLists = changes.length > 0 && changes.every(({ path }) => !path.endsWith('.toml'))
    return files.has(posix.join(folder, 'uv.lock')) && !onlyLists ? uv(request) : pip(request)
  },
}

// The project's own linters and type checkers. Each that passes on the user's unchanged files becomes a guard.
import { createHash } from 'node:crypto'
import type { Guard } from '../checks/check.ts'
import type { Conditions } from '../checks/trial.ts'
import type { CheckedRun } from '../run.ts'
import type { Tree } from '../workspace/store.ts'
import type { Workspace } from '../workspace/workspace.ts'
import type { GivenGuard } from './calibrate-guards.ts'
import { packageScripts, wordsInCommands } from './test-settings.ts'

const LONGEST_SECONDS = 300
const SCRIPT_NAMES = [/^(lint|(test|check):lint)$/, /^((test|check|lint)[:-])?(type-?check|types|tsc)$/]
const REWRITES_OR_WAITS = /\s(--(fix|write|apply|watch)|-w)\b/

interface Linter {
  program: string
  command: string
  /** Files at the top that show the project to use it. */
  files?: RegExp
  /** Its section in a Python project's shared settings. */
  section?: RegExp
}

const LINTERS: Linter[] = [
  { program: 'eslint', command: 'npx --no-install eslint .', files: /^(\.eslintrc(\.\w+)?|eslint\.config\.\w+)$/ },
  { program: 'biome', command: 'npx --no-install biome lint .', files: /^biome\.jsonc?$/ },
  { program: 'tsc', command: 'npx --no-install tsc --noEmit', files: /^tsconfig\.json$/ },
  { program: 'ruff', command: 'ruff check --no-fix .', files: /^\.?ruff\.toml$/, section: /^\[tool\.ruff\b/m },
  { program: 'flake8', command: 'flake8', files: /^\.flake8$/, section: /^\[flake8\]/m },
  // Without arguments it checks the files that its settings name.
  { program: 'mypy', command: 'mypy', section: /^\[(tool\.)?mypy\][^[]*^(files|packages|modules)\s*=/m },
  { program: 'mypy', command: 'mypy .', files: /^\.?mypy\.ini$/, section: /^\[(tool\.)?mypy\]/m },
  { program: 'pyright', command: 'pyright', files: /^pyrightconfig\.json$/, section: /^\[tool\.pyright\]/m },
  { program: 'vet', command: 'go vet ./...', files: /^go\.mod$/ },
  { program: 'golangci-lint', command: 'golangci-lint run', files: /^\.golangci\.\w+$/ },
  { program: 'clippy', command: 'cargo clippy --offline', files: /^\.?clippy\.toml$/, section: /lints\.clippy\]/ },
]
const SHARED_SETTINGS = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'mypy.ini', '.mypy.ini', 'Cargo.toml']

/** Those that the project sets up and that none of `commands` runs already. Its own scripts come first. */
export async function findLinters(workspace: Workspace, tree: Tree, commands: string[]): Promise<Guard[]> {
  const top = (await workspace.list(tree)).filter(path => !path.includes('/'))
  const textOf = async (path: string) => (top.includes(path) ? `${await workspace.read(tree, path)}` : '')
  const settings = (await Promise.all(SHARED_SETTINGS.map(textOf))).join('\n')
  const scripts = Object.entries(await packageScripts(workspace, tree))
  const possible: Linter[] = [
    ...SCRIPT_NAMES.flatMap(pattern => {
      const [name] = scripts.find(([each, line]) => pattern.test(each) && !REWRITES_OR_WAITS.test(`${line}`)) ?? []
      return name ? { program: name, command: `npm run ${name}` } : []
    }),
    ...(/^lint\s*:(?!=)/m.test(await textOf('Makefile')) ? [{ program: 'lint', command: 'make lint' }] : []),
    ...LINTERS.filter(({ files, section }) => top.some(path => files?.test(path)) || section?.test(settings)),
  ]
  const found: Guard[] = []
  for (const { program, command } of possible) {
    const running = await wordsInCommands(workspace, tree, [...commands, ...found.map(each => each.command)])
    if (!running.has(program)) found.push({ name: command.replace(/^npx --no-install | (--\S+|\.\S*)/g, ''), command })
  }
  return found
}

/** Those that `guards` lack, and that pass on the user's files and leave them alone. */
export async function passingLinters(
  { state, workspace, checker }: CheckedRun,
  guards: Guard[],
  conditions: Conditions,
): Promise<GivenGuard[]> {
  const { origin } = state
  // The user did not ask for these, so they are asked for neither the network nor the cluster.
  const unasked = { ...conditions, timeoutSeconds: LONGEST_SECONDS, local: true, unreviewed: true }
  const files = new Set(await workspace.list(origin))
  const passing: GivenGuard[] = []
  for (const check of await findLinters(
    workspace,
    origin,
    guards.map(guard => guard.command),
  )) {
    // Named after what it depends on, so that it runs once however often this is asked.
    const hash = createHash('sha256')
      .update(JSON.stringify([origin, check.command, conditions.setup]))
      .digest('hex')
    const [result] = await checker.run(`linter-${hash.slice(0, 8)}`, [{ tree: origin, check }], unasked)
    if (result?.passed && !result.touched?.some(path => files.has(path))) passing.push({ ...check, purpose: 'lint' })
  }
  return passing
}

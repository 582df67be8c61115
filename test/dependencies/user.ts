// A user with a home folder of their own and a project whose packages they have installed, and the engine's checks on it.
import { execFile, execFileSync } from 'node:child_process'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'
import which from 'which'
import { inEnglish } from '../../_router-shared/src/messages/reason.ts'
import { openChecker } from '../../_router-shared/src/ultra/checks/checker.ts'
import { scratch } from '../rig/scratch.ts'
import { needsSeal, openSealed } from '../rig/sealed.ts'
import { write } from '../workspace/fixtures.ts'

const MANAGERS = process.env.TEST_MANAGERS ?? join(homedir(), '.cache/router-trio-managers')
const FOLDERS = {
  pnpm: 'pnpm/node_modules/.bin',
  yarn: 'yarn/node_modules/.bin',
  berry: 'cli-dist/node_modules/.bin',
  uv: 'uv/bin',
}
const OF_MANAGERS = /^(npm_|yarn_|pip_|uv_|cargo_|go[a-z]+$|xdg_|virtual_env|corepack)|_proxy$/i
const { NODE_TEST_CONTEXT: _, ...inherited } = process.env
const machine = {
  RUSTUP_HOME: join(homedir(), '.rustup'),
  ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !OF_MANAGERS.test(name))),
}

export const pathWith = (manager?: string): string =>
  [...(manager in FOLDERS ? [join(MANAGERS, FOLDERS[manager])] : []), machine.PATH].join(delimiter)

export function needs(manager: string) {
  const path = manager in FOLDERS ? join(MANAGERS, FOLDERS[manager]) : machine.PATH
  const isThere = which.sync(manager === 'berry' ? 'yarn' : manager, { path, nothrow: true })
  return { skip: needsSeal.skip || (!isThere && `${manager} is missing: see scripts/package-managers.sh`) }
}

/** The engine reads this process's variables, so tests that use this run one after another. */
export async function userWith(
  files,
  { manager = '', home: homeFiles = {}, env: more = {}, secrets = {}, setUp = 'true', folder = '' } = {},
) {
  const [root, home] = [scratch('project'), scratch('user')]
  write(root, files)
  write(home, homeFiles)
  const env = { ...machine, HOME: home, PATH: pathWith(manager), DSH_HOME: process.env.DSH_HOME, ...more }
  for (const name of Object.keys(process.env)) delete process.env[name]
  Object.assign(process.env, env, secrets)
  const atHome = async (line: string) => (await promisify(execFile)('bash', ['-c', line], { cwd: root })).stdout.trim()
  await atHome(setUp)
  const { workspace, base, shell, output } = await openSealed(join(root, folder), { base: env })
  const saved = new Map<string, string>()
  const state = { origin: base, brief: {}, checks: new Map() }
  const ledger = {
    state,
    dir: scratch('run'),
    save: (file, text) => saved.set(file, text),
    record: ({ results }) => Object.entries(results).map(pair => state.checks.set(...pair)),
  }
  const resumed = (shells = {}) =>
    openChecker(ledger, workspace, { local: shell, ...shells }, new AbortController().signal)
  const checker = resumed()
  const conditions = { timeoutSeconds: 300, generatedFiles: [], isSealed: () => false }
  return {
    root,
    home,
    base,
    workspace,
    shell,
    output,
    atHome,
    resumed,
    run: { ...ledger, workspace, checker },
    text: async (tree, path) => `${(await workspace.read(tree, path)) ?? ''}`,
    /** Every file of the project and the home folder, with the time of its last change. */
    stamp: () =>
      `${execFileSync('find', [root, home, '-name', '.router', '-prune', '-o', '!', '-type', 'd', '-printf', '%p %T@ %s\n'])}`,
    /** The tree with these edits and its lock files, or why it has none. */
    async change(edits, upgrade?) {
      const { tree, problem } = await checker.installer.withLocks(await workspace.withFiles(base, edits), base, upgrade)
      return { tree, kind: problem?.kind, why: problem && inEnglish(problem.reason) }
    },
    /** What a check prints on this tree, or why it fails. */
    async check(tree, command, by = checker) {
      const [{ log, problem }] = await by.run(
        `job-${state.checks.size}`,
        [{ tree, check: { name: 'it', command } }],
        conditions,
      )
      const printed = saved.get(log).split('\n').slice(2).join('\n').trim()
      return problem ? `${inEnglish(problem)}\n${printed}` : printed
    },
  }
}

// Runs the built router-trio command as a user would, and makes other copies of the package to run it from.
import { execFileSync, spawnSync } from 'node:child_process'
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { TestContext } from 'node:test'
import { packagePath } from '../../_router-shared/src/package-path.ts'
import { startHost } from '../rig/host.ts'
import { startMockModel } from '../rig/mock-model.ts'
import { scratch } from '../rig/scratch.ts'

/** The caller's own dsh and lanes stay out of the tests. */
const PATH = (process.env.PATH ?? '')
  .split(':')
  .filter(dir => !existsSync(join(dir, 'dsh')))
  .join(':')

/** Nothing listens on the model's address: a request would fail, and never leave the machine. */
export const environment = (home: string | undefined, extra = {}) => ({
  PATH,
  HOME: scratch('user'),
  DSH_HOME: home,
  DSH_TELEMETRY_DISABLED: '1',
  DEEPSEEK_BASE_URL: 'http://127.0.0.1:9',
  ...extra,
})

export function routerTrio(home: string | undefined, args: string[], { root = packagePath(), env = {} } = {}) {
  const bin = join(root, 'bin', 'router-trio.mjs')
  return spawnSync(process.execPath, [bin, ...args], { env: environment(home, env), encoding: 'utf8' })
}

export function put(path: string, content: string | Buffer, mode?: number): string {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, content, { mode })
  return path
}

export const read = (...path: string[]): string => readFileSync(join(...path), 'utf8')

/** Every folder and file under `dir`, with each file's bytes. */
export function snapshot(dir: string): Record<string, string> {
  const names = readdirSync(dir, { recursive: true, encoding: 'utf8' }).sort()
  const content = (path: string) => (statSync(path).isDirectory() ? 'folder' : readFileSync(path, 'latin1'))
  return Object.fromEntries(names.map(name => [name, content(join(dir, name))]))
}

/** A built copy of the package, to be altered into another release. */
export function copyOfRelease(): string {
  const root = scratch('release')
  const parts = ['bin', '_router-shared/entry.mjs', '_router-shared/dist', 'router-standard', 'router-spec']
  for (const part of [...parts, 'router-ultra', 'persona']) {
    cpSync(packagePath(part), join(root, part), { recursive: true })
  }
  return root
}

/** What a clone of the working tree would hold, as a git repository: nothing installed, nothing built. */
export function freshClone(): string {
  const root = scratch('clone')
  const git = (cwd: string, ...args: string[]) => execFileSync('git', args, { cwd, encoding: 'utf8' })
  for (const file of git(packagePath(), 'ls-files', '-zco', '--exclude-standard').split('\0')) {
    if (file && existsSync(packagePath(file))) cpSync(packagePath(file), join(root, file))
  }
  git(root, 'init', '-q')
  git(root, 'add', '-A')
  git(root, '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Release', '--no-gpg-sign')
  return root
}

/** Each of doctor's checks as "status detail", and its exit code. The trial run takes seconds, so it is asked for. */
export function doctor(home: string, { trial = false, ...options } = {}): Record<string, string> {
  const { status, stdout } = routerTrio(home, ['doctor', '--json', ...(trial ? [] : ['--quick'])], options)
  const checks = JSON.parse(stdout).checks.map(check => [check.name, `${check.status} ${check.detail}`])
  return { ...Object.fromEntries(checks), exit: status }
}

/** A real host on the home as it is, with a scripted model. Both stop when the test ends. */
export async function bootHost(t: TestContext, home: string) {
  const model = await startMockModel()
  t.after(() => model.stop())
  const host = await startHost({ home, cwd: scratch('workspace'), modelUrl: model.url })
  t.after(() => host.stop())
  return { host, model }
}

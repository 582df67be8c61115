import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { packagePath } from '../../_router-shared/src/package-path.ts'
import { copyOfRelease, put, read, routerTrio } from '../install/cli.ts'
import { scratch } from '../rig/scratch.ts'

const home = scratch('home')

test('--version prints the version of the package', () => {
  const { version } = JSON.parse(read(packagePath('package.json')))
  assert.equal(routerTrio(home, ['--version']).stdout, `${version}\n`)
  assert.deepEqual(JSON.parse(routerTrio(home, ['--version', '--json']).stdout), { version })
})

test('every command in --help loads, has help of its own and takes --json', () => {
  const names = [...routerTrio(home, ['--help']).stdout.matchAll(/^ {2}(\w+) {2}/gm)].map(([, name]) => name)
  assert.ok(names.includes('doctor'))
  for (const name of names) {
    const { status, stdout } = routerTrio(home, [name, '--help'])
    assert.equal(status, 0)
    assert.match(stdout, new RegExp(`^Usage: router-trio ${name} [^]*--json`))
  }
})

test('bad usage exits with 2 and points to the help', () => {
  for (const args of [
    ['instal'],
    ['constructor'],
    ['--nope'],
    ['install', '--nope'],
    ['install', '--default'],
    ['install', 'x'],
  ]) {
    const { status, stdout, stderr } = routerTrio(home, args)
    assert.deepEqual([status, stdout], [2, ''], args.join(' '))
    assert.match(stderr, /^router-trio: .+\nSee: router-trio (install )?--help\n$/)
  }
})

test('a failure exits with 1 and no stack trace, as JSON under --json wherever that stands', () => {
  const broken = scratch('home')
  put(join(broken, 'settings.yaml'), 'a: [')
  const plain = routerTrio(broken, ['install'])
  assert.equal(plain.status, 1)
  assert.match(plain.stderr, /^router-trio: .*settings\.yaml.*\n$/)
  const { error, exitCode } = JSON.parse(routerTrio(broken, ['--json', 'install']).stdout)
  assert.deepEqual([`router-trio: ${error}\n`, exitCode], [plain.stderr, 1])
})

test('a reader that closes the pipe causes no error', async () => {
  const child = spawn(process.execPath, [packagePath('bin', 'router-trio.mjs'), '--help'])
  child.stdout.destroy()
  const [[code], stderr] = await Promise.all([once(child, 'close'), child.stderr.toArray()])
  assert.deepEqual([code, stderr], [0, []])
})

test('a copy that was never built says what to run', () => {
  const root = copyOfRelease()
  rmSync(join(root, '_router-shared', 'dist'), { recursive: true })
  const { status, stderr } = routerTrio(home, ['install'], { root })
  assert.equal(status, 1)
  assert.match(stderr, /never built[\s\S]*npm install/)
})

test('-v and help COMMAND are --version and COMMAND --help', () => {
  assert.equal(routerTrio(home, ['-v']).stdout, routerTrio(home, ['--version']).stdout)
  assert.match(routerTrio(home, ['help', 'undo']).stdout, /^Usage: router-trio undo/)
  assert.equal(routerTrio(home, ['help', 'nope']).status, 2)
})

test('the install that moves commands away from the home of npm start says what stays behind', () => {
  const env = { HOME: scratch('user') }
  routerTrio(join(env.HOME, '.dsh-router-trio'), ['install'], { env })
  assert.match(routerTrio(undefined, ['install'], { env }).stdout, /Commands now use .*\.dsh, .*key.*stays behind/)
  assert.doesNotMatch(routerTrio(undefined, ['install'], { env }).stdout, /stays behind/)
})

// The package as users get it: packed, from a git URL, and as a fresh clone.
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { type TestContext, test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { pinnedDsh } from '../../_router-shared/src/cli/dsh.ts'
import { packagePath } from '../../_router-shared/src/package-path.ts'
import { PRESET_IDS } from '../../_router-shared/src/routing/tiers.ts'
import { questionDemo } from '../../examples/demo/question.ts'
import { bootHost, doctor, environment, freshClone, put, read } from '../install/cli.ts'
import { cliCommand, foreground } from '../rig/cli.ts'
import { LONG } from '../rig/long.ts'
import { startMockModel } from '../rig/mock-model.ts'
import { alive, processTree } from '../rig/processes.ts'
import { wordCount } from '../rig/runs.ts'
import { scratch } from '../rig/scratch.ts'
import { scriptedModel } from '../rig/script.ts'
import { waitFor } from '../rig/wait-for.ts'

const npm = (cwd: string, ...args: string[]): string =>
  execFileSync('npm', [...args, '--prefer-offline', '--no-audit', '--no-fund'], {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
  })

/** A clone that borrows this checkout's installed libraries and host. */
function preparedClone(): string {
  const root = freshClone()
  for (const dir of ['node_modules', join('pinned-host', 'node_modules')]) {
    symlinkSync(realpathSync(packagePath(dir)), join(root, dir))
  }
  return root
}

async function installsAndRoutes(t: TestContext, ...spec: string[]): Promise<string> {
  const prefix = scratch('global')
  npm(prefix, 'install', '--global', '--prefix', prefix, ...spec)
  const home = scratch('home')
  execFileSync(join(prefix, 'bin', 'router-trio'), ['install'], { env: environment(home) })
  const { host } = await bootHost(t, home)
  for (const preset of PRESET_IDS) {
    const session = await host.newSession({ preset })
    assert.equal((await session.send('Fix the crash in parser.js')).text, 'ok')
    assert.match((await session.command('/route')).text, /single:spec|single:full|ultra/)
    assert.doesNotMatch(JSON.stringify(await session.events()), /Router Trio warning/)
  }
  return join(prefix, 'lib', 'node_modules', 'router-trio')
}

test('the packed package routes and runs on a real host, with licences, and without dependencies or a pools.json', async t => {
  const clone = preparedClone()
  put(join(clone, 'router-ultra', 'pools.json'), '{}')
  assert.equal(execFileSync('git', ['status', '--porcelain'], { cwd: clone, encoding: 'utf8' }), '')
  const installed = await installsAndRoutes(t, join(clone, npm(clone, 'pack', '--silent').trim()))
  for (const absent of ['node_modules', 'test', 'router-ultra/pools.json']) {
    assert.ok(!existsSync(join(installed, absent)), absent)
  }
  assert.match(read(installed, '_router-shared', 'dist', 'THIRD-PARTY-LICENSES.txt'), /^yaml \S+ \(ISC\)\n\nCopyright/m)

  const model = await startMockModel(scriptedModel(questionDemo))
  t.after(() => model.stop())
  const command = cliCommand({ home: scratch('home'), modelUrl: model.url }, [])
  const args = [join(installed, 'bin', 'router-trio.mjs'), 'run', '--json', questionDemo.brief.task]
  const { outcome, report } = JSON.parse((await foreground({ ...command, args }, wordCount()).ended).stdout)
  assert.equal(outcome, 'answered')
  assert.match(read(report), /alphabetical order/)
})

test('the package installs from a git URL, with its script allowed, and routes on a real host', LONG, async t => {
  await installsAndRoutes(t, '--allow-scripts=router-trio', `git+${pathToFileURL(freshClone())}`)
})

test('npm install and npm install -g . in a clone give a working command', LONG, () => {
  const [root, prefix] = [freshClone(), scratch('global')]
  npm(root, 'install')
  npm(root, 'install', '--global', '--prefix', prefix, '.')
  const home = scratch('home')
  execFileSync(join(prefix, 'bin', 'router-trio'), ['install', '--default', 'router-standard'], {
    env: environment(home),
  })
  assert.equal(doctor(home).default, 'ok new sessions use router-standard')
})

const clone = preparedClone()

/** Runs the start script until the page is served, then stops it. Returns what it printed. */
async function start(t: TestContext, env: Record<string, string>): Promise<string> {
  const args = ['scripts/run.mjs', 'scripts/start.ts', '--no-open', '--port', '0']
  const child = spawn(process.execPath, args, { cwd: clone, env })
  t.after(() => child.kill())
  let output = ''
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', text => {
      output += text
    })
  }
  const url = await waitFor(() => {
    assert.equal(child.exitCode, null, output)
    return /dsh web: (http:\S+)\n/.exec(output)?.[1]
  })
  assert.equal((await fetch(url)).status, 200)
  child.kill()
  await once(child, 'close')
  await assert.rejects(fetch(url))
  return output
}

const dshScript = (body: string): string => put(join(scratch('bin'), 'dsh'), `#!/bin/sh\n${body}\n`, 0o755)

test('npm start uses the user’s dsh and home when it mounts the presets, and leaves their default alone', async t => {
  const { node, path } = pinnedDsh()
  const home = scratch('home')
  const output = await start(t, environment(home, { ROUTER_TRIO_DSH: dshScript(`exec "${node}" "${path}" "$@"`) }))
  assert.ok(output.includes('Starting your dsh') && output.includes(`DSH_HOME=${home}`), output)
  assert.ok(existsSync(join(home, '.agent-presets', 'router-ultra')))
  assert.ok(!existsSync(join(home, 'settings.yaml')))
})

test('npm start says why the user’s dsh will not do, and runs the pinned one in a home of its own', async t => {
  const home = scratch('home')
  const env = environment(home, { ROUTER_TRIO_DSH: dshScript('echo "Error: needs a newer Node" >&2; exit 1') })
  const output = await start(t, env)
  assert.match(output, /Not using your dsh: .*needs a newer Node[\s\S]*Starting the pinned DSH[\s\S]*DEEPSEEK_API_KEY/)
  assert.deepEqual(readdirSync(home), [])
  assert.match(read(env.HOME, '.dsh-router-trio', 'settings.yaml'), /default: router-standard/)
})

test('npm start on a busy port says to pass another, and the host does not outlive a killed npm', async t => {
  const env = environment(scratch('home'), { npm_config_update_notifier: 'false' })
  const npmStart = port => foreground({ file: 'npm', args: ['start', '--', '--no-open', '--port', port], env }, clone)
  const first = npmStart('0')
  t.after(() => first.child.kill())
  let output = ''
  first.child.stdout.on('data', text => {
    output += text
  })
  const url = await waitFor(() => /dsh web: (http:\S+)\n/.exec(output)?.[1], 'the page', 60_000)
  const { code, stderr } = await npmStart(new URL(url).port).ended
  assert.equal(code, 1)
  assert.match(stderr, /the port is in use.*--port/)

  const processes = processTree(first.child.pid)
  first.child.kill('SIGKILL')
  await waitFor(() => alive(processes).length === 0, 'every process to end')
})

// The commands that drive a headless DSH, and those that act on the runs that it leaves. The model is scripted.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { criteriaDemo } from '../../examples/demo/criteria.ts'
import { environment } from '../install/cli.ts'
import { browserStandIn } from '../rig/browser-stand-in.ts'
import { cliCommand, foreground } from '../rig/cli.ts'
import { startMockModel } from '../rig/mock-model.ts'
import { crash } from '../rig/processes.ts'
import {
  APPLIED,
  git,
  gitClean,
  repeatedWork,
  runIn,
  stuckRun,
  TASK,
  terminalScene,
  worktreesLeft,
  writePools,
} from '../rig/runs.ts'
import { call, dutyOf, scriptedModel, submit, write } from '../rig/script.ts'
import { waitFor } from '../rig/wait-for.ts'

async function jsonOf(ended, code = 0) {
  const result = await ended
  assert.equal(result.code, code, result.stdout + result.stderr)
  return JSON.parse(result.stdout)
}

test('a small task is done by the lead, under any preset', async t => {
  const { root, home, model, cli } = await terminalScene(t, criteriaDemo)
  model.respond = ({ step }) => (step === 0 ? { toolCalls: [write('note.txt', 'hi')] } : '写好了。')
  assert.deepEqual(await cli('run', 'Write "hi"\nto note.txt'), { code: 0, stdout: '写好了。\n', stderr: '' })
  assert.ok(model.requests[0].userTexts.includes('Write "hi"\nto note.txt'))
  assert.ok(model.requests[0].toolNames.includes('ultra_run'))
  assert.equal(git(root, 'status', '--porcelain'), '?? note.txt\n')

  model.respond = () => 'ok'
  for (const preset of ['router-standard', 'router-spec']) {
    assert.deepEqual(await jsonOf(cli('run', '--json', '--preset', preset, TASK)), { reply: 'ok' })
    assert.ok(!model.requests.at(-1).toolNames.includes('ultra_run'))
  }
  writeFileSync(join(home, 'constitution.md'), 'No labels here.\n')
  const { stderr } = await cli('run', '--preset', 'router-spec', TASK)
  assert.match(stderr, /Router Trio warning: cannot use .*constitution\.md: no line starts with/)
})

test('bad usage exits 2, and a refused key, a missing key or a bad set-up exits 1 with the cause', async t => {
  const env = {}
  const { root, home, model, cli } = await terminalScene(t, criteriaDemo, env)
  for (const args of [['run'], ['run', '--preset', 'x', 'hi'], ['run', '--dir', 'README.md', 'hi'], ['undo', 'a', 'b']])
    await jsonOf(cli(...args, '--json'), 2)
  assert.match((await jsonOf(cli('resume', '--json'), 1)).error, /no run/)

  writePools(home, '{ "lanse": {} }')
  assert.match((await jsonOf(cli('run', '--json', TASK), 1)).error, /pools\.json.*lanse/)
  assert.equal(model.requests.length, 0)
  writePools(home, { runner: {} })
  assert.match((await jsonOf(cli('run', '--json', TASK), 1)).error, /--allow-cluster/)
  assert.equal(model.requests.length, 1)
  writePools(home, {})

  for (const args of [
    ['--rounds', '0', 'hi'],
    ['--brief', 'a.yaml', 'hi'],
    ['--review', '--preset', 'router-spec', 'hi'],
  ])
    await jsonOf(cli('run', '--json', ...args), 2)
  assert.match((await jsonOf(cli('run', '--json', '--brief', 'a.yaml'), 1)).error, /a\.yaml: there is no such file/)
  const refused = { toolCalls: [call('ultra_run', { task: TASK, kind: 'feature', size: 'M' })] }
  model.respond = ({ step }) => (step === 0 ? refused : 'I give up.')
  assert.match((await jsonOf(cli('run', '--json', TASK), 1)).error, /no run was started: kind must be.*\n.*I give up/)

  model.respond = () => ({ status: 401, error: 'Bad key' })
  assert.match((await jsonOf(cli('run', '--json', TASK), 1)).error, /401: Bad key.*Check the key/)
  const dead = await startMockModel(() => '')
  await dead.stop()
  env.DEEPSEEK_BASE_URL = dead.url
  assert.match((await jsonOf(cli('run', '--json', TASK), 1)).error, /could not be reached.*DEEPSEEK_BASE_URL/)
  env.DEEPSEEK_API_KEY = ''
  for (const preset of ['router-ultra', 'router-spec'])
    assert.match(
      (await jsonOf(cli('run', '--json', '--preset', preset, TASK), 1)).error,
      /has no key.*DEEPSEEK_API_KEY/,
    )
  assert.ok(!existsSync(join(root, '.router')))
})

test('a manual run is reviewed, listed, reported, applied with and without edits meanwhile, undone and cleaned', async t => {
  const env = {}
  const { root, home, model, cli } = await terminalScene(t, criteriaDemo, env)
  const changes = () => git(root, 'status', '--porcelain')
  writePools(home, { apply: 'manual' })
  assert.equal((await jsonOf(cli('run', '--json', '--review', '--hours', '9', TASK), 4)).pause.cause, 'review')
  const { id, outcome, applied, report } = await jsonOf(cli('resume', '--json'))
  assert.equal(runIn(root).state.terms.caps.maxHours, 9)
  assert.deepEqual([outcome, applied, changes()], ['verified', false, ''])
  assert.equal(model.requests.filter(({ system }) => !dutyOf(system)).length, 1)
  assert.equal((await jsonOf(cli('runs', '--json'))).runs[0].id, id)

  // None of what follows needs a model.
  env.DEEPSEEK_API_KEY = ''
  assert.match((await jsonOf(cli('resume', '--json'), 1)).error, /has finished/)
  assert.equal((await jsonOf(cli('apply', '--json', '--branch', 'csv'))).branch.commits.length, 1)
  assert.equal(git(root, 'diff', '--name-only', 'HEAD', 'csv') + changes(), 'src/cli.js\ntest/csv.test.js\n')
  assert.match((await jsonOf(cli('apply', '--json', '--candidate', '9'), 1)).error, /has no candidate 9/)
  assert.equal((await jsonOf(cli('apply', '--json'))).applied, true)
  assert.equal(changes(), APPLIED)
  assert.match((await cli('apply')).stdout, /already applied/)
  const result = readFileSync(join(root, 'src/cli.js'))
  writeFileSync(join(root, 'src/cli.js'), '// Mine.\n')
  assert.match((await jsonOf(cli('undo', '--json'), 3)).error, /overlap.*src\/cli\.js/)
  writeFileSync(join(root, 'src/cli.js'), result)
  assert.deepEqual(await jsonOf(cli('undo', '--json', id.slice(-4))), { id, undone: true })
  assert.equal(changes(), '')

  for (const [file, content, cause] of [
    ['src/cli.js', '// Mine.\n', /conflicts.*src\/cli\.js/],
    ['src/count.js', 'export const topWords = () => []\n', /breaks/],
  ]) {
    writeFileSync(join(root, file), content)
    assert.match((await jsonOf(cli('apply', '--json'), 3)).error, cause)
    assert.equal(changes(), ` M ${file}\n`)
    git(root, 'checkout', '--quiet', file)
  }
  appendFileSync(join(root, 'README.md'), 'Mine.\n')
  assert.equal((await jsonOf(cli('apply', '--json'))).applied, true)
  assert.equal(changes(), ` M README.md\n${APPLIED}`)
  assert.deepEqual(worktreesLeft(root, home), [])

  assert.deepEqual((await jsonOf(cli('clean', '--json'))).cleaned, [id])
  assert.match((await jsonOf(cli('undo', '--json'), 1)).error, /cleaned.*git apply -R/)
  assert.doesNotMatch(readFileSync(report, 'utf8'), /(ultra|trio) undo/)
  rmSync(report)
  assert.match((await cli('report', '--dir', root)).stdout, /^Verified/)
  assert.match(readFileSync(report, 'utf8'), /A flag in the command/)
})

test('a run from a brief file asks no lead, and exits 3 if it finds nothing', async t => {
  const change = () => [[submit({ summary: 'Nothing.', lesson: 'Nothing works.' })]]
  const { root, home, model, cli } = await terminalScene(t, { ...criteriaDemo, change })
  writeFileSync(join(home, 'task.yaml'), `task: ${TASK}\nkind: criteria\n`)
  const { applied, stop } = await jsonOf(cli('run', '--json', '--brief', join(home, 'task.yaml'), '--rounds', '1'), 3)
  assert.deepEqual([applied, stop.reason], [false, 'maxRounds'])
  assert.ok(model.requests.every(({ system }) => dutyOf(system)))
  assert.equal(git(root, 'status', '--porcelain'), '')
})

async function stuckCommand(t) {
  const scene = await terminalScene(t, criteriaDemo)
  const run = stuckRun(scene.root, scene.home)
  scene.model.respond = scriptedModel(run.script)
  const command = scene.start('run', TASK)
  await run.reached()
  scene.model.respond = scriptedModel(criteriaDemo)
  return { ...scene, run, command }
}

test('a run outlasts a hang-up under nohup; Ctrl-C stops it, clean spares it, and resume finishes it', async t => {
  const { root, home, model, run, command, cli } = await stuckCommand(t)
  command.signal('SIGHUP')
  const { env } = browserStandIn()
  const watcher = foreground(cliCommand({ home, modelUrl: model.url, env }, ['report', '--json', '--open']), root)
  t.after(() => watcher.child.kill())
  const [printed] = await once(watcher.child.stdout, 'data')
  const { status, page } = JSON.parse(printed)
  assert.equal(status, 'running')
  assert.match(await (await fetch(page)).text(), /<title>Running[\s\S]*researcher: A table of formats/)
  assert.match((await cli('status')).stdout, /^Running[\s\S]*A table of formats/)
  assert.match((await cli('steer', 'No', 'new files')).stdout, /Logged for 1 researcher/)
  assert.equal(runIn(root).state.steers[0].text, 'No new files')
  command.signal('SIGINT')
  await run.stopped()
  assert.match(await (await fetch(page)).text(), /<title>Paused/)
  watcher.signal('SIGINT')
  assert.equal((await watcher.ended).code, 0)
  const { code, stdout, stderr } = await command.ended
  assert.equal(code, 130)
  assert.match(stderr, /has started[\s\S]*Ctrl-C[\s\S]*Live page: http:\/\/127\.0\.0\.1:[\s\S]*Round 1/)
  assert.match(stdout, /Paused · Stopped on request[\s\S]*router-trio resume[\s\S]*file:\/\/.*report\.html/)
  assert.doesNotMatch(stdout + stderr, /it was stopped/)
  assert.deepEqual((await jsonOf(cli('clean', '--json'))).kept, [runIn(root).state.id])
  assert.equal((await jsonOf(cli('resume', '--json'))).applied, true)
  assert.deepEqual(repeatedWork(runIn(root).events), [])
})

test('a command that is killed takes its host and run down in good order', async t => {
  const { run, command } = await stuckCommand(t)
  command.signal('SIGKILL')
  await run.stopped()
})

test('a run whose folder is deleted exits 1, and does not offer a resume', async t => {
  const { root, run, command } = await stuckCommand(t)
  gitClean(root)
  const { code, stdout, stderr } = await command.ended
  assert.equal(code, 1)
  assert.match(stderr, /was deleted, so it cannot be resumed[\s\S]*start a new run/)
  assert.doesNotMatch(stdout + stderr, /can be resumed|trio resume/)
  await run.processesGone()
})

test('a host that is killed leaves no process, and clean sweeps its worktrees', async t => {
  const { root, home, run, command, cli } = await stuckCommand(t)
  crash(command.child.pid)
  await run.processesGone()
  await waitFor(async () => (await jsonOf(cli('report', '--json'))).status === 'interrupted', 'the lock to lapse')
  assert.notDeepEqual(worktreesLeft(root, home), [])
  await cli('clean')
  assert.deepEqual(worktreesLeft(root, home), [])
})

test('after npm start with the pinned host, the commands use that host and its home', async t => {
  const { root, model } = await terminalScene(t, criteriaDemo)
  model.respond = () => 'ok'
  const env = environment(undefined, { DEEPSEEK_BASE_URL: model.url })
  const home = join(env.HOME, '.dsh-router-trio')
  const cli = (more, ...args) =>
    foreground({ ...cliCommand({ home, modelUrl: model.url }, args), env: { ...env, ...more } }, root).ended
  await cli({ DSH_HOME: home }, 'install')
  writeFileSync(join(home, '.env'), 'DEEPSEEK_API_KEY=kept-in-that-home\n')
  assert.equal((await cli({}, 'run', 'hi')).stdout, 'ok\n')
  assert.equal(model.requests[0].headers.authorization, 'Bearer kept-in-that-home')
  assert.equal((await jsonOf(cli({}, 'doctor', '--quick', '--json'))).home, home)
  assert.ok(!existsSync(join(env.HOME, '.dsh')))
})

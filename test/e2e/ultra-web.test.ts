// Ultra runs in a real `dsh web`, with a scripted model.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, afterEach, before, test } from 'node:test'
import { poolsFile, presetsDir } from '../../_router-shared/src/home.ts'
import { criteriaDemo } from '../../examples/demo/criteria.ts'
import { questionDemo } from '../../examples/demo/question.ts'
import { copyOfRelease, routerTrio } from '../install/cli.ts'
import { cliCommand, foreground } from '../rig/cli.ts'
import { LONG } from '../rig/long.ts'
import { OPENINGS } from '../rig/openings.ts'
import {
  APPLIED,
  git,
  logged,
  repeatedWork,
  runIn,
  stuckRun,
  TASK,
  wordCount,
  worktreesLeft,
  writePools,
} from '../rig/runs.ts'
import { bash, call, dutyOf, paper, scriptedModel, write } from '../rig/script.ts'
import { copyPresets, type Stage, startStage } from '../rig/stage.ts'
import { waitFor } from '../rig/wait-for.ts'

let stage: Stage
before(async () => {
  stage = await startStage()
})
after(() => stage.stop())
afterEach(() => rmSync(poolsFile(stage.home), { force: true }))

function open(script, cwd = wordCount()) {
  stage.model.respond = scriptedModel(script)
  stage.model.requests.length = 0
  return stage.host.newSession({ preset: 'router-ultra', cwd })
}

const leadRequests = () => stage.model.requests.filter(({ system }) => !dutyOf(system))
const workerRequests = () => stage.model.requests.filter(({ system }) => dutyOf(system))
const notices = async session =>
  (await session.events()).filter(({ type }) => type === 'command/done').map(({ data }) => data.text)
const finalAnswer = session =>
  waitFor(async () => {
    const last = (await session.transcript()).at(-1)
    return last?.role === 'assistant' && last.text.includes('report.html') && (await session.idle()) && last.text
  }, 'the final answer')

async function stuckSession() {
  const root = wordCount()
  const run = stuckRun(root, stage.home)
  const session = await open(run.script, root)
  await session.send(TASK)
  await run.reached()
  return { root, run, session }
}

/** Makes the lead's next step this call, and lets the script do the rest. */
function leadCalls(script, name, args) {
  const calls = [call(name, args)]
  stage.model.respond = request =>
    !dutyOf(request.system) && calls.length > 0 ? { toolCalls: calls.splice(0) } : scriptedModel(script)(request)
}

test('the ultra tools are offered in every tier of router-ultra and in no other preset', async () => {
  stage.model.respond = () => 'ok'
  for (const preset of ['router-ultra', 'router-standard', 'router-spec', 'standard']) {
    for (const { en } of Object.values(OPENINGS)) {
      const session = await stage.host.newSession({ preset })
      await session.send(en)
      const offered = stage.model.requests.at(-1).toolNames.filter(name => name.startsWith('ultra'))
      assert.deepEqual(
        offered.sort(),
        preset === 'router-ultra' ? ['ultra_control', 'ultra_run'] : [],
        `${preset} ${en}`,
      )
      assert.equal((await session.command('/lanes'))?.kind, preset === 'standard' ? undefined : 'success')
    }
  }
})

test('a run in a subfolder is announced, drawn and applied, ends without a request, and can be undone', async () => {
  const root = wordCount('packages/字 数')
  const session = await open(criteriaDemo, root)
  assert.equal((await session.command(`/ultra run --hours 9 ${TASK}`)).kind, 'success')
  assert.match(await finalAnswer(session), /^Verified/)
  assert.equal(runIn(root).state.terms.caps.maxHours, 9)

  const [asked, started, ...more] = leadRequests()
  assert.ok(asked.userTexts.includes(TASK) && asked.userTexts.some(text => text.includes('/ultra run')))
  assert.match(started.toolResults[0], /has started/)
  assert.deepEqual(more, [])
  const [, start, ...later] = await notices(session)
  assert.match(start, /Lanes[\s\S]*Caps[\s\S]*\/ultra stop/)
  assert.match(later.join(), /node --test test\/csv\.test\.js/)
  const card = (await session.events()).filter(({ type }) => type.startsWith('tool-workflow/'))
  const rows = card.filter(({ type }) => type.endsWith('agent-start')).map(({ data }) => data.childId)
  assert.equal(rows.length, logged(root, 'orchestrator.task.dispatched').length)
  assert.deepEqual(rows.sort(), (await session.children()).map(({ id }) => id).sort())
  assert.equal(card.at(-1).data.stopReason, 'completed')
  assert.deepEqual(worktreesLeft(root, stage.home), [])

  const changes = () => git(root, 'status', '--short')
  assert.equal(changes(), APPLIED)
  assert.match((await session.command('/ultra undo')).text, /taken back\..*\/ultra apply \d/)
  assert.equal(changes(), '')
  assert.match((await session.command('/ultra apply --branch csv')).text, /Branch: `csv`, with 1 commit/)
  assert.equal(git(root, 'diff', '--name-only', '--relative', 'HEAD', 'csv'), 'src/cli.js\ntest/csv.test.js\n')
  appendFileSync(join(root, 'README.md'), 'Edited meanwhile.\n')
  assert.match((await session.command('/ultra apply')).text, /applied as uncommitted changes/)
  assert.match((await session.command('/ultra apply')).text, /already applied/)
  assert.equal(changes(), ` M README.md\n${APPLIED}`)
})

test('a run is shown, steered, stopped and resumed without a request to the lead', async () => {
  const { root, run, session } = await stuckSession()
  const requests = stage.model.requests.length
  assert.match((await session.command('/ultra status')).text, /A table of formats/)
  assert.match((await session.command('/ultra run More')).text, /already going/)
  assert.match((await session.command('/ultra apply')).text, /still going.*nothing to apply/)
  assert.match((await session.command('/ultra steer Keep {{name}} short')).text, /Logged/)
  assert.equal((await session.command('/ultra steer')).kind, 'error')
  assert.match((await session.command('/ultra dance')).text, /^Usage/)
  const { NODE_TEST_CONTEXT, ...env } = process.env
  const own = execFileSync(process.execPath, ['--test', '--test-reporter=tap'], { cwd: root, env, encoding: 'utf8' })
  assert.ok(worktreesLeft(root, stage.home).length > 0 && !own.includes('--csv'), own)

  const [stop] = await Promise.all([session.command('/ultra stop'), run.stopped()])
  assert.match(stop.text, /\/ultra resume/)
  assert.match((await session.command('/ultra stop')).text, /No run is going/)
  assert.equal(stage.model.requests.length, requests)

  stage.model.respond = scriptedModel(criteriaDemo)
  assert.equal((await session.command('/ultra resume')).kind, 'success')
  assert.match(await finalAnswer(session), /^Verified/)
  assert.ok(stage.model.requests[requests].userTexts.some(text => text.includes('Keep {{name}} short')))
  assert.deepEqual(repeatedWork(runIn(root).events), [])
})

test('the lead steers, stops and resumes a run with ultra_control, and so does a terminal', async () => {
  const { root, run, session } = await stuckSession()
  const control = async (script, args) => {
    leadCalls(script, 'ultra_control', args)
    await session.send('Do as I say')
    return leadRequests().at(-1).toolResults.at(-1)
  }
  assert.match(await control(run.script, { action: 'status' }), /A table of formats/)
  await control(run.script, { action: 'steer', text: 'No new files' })
  assert.equal(logged(root, 'steer.added')[0].text, 'No new files')
  assert.match(await control(run.script, { action: 'dance' }), /^Error.*action/)
  await control(run.script, { action: 'stop' })
  await run.stopped()

  for (const [choice, maxRounds] of [
    ['Do not', 12],
    ['Run it', 20],
  ]) {
    session.onQuestion = questions => questions.map(({ id }) => ({ id, selected: [choice] }))
    await control(run.script, { action: 'resume', text: '--rounds 20' })
    assert.equal(runIn(root).state.terms.caps.maxRounds, maxRounds)
  }
  await run.reached()
  const cli = (...args) => foreground(cliCommand({ home: stage.home, modelUrl: stage.model.url }, args), root).ended
  assert.match((await cli('steer', runIn(root).state.id.slice(-4), 'Be brief')).stdout, /Logged for 1 researcher/)
  assert.equal(logged(root, 'steer.added')[1].text, 'Be brief')
  assert.match((await cli('stop')).stdout, /is stopped\. Resume it with router-trio resume/)
  await run.stopped()
  assert.match(await finalAnswer(session), /^Paused · \*\*Stopped on request/)
  await control(criteriaDemo, { action: 'resume' })
  assert.match(await finalAnswer(session), /^Verified/)
})

test('a lead that repeats a refused call, or is refused four times, is stopped', async () => {
  const session = await open(criteriaDemo)
  for (const [kindAt, requests] of [
    [() => 'feature', 2],
    [step => `kind ${step}`, 4],
  ]) {
    stage.model.requests.length = 0
    stage.model.respond = () => ({
      toolCalls: [call('ultra_run', { task: TASK, kind: kindAt(stage.model.requests.length), size: 'M' })],
    })
    await session.send(TASK)
    assert.equal(stage.model.requests.length, requests)
    assert.match((await notices(session)).at(-1), /lead was stopped.*kind must be/)
  }
})

test('cancelling the turn that starts a run stops it, and cancelling a later turn does not', async () => {
  const root = wordCount()
  const run = stuckRun(root, stage.home)
  const session = await open(run.script, root)
  const dawdle = request =>
    dutyOf(request.system) || request.step === 0 ? scriptedModel(run.script)(request) : { delayMs: 600_000 }
  stage.model.respond = dawdle
  const turn = session.send(TASK)
  await run.reached()
  await Promise.all([session.cancel(), run.stopped(), turn])

  leadCalls(run.script, 'ultra_control', { action: 'resume' })
  await session.send('Go on')
  stage.model.respond = dawdle
  const later = session.send('And another thing')
  await waitFor(() => leadRequests().at(-1).userTexts.includes('And another thing'))
  await Promise.all([session.cancel(), later])
  assert.match((await session.command('/ultra stop')).text, /is stopped/)
})

test('killing the job stops the run', async () => {
  const { run, session } = await stuckSession()
  leadCalls(run.script, 'job_list', {})
  await session.send('List the jobs')
  const [job_id] = /ultra-\d+/.exec(leadRequests().at(-1).toolResults.at(-1))
  leadCalls(run.script, 'job_kill', { job_id })
  await Promise.all([session.send('Kill it'), run.stopped()])
})

test('making the session read-only stops the run', async () => {
  const { run, session } = await stuckSession()
  await Promise.all([session.command('/permission read-only'), run.stopped()])
})

test('closing the host stops the run, and after a restart /ultra resume finishes it', async () => {
  const { root, run, session } = await stuckSession()
  await Promise.all([stage.host.stop(), run.stopped()])
  stage.model.respond = scriptedModel(criteriaDemo)
  const reopened = (await stage.restart()).openSession(session.id)
  assert.match((await reopened.command('/ultra status')).text, /\/ultra resume/)
  await waitFor(async () =>
    (await notices(reopened)).some(text => text.startsWith('Paused · resume with /ultra resume')),
  )
  assert.equal((await reopened.events()).findLast(({ type }) => type.endsWith('run-end')).data.stopReason, 'cancelled')
  assert.equal((await reopened.command('/ultra resume')).kind, 'success')
  assert.match(await finalAnswer(reopened), /^Verified/)
  assert.deepEqual(repeatedWork(runIn(root).events), [])
  assert.equal(git(root, 'status', '--porcelain'), APPLIED)
})

test('a read-only session and a broken pools.json refuse /ultra run before any request; other presets go on', async () => {
  const session = await open(criteriaDemo)
  await session.command('/permission read-only')
  assert.match((await session.command(`/ultra run ${TASK}`)).text, /read-only.*workspace-write/)
  await session.command('/permission workspace-write')
  writePools(stage.home, '{ "lanse": {} }')
  assert.match((await session.command(`/ultra run ${TASK}`)).text, /pools\.json.*lanse.*lanes/)
  assert.match((await session.command('/lanes')).text, /pools\.json.*lanse/)
  assert.deepEqual(stage.model.requests, [])

  stage.model.respond = () => 'ok'
  for (const preset of ['router-standard', 'router-spec', 'router-ultra']) {
    const other = await stage.host.newSession({ preset })
    assert.equal((await other.send(TASK)).text, 'ok')
    assert.deepEqual(await notices(other), [])
  }
})

for (const [what, command, folder, cause] of [
  ['a read-only session', '/permission read-only', wordCount, /read-only/],
  ['plan mode', '/plan', wordCount, /plan mode/],
]) {
  test(`in ${what} the lead's run is refused before any worker starts or any file is written`, async () => {
    const root = folder()
    const session = await open(criteriaDemo, root)
    await session.command(command)
    assert.match((await session.send(TASK)).text, cause)
    assert.deepEqual(workerRequests(), [])
    assert.ok(!existsSync(join(root, '.router')))
    assert.ok(!(await session.events()).some(({ type }) => type.startsWith('tool-workflow/')))
  })
}

test('a command before the first message costs no request and changes nothing that the model is sent', async () => {
  const root = wordCount()
  const sent = []
  for (const command of ['/permission danger-full-access', '/route']) {
    const session = await open(criteriaDemo, root)
    stage.model.respond = () => 'ok'
    for (const line of ['/permission danger-full-access', command]) await session.command(line)
    await session.send(TASK)
    sent.push(stage.model.requests.map(({ body }) => body))
  }
  assert.deepEqual(sent[1], sent[0])
})

test('a question may be researched in plan mode', async () => {
  const session = await open(questionDemo)
  await session.command('/plan')
  await session.send(questionDemo.brief.task)
  assert.match(await finalAnswer(session), /alphabetical order.*\[\d\]/)
})

test('in a full-access session workers and checks stay confined, yet have a cache', async () => {
  const root = wordCount()
  const cached = 'mkdir -p ~/.cache/tool && echo x > ~/.cache/tool/entry'
  const stray = `echo x > '${root}.stray'; echo x > ~/stray; ${cached}`
  const session = await open(
    {
      ...criteriaDemo,
      brief: {
        ...criteriaDemo.brief,
        guards: [{ name: 'cache', command: `echo x > ../stray; echo x > ~/stray; ${cached}` }],
      },
      change: scene => [
        [paper(scene.lead)],
        [write(`${root}.stray`, 'x'), bash(`${stray} && echo cached`)],
        ...criteriaDemo.change(scene),
      ],
    },
    root,
  )
  await session.command('/permission danger-full-access')
  await session.send(TASK)
  assert.match(await finalAnswer(session), /^Verified/)
  assert.ok(workerRequests().some(({ toolResults }) => /^cached$/m.test(toolResults[2] ?? '')))
  assert.equal(git(root, 'status', '--porcelain'), APPLIED)
  assert.deepEqual([join(stage.home, 'user-home', 'stray'), `${root}.stray`].filter(existsSync), [])
  const { dir, state } = runIn(root)
  const logs = [...state.checks.values()].map(({ log }) => readFileSync(join(dir, log), 'utf8'))
  assert.ok(logs.some(log => /\.\.\/stray: (Permission denied|Read-only)/.test(log)))
})

/** A release whose every chunk has another name, and whose composition has changed. */
function nextRelease() {
  const root = copyOfRelease()
  const dist = join(root, '_router-shared', 'dist')
  const renamed = text => text.replace(/-([A-Z0-9]{8})\.mjs/g, '-$1-next.mjs')
  for (const file of readdirSync(dist, { recursive: true }).filter(name => name.endsWith('.mjs'))) {
    const code = readFileSync(join(dist, file), 'utf8')
    rmSync(join(dist, file))
    writeFileSync(join(dist, renamed(file)), renamed(code))
  }
  appendFileSync(join(root, 'router-ultra', 'agent.cordis.yml'), '# The next release.\n')
  return root
}

const UPGRADES = {
  install: root => assert.equal(routerTrio(stage.home, ['install'], { root }).status, 0),
  'cp -R'(root) {
    for (const folder of ['_router-shared', 'router-ultra'])
      cpSync(join(root, folder), join(presetsDir(stage.home), folder), { recursive: true })
  },
}

for (const [how, upgrade] of Object.entries(UPGRADES)) {
  test(
    `an upgrade by ${how} in mid-run breaks neither the run nor the user's pools.json`,
    how === 'install' ? {} : LONG,
    async () => {
      copyPresets(stage.home)
      await stage.restart()
      writePools(stage.home, { caps: { maxRounds: 7 } })
      const root = wordCount()
      const session = await open(criteriaDemo, root)
      let upgraded: Promise<unknown>
      stage.model.respond = async request => {
        if (!dutyOf(request.system)) return scriptedModel(criteriaDemo)(request)
        // A new session makes DSH mount the changed preset afresh.
        upgraded ??= Promise.resolve(upgrade(nextRelease())).then(() =>
          stage.host.newSession({ preset: 'router-ultra' }),
        )
        await upgraded
        return scriptedModel(criteriaDemo)(request)
      }
      await session.send(TASK)
      assert.match(await finalAnswer(session), /^Verified/)
      assert.match(readFileSync(join(runIn(root).dir, 'report.html'), 'utf8'), /Verified/)
      assert.match(readFileSync(poolsFile(stage.home), 'utf8'), /"maxRounds":7/)
      assert.equal((await (await upgraded).command('/lanes')).kind, 'success')
    },
  )
}

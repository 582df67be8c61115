// Lanes in whole headless runs: real loopback endpoints, each with a scripted model.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { criteriaDemo } from '../../examples/demo/criteria.ts'
import { startMockModel } from '../rig/mock-model.ts'
import { logged, repeatedWork, runIn, TASK, terminalScene, writePools } from '../rig/runs.ts'
import { bash, dutyOf, paper, scriptedModel } from '../rig/script.ts'

async function endpoint(t, script = criteriaDemo) {
  const model = await startMockModel(scriptedModel(script))
  t.after(() => model.stop())
  return model
}

const duties = ({ requests }) => [...new Set(requests.flatMap(({ system }) => dutyOf(system) ?? []))].sort()

test('each of three endpoints sees only its own roles and key, and no key is written anywhere', async t => {
  const keys = { SCOUT_KEY: 'scout-0123456789', LLM_AUTH: 'work-0123456789', ROUTER_LANE_PRO_API_KEY: 'pro-0123456789' }
  const script = {
    ...criteriaDemo,
    brief: { ...criteriaDemo.brief, guards: [{ name: 'environment', command: 'env' }] },
    change: scene => [[paper(scene.lead)], [bash('env')], ...criteriaDemo.change(scene)],
  }
  const [scout, work, pro, stalled] = await Promise.all([1, 2, 3, 4].map(() => endpoint(t, script)))
  stalled.respond = () => ({ delayMs: 600_000 })
  const env = { ...keys, ROUTER_LANE_PRO: pro.url, ROUTER_LANE_PRO_MODEL: 'large' }
  const { root, home, model, cli } = await terminalScene(t, script, env)
  writePools(home, {
    lanes: {
      scout: [{ baseUrl: scout.url, model: 'tiny', apiKeyEnv: 'SCOUT_KEY' }],
      work: [{ baseUrl: work.url, model: 'small', apiKeyEnv: 'LLM_AUTH' }],
    },
    dynamic: { ttftMs: 200, prefer: { work: [{ baseUrl: stalled.url, model: 'local' }] } },
  })
  const { code, stdout, stderr } = await cli('run', TASK)
  assert.equal(code, 0, stdout + stderr)

  assert.deepEqual([model, scout, work, pro, stalled].map(duties), [
    [],
    ['decomposition', 'define-criteria'],
    ['change'],
    ['attack', 'audit'],
    [],
  ])
  for (const [index, { requests }] of [scout, work, pro].entries()) {
    const sent = new Set(requests.map(({ headers }) => headers.authorization))
    assert.deepEqual([...sent], [`Bearer ${Object.values(keys)[index]}`])
  }
  assert.ok(logged(root, 'lane.probed').some(({ lane, problem }) => lane === 'work' && problem))
  const { dir, state } = runIn(root)
  assert.match(readFileSync(join(dir, 'report.html'), 'utf8'), /different model/)

  const checkLogs = [...state.checks.values()].map(({ log }) => readFileSync(join(dir, log), 'utf8'))
  for (const environments of [checkLogs, work.requests.flatMap(({ toolResults }) => toolResults)]) {
    assert.match(environments.join('\n'), /^PATH=/m)
    assert.doesNotMatch(environments.join('\n'), /LLM_AUTH|_KEY=/)
  }
  const prompts = [model, scout, work, pro].flatMap(({ requests }) => requests.map(({ body }) => body))
  assert.doesNotMatch(JSON.stringify([prompts, stdout, stderr]), /0123456789/)
  const found = spawnSync('grep', ['-rlF', ...Object.values(keys).flatMap(key => ['-e', key]), root, home])
  assert.deepEqual([found.status, `${found.stdout}`], [1, ''])
})

test('a run finishes although one endpoint of a pool dies in mid-round', async t => {
  const [sound, dying] = [await endpoint(t), await endpoint(t)]
  dying.respond = async request => (request.step === 1 && (await dying.stop())) || sound.respond(request)
  const { root, home, model, cli } = await terminalScene(t, criteriaDemo)
  writePools(home, { lanes: { work: [sound, dying].map(({ url }) => ({ baseUrl: url, model: 'small' })) } })
  const { code, stdout } = await cli('run', '--json', TASK)
  assert.deepEqual([code, JSON.parse(stdout).attempts], [0, 2])
  assert.equal(dying.requests.length, 2)
  assert.equal(logged(root, 'orchestrator.task.failed').length, 1)
  assert.ok(!duties(model).includes('change'))
})

test("a lane that is wholly down pauses the run with exit code 4, and sends nothing to the session's provider", async t => {
  const local = await endpoint(t)
  local.respond = () => ({ status: 503, error: 'Loading the model', headers: { 'retry-after': '3600' } })
  const { root, home, model, cli } = await terminalScene(t, criteriaDemo)
  writePools(home, { lanes: { work: [{ baseUrl: local.url, model: 'local' }] } })
  const { code, stdout } = await cli('run', TASK)
  assert.equal(code, 4)
  assert.match(stdout, /Loading the model[\s\S]*router-trio resume/)
  assert.equal(runIn(root).state.pause.cause, 'lane-down')

  local.respond = model.respond
  assert.equal((await cli('resume')).code, 0)
  assert.ok(!duties(model).includes('change'))
  assert.deepEqual(repeatedWork(runIn(root).events), [])
})

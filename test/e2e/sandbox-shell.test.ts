import assert from 'node:assert/strict'
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { projectAt } from '../../_router-shared/src/app/project.ts'
import { placeWorktrees } from '../../_router-shared/src/ultra/workspace/placement.ts'
import { waitFor } from '../rig/host.ts'
import { LANE_KEY, startProbe } from '../rig/probe.ts'
import { STUBBORN, stubbornStarted, survivors } from '../rig/processes.ts'
import { scratch } from '../rig/scratch.ts'

const stage = await startProbe({ env: { COPY: `Bearer ${LANE_KEY}`, HF_TOKEN: 'hf-value', PLAIN: 'kept' } })
after(() => stage.stop())

async function open() {
  const opened = await stage.open()
  const run = async (line, { options, ...command } = {}) => {
    const commands = [{ line, dir: opened.dir, env: {}, timeoutSeconds: 7200, ...command }]
    return (await opened.probe('shell', { commands, ...options }))[0]
  }
  return { ...opened, run }
}

for (const mode of ['workspace-write', 'danger-full-access']) {
  test(`in a ${mode} session a command writes in its own folder and nowhere else in the workspace`, async () => {
    const { run, probe, dir } = await open()
    assert.equal(await probe('mode', { mode }), mode)
    await probe('check', { dir })
    const outcome = await run('echo mine > own; echo theirs > ../escaped')
    assert.equal(readFileSync(join(dir, 'own'), 'utf8'), 'mine\n')
    assert.deepEqual([outcome.exitCode, outcome.denied], [1, true])
    assert.ok(!existsSync(join(stage.workspace, 'escaped')))
  })
}

test('in a read-only session a command writes nothing, not even to a writable folder', async () => {
  const { run, probe, dir } = await open()
  const cache = scratch('cache')
  await probe('mode', { mode: 'read-only' })
  const outcome = await run(`touch own ${cache}/entry`, { options: { writable: [cache] } })
  assert.ok(outcome.denied && !existsSync(join(dir, 'own')) && !existsSync(join(cache, 'entry')))
})

test('a folder outside the workspace is refused', async () => {
  const { run } = await open()
  await assert.rejects(run('true', { dir: scratch() }), /outside the session's workspace/)
})

test("a worktree in DSH's home is confined like one in the workspace", async () => {
  const { run } = await open()
  process.env.DSH_HOME = stage.home
  const dir = join(await placeWorktrees(projectAt(stage.workspace), 'run', ['package.json']), 'slot')
  mkdirSync(dir)
  const { denied } = await run('echo mine > own; echo theirs > ../sibling', { dir })
  assert.ok(dir.startsWith(stage.home) && denied && existsSync(join(dir, 'own')))
})

test('"writable" opens the folders that it names and no other', async () => {
  const { run } = await open()
  const parent = scratch('caches')
  const writable = [join(parent, 'not yet there')]
  const line = `echo cached > "${writable[0]}/entry"`
  const outcome = await run(`${line} && touch ${parent}/beside`, { options: { writable } })
  assert.ok(existsSync(join(writable[0], 'entry')), outcome.stderr)
  assert.ok(outcome.denied && !existsSync(join(parent, 'beside')))
  assert.ok((await run(line)).denied)
  await assert.rejects(run('true', { options: { writable: [join(stage.workspace, '..')] } }), /holds the workspace/)
})

test('no variable holds a lane key, whatever its name, and passEnv lets other secrets through', async () => {
  const { run } = await open()
  const line = 'echo "$LLM_AUTH|$COPY|$DEEPSEEK_API_KEY|$HF_TOKEN|$PLAIN|$OWN"'
  assert.equal((await run(line, { env: { OWN: 'a "b" $c' } })).stdout, '||||kept|a "b" $c\n')
  assert.equal((await run(line, { options: { passEnv: ['HF_TOKEN', 'COPY'] } })).stdout, '|||hf-value|kept|\n')
})

test('a key that a command finds elsewhere is blanked from its output and its result file', async () => {
  const { run } = await open()
  const { stdout, stderr, collected } = await run(`echo ${LANE_KEY} | tee out /dev/stderr`, { collect: 'out' })
  assert.deepEqual([stdout, stderr, collected], Array(3).fill('[key removed]\n'))
})

test('nothing keeps running after the host is killed', async () => {
  const { run, dir } = await open()
  const running = run(`${STUBBORN}; wait`).catch(() => {})
  await stubbornStarted(dir)
  process.kill(stage.host.pid, 'SIGKILL')
  await running
  await waitFor(() => survivors(dir).length === 0, 'the processes to end', 20_000)
})

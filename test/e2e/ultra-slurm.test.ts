// Whole runs whose checks go to a real single-node Slurm. The model is scripted.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, it } from 'node:test'
import { questionDemo } from '../../examples/demo/question.ts'
import { clusterRun, needsSlurm } from '../rig/cluster-run.ts'
import { crash } from '../rig/processes.ts'
import { logged, repeatedWork, runIn, terminalScene, wordCount, worktreesLeft, writePools } from '../rig/runs.ts'
import { dutyOf, scriptedModel } from '../rig/script.ts'
import { startStage } from '../rig/stage.ts'
import { waitFor } from '../rig/wait-for.ts'

const { SLURM_CONF } = process.env
const HOLD_CANDIDATES = 'until [ $cost = 100 ] || [ -e "$notes/go" ] || [ ! -d "$notes" ]; do sleep 0.1; done'

const queue = root =>
  execFileSync('squeue', ['--noheader', '--format=%i %Z'], { encoding: 'utf8' })
    .split('\n')
    .filter(line => line.includes(root))
    .map(line => line.split(' ')[0])

/** A headless run whose first round waits on the cluster until `go`. */
async function heldRun(t, options = {}) {
  const scene = await terminalScene(t, questionDemo, { SLURM_CONF })
  const run = clusterRun(scene.root, { pause: HOLD_CANDIDATES, ...options })
  scene.model.respond = scriptedModel(run.script)
  writePools(scene.home, { runner: { slots: 4 } })
  const command = scene.start('run', '--allow-cluster', 'Lower the cost')
  await waitFor(() => run.starts().some(({ job, saw }) => job !== 'local' && saw !== '100'), 'a job with a candidate')
  return { ...scene, ...run, command, go: () => writeFileSync(join(run.notes, 'go'), '') }
}

describe('a run on Slurm', { ...needsSlurm, concurrency: 2 }, () => {
  it('asks once, sends only the baseline and approved trees, and keeps keys and the verifier at home', async t => {
    const workspace = wordCount()
    const run = clusterRun(workspace)
    const stage = await startStage({
      workspace,
      respond: scriptedModel(run.script),
      env: { SLURM_CONF, LLM_AUTH: 'lane-key-0123456789' },
      pools: baseUrl => ({
        runner: {},
        writable: [run.notes],
        lanes: { work: [{ baseUrl, model: 'small', apiKeyEnv: 'LLM_AUTH' }] },
      }),
    })
    t.after(() => stage.stop())
    const session = await stage.host.newSession({ preset: 'router-ultra' })
    const asked = []
    session.onQuestion = ([{ id, detail, options }]) => {
      asked.push({ detail, jobs: run.starts().filter(({ job }) => job !== 'local').length })
      return [{ id, selected: [options[asked.length === 1 ? 1 : 0].label] }]
    }
    assert.match((await session.send('Lower the cost')).text, /Open the live page/)
    await waitFor(() => runIn(workspace).state.pause?.cause === 'consent', 'the refusal to pause the run')
    await waitFor(async () => (await session.command('/ultra resume')).kind === 'success', 'the run to resume')
    await waitFor(() => runIn(workspace).state.status !== 'running', 'the run to end', 120_000)

    assert.equal(readFileSync(join(workspace, 'cost.txt'), 'utf8'), '70\n')
    assert.deepEqual(asked, [asked[0], { detail: asked[0].detail, jobs: 0 }])
    assert.match(asked[0].detail, /sh measure\.sh/)
    const sent = run.starts().flatMap(({ job, saw }) => (job === 'local' ? [] : saw))
    assert.deepEqual([...new Set(sent)].sort(), ['100', '70', '80', '90'])
    assert.ok(run.starts().some(({ job, saw }) => job === 'local' && saw === 'verifier'))
    assert.match(run.environment(), /^SLURM_JOB_ID=/m)
    assert.doesNotMatch(run.environment(), /LLM_AUTH|lane-key|mock-key/)
  })

  it("starts the next round's researchers while jobs wait, and leaves the queue empty when stopped", async t => {
    const { root, home, model, command } = await heldRun(t, { maxRounds: 5 })
    const researchers = () => model.requests.filter(({ system, step }) => dutyOf(system) === 'change' && step === 0)
    await waitFor(() => researchers().length > 4, "the second round's researchers")
    assert.notDeepEqual(queue(root), [])
    command.signal('SIGINT')
    assert.equal((await command.ended).code, 130)
    assert.deepEqual([queue(root), worktreesLeft(root, home)], [[], []])
  })

  it('keeps its jobs through kill -9, another run and clean, and repeats none when resumed', async t => {
    const { root, model, command, cli, script, starts, go } = await heldRun(t)
    const { id } = runIn(root).state
    crash(command.child.pid)
    await waitFor(async () => (await cli('runs')).stdout.includes('interrupted'), 'the lock to lapse')
    model.respond = scriptedModel(questionDemo)
    assert.equal((await cli('run', 'A question')).code, 0)
    await cli('clean')
    go()
    await waitFor(() => queue(root).length === 0, 'the jobs to finish')

    model.respond = scriptedModel(script)
    assert.equal((await cli('resume', '--allow-cluster', id)).code, 0)
    const { state, events } = runIn(root, id)
    assert.deepEqual(repeatedWork(events), [])
    const measured = [...state.checks.values()].filter(({ value }) => value !== undefined)
    assert.equal(starts().filter(({ saw }) => /^\d+$/.test(saw)).length, measured.length)
    assert.ok(state.candidates.every(({ status }) => status !== 'no-score'))
  })

  for (const ending of ['cleaned', 'resumed and stopped']) {
    it(`cancels the jobs that a crash left when it is ${ending}`, async t => {
      const { root, home, command, cli, start } = await heldRun(t)
      crash(command.child.pid)
      assert.notDeepEqual(queue(root), [])
      if (ending === 'cleaned') await cli('clean', runIn(root).state.id)
      else {
        const resumed = start('resume', '--allow-cluster')
        await waitFor(() => logged(root, 'run.resumed').length > 0, 'the run to resume')
        resumed.signal('SIGINT')
        await resumed.ended
      }
      assert.deepEqual([queue(root), worktreesLeft(root, home)], [[], []])
    })
  }
})

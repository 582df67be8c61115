import assert from 'node:assert/strict'
import { execFile, spawnSync } from 'node:child_process'
import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { lockRun } from '../../_router-shared/src/ultra/ledger/lock.ts'
import { logFile } from '../../_router-shared/src/ultra/ledger/log.ts'
import { scratch } from '../rig/scratch.ts'
import { criteriaRun, metricRun } from './stories.ts'
import { Story } from './story.ts'

const BIN = fileURLToPath(new URL('../../bin/router-trio.mjs', import.meta.url))
const cli = (cwd, ...args) => spawnSync(process.execPath, [BIN, ...args], { cwd, encoding: 'utf8' })

function workspace() {
  const root = scratch('runs')
  const story = id => new Story({ root, id })
  metricRun({ story: story('1-large') })
  metricRun({ story: story('2-large'), ending: { outcome: 'no-gain', change: undefined } })
  metricRun({ story: story('3-medium'), rounds: 2, brief: { size: 'M' } })
  appendFileSync(logFile(criteriaRun({ story: story('4-broken') }).dir), 'not JSON\n')
  const crashed = metricRun({ story: story('5-crashed'), unfinished: true })
  appendFileSync(logFile(crashed.dir), '{"seq":9')
  return root
}

test('runs lists the newest first, and names a run that cannot be read', () => {
  const root = workspace()
  const { stdout, status } = cli(root, 'runs')
  assert.equal(status, 0)
  assert.match(stdout, /5-crashed .* interrupted[\s\S]*2-large .* no-gain[\s\S]*1-large .* verified, applied +35%/)
  assert.match(stdout, /Run 4-broken cannot be read: .*line \d+/)
  const { runs, unreadable } = JSON.parse(cli(scratch(), 'runs', '--json', '--dir', root).stdout)
  assert.deepEqual([runs.length, unreadable.map(each => each.id)], [4, ['4-broken']])
})

test('runs --stats compares sizes over ended runs, counting those that found nothing', () => {
  const root = workspace()
  const [medium, large] = JSON.parse(cli(root, 'runs', '--stats', '--json').stdout).stats
  assert.deepEqual([medium.size, medium.runs, large.runs, large.succeeded], ['M', 1, 2, 1])
  assert.equal(large.tokensPerSuccess, 2 * large.median.tokens)
  assert.equal(large.median.gainShare.toFixed(3), '0.175')
  assert.match(cli(root, 'runs', '--stats').stdout, /metric L +4 +1 of 2/)
})

test('report draws a crashed run as interrupted and prints where the page is', () => {
  const root = workspace()
  assert.match(cli(root, 'report').stdout, /^Paused[\s\S]*router-trio resume 5-crashed[\s\S]*report\.html/)
  const { report } = JSON.parse(cli(scratch(), 'report', 'crashed', '--dir', root, '--json').stdout)
  assert.match(readFileSync(report, 'utf8'), /<title>Paused[\s\S]*<svg/)
})

test('report leaves alone the files of a run that is being driven', async () => {
  const run = metricRun({ unfinished: true })
  const unlock = await lockRun(run.dir, () => {})
  // Not spawnSync: this process must go on refreshing the lock.
  const { stdout } = await promisify(execFile)(process.execPath, [BIN, 'report'], { cwd: run.root })
  await unlock()
  assert.match(stdout, /^Running/)
  assert.ok(!existsSync(join(run.dir, 'report.html')))
})

test('a workspace without runs says so', () => {
  assert.match(cli(scratch(), 'runs').stdout, /No run/)
  const { status, stderr } = cli(scratch(), 'report')
  assert.deepEqual([status, /no run has been made/.test(stderr)], [1, true])
})

test('a hint names the workspace only when that is not the current folder', () => {
  const root = join(scratch(), 'my work')
  const { id } = metricRun({ story: new Story({ root }) })
  assert.ok(cli(root, 'report').stdout.includes(`\`router-trio undo ${id}\``))
  assert.ok(cli(scratch(), 'report', '--dir', root).stdout.includes(`router-trio undo ${id} --dir '${root}'`))
})

test('the summary of a cleaned run offers neither undo nor resume', () => {
  const root = workspace()
  for (const [id, instead] of [
    ['1-large', /git apply -R/],
    ['5-crashed', /start a new run/],
  ]) {
    assert.equal(cli(root, 'clean', id).status, 0)
    const { stdout } = cli(root, 'report', id)
    assert.match(stdout, instead)
    assert.doesNotMatch(stdout, /router-trio (undo|resume)/)
  }
})

import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs, { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { join } from 'node:path'
import { test } from 'node:test'
import { chooseRun } from '../../_router-shared/src/app/stored-runs.ts'
import { openReportWriter } from '../../_router-shared/src/report/report-writer.ts'
import { logFile, readRun } from '../../_router-shared/src/ultra/ledger/log.ts'
import { listRuns } from '../../_router-shared/src/ultra/ledger/runs.ts'
import { runDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { seeded } from '../../scripts/random.ts'
import { playRun, project } from '../rig/engine.ts'
import { scratch } from '../rig/scratch.ts'
import { words } from '../rig/words.ts'
import { write } from '../workspace/fixtures.ts'
import { ask, GREETED, GREETING, NEVER, resume, SOURCES, sayHello, start, textOf } from './plots.ts'

/** Written by release 0.1.0. It is never written again: every later release must open it as it is. */
const FORMAT_1 = 'test/ultra/format-1'
const LOG = readFileSync(logFile(FORMAT_1))
const LINES = `${LOG}`.split(/(?<=\n)/)

const replay = (log, onEvent) => readRun(write(scratch(), { 'events.ndjson': log }), onEvent)

test('a run folder of format 1 opens, and its report can be drawn again', async () => {
  const dir = scratch()
  cpSync(FORMAT_1, dir, { recursive: true })
  const { status, ending, candidates, verifications, delivered } = readRun(dir)
  assert.deepEqual([status, ending.outcome, delivered], ['ended', 'verified', ending.change.to])
  assert.deepEqual(
    candidates.map(({ title, status }) => `${title} ${status}`),
    ['a=10 kept', 'c=15 dropped'],
  )
  assert.equal(verifications.at(-1).gain.gain, 30)
  await openReportWriter(dir, assert.fail).flush()
  assert.match(textOf(dir, 'REPORT.md'), /a=10/)
})

test('a log that is cut at any byte gives the state of its whole lines, and that state adds up', () => {
  const random = seeded(31)
  const states = [undefined]
  replay(LOG, (_, state) => states.push(structuredClone(state)))
  for (let trial = 0; trial < 200; trial++) {
    const cut = LOG.subarray(0, Math.floor(random() * LOG.length))
    const state = replay(cut)
    assert.deepEqual(state, states[cut.filter(byte => byte === 10).length])
    if (!state) continue
    const attempts = [...state.tasks.values()].flatMap(task => task.attempts)
    assert.equal(
      attempts.reduce((sum, { usage }) => sum + usage.input, 0),
      state.usage.input,
    )
    assert.ok(state.kept.every(id => state.candidates[id - 1].approved))
    assert.ok(state.activeMs <= state.updatedAt - state.startedAt)
    assert.ok(state.delivered === state.origin || state.ending.outcome === 'verified')
  }
})

test('a line that is lost, doubled, moved or garbled is refused by its number', () => {
  const random = seeded(32)
  const harms = [
    at => LINES.toSpliced(at, 1),
    at => LINES.toSpliced(at, 0, LINES[at - 1]),
    at => LINES.toSpliced(at, 2, LINES[at + 1], LINES[at]),
    at => LINES.with(at, `${LINES[at].slice(0, 1 + random() * (LINES[at].length - 2))}\n`),
    at => LINES.with(at, 'null\n'),
  ]
  for (let trial = 0; trial < 200; trial++) {
    const at = 1 + Math.floor(random() * (LINES.length - 2))
    assert.throws(() => replay(harms[trial % harms.length](at).join('')), new RegExp(`events.ndjson, line ${at + 1}: `))
  }
})

test('a log from a newer release is refused, and one saved with a BOM and CRLF is read', () => {
  assert.throws(() => replay(`${LOG}`.replace('"format":1', '"format":99')), /format 99 needs a newer Router Trio/)
  assert.throws(() => replay(`${LOG}`.replace('round.ended', 'round.split')), /unknown event "round.split"; a newer/)
  assert.deepEqual(replay(`\ufeff${`${LOG}`.replaceAll('\n', '\r\n')}\r\n`), replay(LOG))
})

test('a damaged run is named if it is the newest, and is otherwise passed over', async () => {
  const root = project(SOURCES)
  const { id } = await playRun(root, ask())
  for (const other of ['1-old', '9-new'])
    cpSync(join(root, '.router/git', id), join(root, '.router/git', other), { recursive: true })
  write(runDir(root, '1-old'), { 'events.ndjson': 'junk\n' })
  assert.equal(chooseRun(root, 'resume'), id)
  write(runDir(root, '9-new'), { 'events.ndjson': 'junk\n' })
  await assert.rejects(resume(root, ask(), chooseRun(root, 'resume')), /9-new.events.ndjson, line 1: it is damaged/)
})

test("the hours that a laptop sleeps are not the run's", async t => {
  const now = Date.now
  const listen = ({ type }) => type === 'objective.fixed' && t.mock.method(Date, 'now', () => now() + 10 * 3_600_000)
  const state = await playRun(project(SOURCES), ask(), { listen })
  assert.equal(state.ending.outcome, 'answered')
  assert.ok(state.activeMs < 3_600_000 && state.updatedAt - state.startedAt > 10 * 3_600_000)
})

test('a write that tears a line stops the run with the cause, and a resume goes on from the line before', async t => {
  const root = project(SOURCES)
  const append = fs.appendFileSync
  const failing = t.mock.method(fs, 'appendFileSync', (file, line, options) => {
    if (!`${line}`.includes('round.ended')) return append(file, line, options)
    append(file, line.slice(0, 50))
    throw new Error('ENOSPC: no space left on device, write')
  })
  syncBuiltinESMExports()
  await assert.rejects(playRun(root, ask()), /events.ndjson could not be written: ENOSPC.*resume/)
  failing.mock.restore()
  syncBuiltinESMExports()
  const [id] = listRuns(root)
  const state = await resume(root, ask(), id)
  assert.equal(state.ending.outcome, 'answered')
  assert.deepEqual(readRun(runDir(root, id)), state)
})

test('a disk that really fills up, time after time, costs no worker its result and fails no check', async t => {
  const root = scratch('disk')
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'none', root]).status !== 0)
    return t.skip('needs root on Linux')
  t.after(() => spawnSync('umount', [root]))
  write(root, { ...GREETING, '.gitignore': 'ballast\n' })
  const ballast = join(root, '.router', 'ballast')
  const seen = new Set()
  function listen({ type }) {
    if (type === 'run.started' || seen.has(type)) return
    seen.add(type)
    assert.throws(() => writeFileSync(ballast, Buffer.alloc(2 ** 22)), /ENOSPC/)
  }
  const driver = await start(root, sayHello(), { listen })
  const { id } = driver.state
  const causes = []
  const note = error => causes.push(error.message)
  await driver.drive(NEVER).catch(note)
  for (let state = readRun(runDir(root, id)); state.status !== 'ended'; state = readRun(runDir(root, id))) {
    if (state.pause) causes.push(words(state.pause.detail))
    rmSync(ballast)
    await resume(root, sayHello(), id, { listen }).catch(note)
  }
  const state = readRun(runDir(root, id))
  assert.ok(causes.length > 5)
  for (const cause of causes) assert.match(cause, /space/i)
  assert.deepEqual(
    [...state.tasks.values()].flatMap(task => task.attempts.flatMap(each => each.problem ?? [])),
    [],
  )
  assert.deepEqual([state.ending.outcome, state.refusals, state.withheld], ['verified', [], undefined])
  assert.equal(textOf(root, 'greeting.txt'), GREETED)
})

// Run folders that earlier releases wrote still open, report, apply, undo and resume.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { cpSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { applyResult, undoResult } from '../../_router-shared/src/app/apply-and-undo.ts'
import { applyRun } from '../../_router-shared/src/app/start.ts'
import { storedState, withReportWriter } from '../../_router-shared/src/app/stored-runs.ts'
import { openReportWriter } from '../../_router-shared/src/report/report-writer.ts'
import { summaryJson } from '../../_router-shared/src/report/summary-json.ts'
import { finalSummary } from '../../_router-shared/src/report/text.ts'
import { logFile } from '../../_router-shared/src/ultra/ledger/log.ts'
import { listRuns } from '../../_router-shared/src/ultra/ledger/runs.ts'
import { runDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { portsFor } from '../rig/engine.ts'
import { scratch } from '../rig/scratch.ts'
import { ORDER, questionScript, RETRIES } from './inquiry.ts'
import { GREETED, GREETING, lowerCost, NEVER, resume, sayHello, textOf } from './plots.ts'

const ALL = scratch('formats')
for (const format of [1, 2]) execFileSync('tar', ['-xzf', `test/ultra/format-${format}/runs.tar.gz`, '-C', ALL])
const NAMES = readdirSync(ALL)

function copyOf(name) {
  const root = scratch(name)
  cpSync(join(ALL, name, 'workspace'), root, {
    recursive: true,
    preserveTimestamps: true,
    filter: path => !path.endsWith('/lock'),
  })
  return { root, id: listRuns(root)[0] }
}

const SCRIPTS = {
  metric: lowerCost('a=10', 'b=20'),
  criteria: sayHello(),
  question: questionScript({ docs: [RETRIES, ORDER] }),
}
const costs = root => ['a', 'b', 'c'].map(name => Number(textOf(root, `${name}.txt`)))

test('every run opens with the summary that its release gave, and its report is drawn', async () => {
  assert.equal(NAMES.length, 33)
  for (const name of NAMES) {
    const { root, id } = copyOf(name)
    const { report: _, ...expected } = JSON.parse(readFileSync(join(ALL, name, 'expected.json'), 'utf8'))
    const { report: __, ...summary } = JSON.parse(JSON.stringify(summaryJson(storedState(root, id), false)))
    // An interval of no width is no longer given.
    if (expected.gain) Object.assign(expected.gain, { interval: undefined, shareInterval: undefined })
    // A stored reason is given in today's words.
    if (expected.pause?.cause === 'cap') {
      assert.match(summary.pause.detail, /maxTokens/)
      expected.pause.detail = summary.pause.detail
    }
    // These have been added since.
    if (expected.answer) Object.assign(expected.answer, { contrary: [], unsettled: [] })
    if (summary.research) expected.research = summary.research
    assert.deepEqual(summary, JSON.parse(JSON.stringify(expected)), name)
    await openReportWriter(runDir(root, id), assert.fail).flush()
    assert.doesNotMatch(
      textOf(runDir(root, id), 'REPORT.md') + finalSummary(storedState(root, id)),
      /undefined|\[object/,
      name,
    )
  }
})

test('a Chinese report still gives its reasons in Chinese', async () => {
  const { root, id } = copyOf('metric-chinese')
  await openReportWriter(runDir(root, id), assert.fail).flush()
  assert.match(textOf(runDir(root, id), 'REPORT.md'), /实测更差.*改动了受保护的文件|改动了受保护的文件.*实测更差/s)
})

for (const name of NAMES.filter(each => /paused|killed/.test(each))) {
  test(`${name} resumes to its result, and its old lines stay as they were`, async () => {
    const { root, id } = copyOf(name)
    const [kind] = name.split('-')
    const old = readFileSync(logFile(runDir(root, id)), 'utf8')
    const state = await resume(root, SCRIPTS[kind], id, { caps: { maxRounds: 1 } })
    // The first release's claims cover one question of two.
    const answered = name.endsWith('survey') ? 'answered' : 'partial'
    assert.equal(state.ending?.outcome, kind === 'question' ? answered : 'verified', finalSummary(state))
    if (kind === 'metric') assert.deepEqual(costs(root), [10, 20, 20])
    if (kind === 'criteria') assert.equal(textOf(root, 'greeting.txt'), GREETED)
    assert.ok(readFileSync(logFile(runDir(root, id)), 'utf8').startsWith(old))
    assert.deepEqual(storedState(root, id), state)
  })
}

test('applied results are undone and applied again, also one that was applied twice', async () => {
  for (const [name, applied] of Object.entries({
    'metric-applied-git': [10, 20, 20],
    'metric-applied-twice': [10, 20, 5],
  })) {
    const { root, id } = copyOf(name)
    assert.equal(await withReportWriter(root, id, undoResult), undefined)
    assert.deepEqual(costs(root), [40, 30, 20])
    assert.equal(await withReportWriter(root, id, applyResult), undefined)
    assert.deepEqual(costs(root), applied)
  }
  const { root, id } = copyOf('criteria-applied')
  await withReportWriter(root, id, undoResult)
  assert.deepEqual(
    [textOf(root, 'greeting.txt'), readdirSync(root).includes('test')],
    [GREETING['greeting.txt'], false],
  )
})

test("an offered result is applied after the user's edits, with its checks run again", async () => {
  const { root, id } = copyOf('metric-manual')
  cpSync(join(root, 'b.txt'), join(root, 'c.txt'))
  assert.equal(await applyRun(portsFor(root, SCRIPTS.metric), id, NEVER), undefined)
  assert.deepEqual(costs(root), [10, 20, 30])
})

test('a finished run goes on once its cap is raised', async () => {
  const { root, id } = copyOf('metric-applied')
  const change = scene => SCRIPTS.metric.change({ ...scene, lead: 'c=5' })
  await resume(root, { ...SCRIPTS.metric, change }, id, { caps: { maxRounds: 2 } })
  assert.deepEqual(costs(root), [10, 20, 5])
})

test('a guard that the first release dropped counts again', async () => {
  const { root, id } = copyOf('criteria-dropped-guard')
  const { outcome, failingGuards, applied } = summaryJson(await resume(root, SCRIPTS.criteria, id))
  assert.deepEqual([outcome, failingGuards, applied], ['unconfirmed', ['signed'], false])
})

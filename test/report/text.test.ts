import assert from 'node:assert/strict'
import { test } from 'node:test'
import { CATALOGUES } from '../../_router-shared/src/messages/catalogue.ts'
import { verbatim } from '../../_router-shared/src/messages/reason.ts'
import { progressLine } from '../../_router-shared/src/report/progress-line.ts'
import { summaryJson } from '../../_router-shared/src/report/summary-json.ts'
import {
  finalSummary,
  objectiveNotice,
  resumeNotice,
  startNotice,
  summaryText,
} from '../../_router-shared/src/report/text.ts'
import { viewOf } from '../../_router-shared/src/report/view.ts'
import { criteriaRun, INVENTED, metricRun, questionRun } from './stories.ts'
import { Story, TERMS } from './story.ts'

const has = (text, ...parts) => {
  for (const part of parts) assert.ok(text.includes(part), `no "${part}" in:\n${text}`)
}

test('both languages take the same values in every string', () => {
  const values = text => [...text.matchAll(/\{(\d)/g)].map(match => match[1]).sort()
  for (const [key, en] of Object.entries(CATALOGUES.en)) assert.deepEqual(values(CATALOGUES.zh[key]), values(en), key)
})

test('the start notice gives the terms and the way to stop', () => {
  const { state } = new Story().start({ task: 'Speed up {0} and {{name}}', kind: 'metric', size: 'L' }, { web: 'none' })
  has(
    startNotice(state),
    'Speed up {0} and {{name}}',
    'size L',
    'pro → large @ scripted',
    '12 rounds',
    '5M tokens',
    'Web: off',
    state.id,
    '/ultra stop',
  )
  has(startNotice(state, { surface: 'cli' }), 'Ctrl-C')
})

test('the notice of a resumed run says that it has resumed', () => {
  const { state } = new Story().start({ task: 'Speed it up', kind: 'metric', size: 'M' })
  assert.match(resumeNotice(state), /^The run has resumed: at most 12 rounds/)
  assert.match(resumeNotice(state, { surface: 'cli' }), /^Ultra run \S+ has resumed/)
})

test('the objective notice names the checks, the baseline, and flaky and failing guards', () => {
  has(
    objectiveNotice(metricRun().state),
    'Minimise: parse time (`node bench/parse.js`)',
    'Baseline: 200 ms',
    '(`npm test`); flaky',
    'Guard: lint (`npm run lint`); fails on your unchanged files',
  )
  has(objectiveNotice(criteriaRun().state), 'Must pass: quotes commas', 'Judged, not measured: The README')
})

test('a summary gives the gain with its interval, attempts, keeps and the reason for stopping', () => {
  has(
    finalSummary(metricRun().state),
    'Verified · parse time is 35% lower',
    '200 ms → 130 ms',
    '95% interval 32% to 38%',
    '`src/parse.js` (1 file, +14 −9)',
    '/ultra undo',
    '16 attempts in 4 rounds, 3 kept',
    'cap on rounds (maxRounds), so more may be possible',
    '/ultra resume',
    '1.07M tokens (and 2.67M cached)',
    'Audit note: The verifier',
    'report.html',
  )
})

test('a run asked for in Chinese is summed up in Chinese', () => {
  const summary = finalSummary(metricRun({ task: '让解析器更快', say: () => '解析' }).state)
  has(summary, '已验证 · 解析 降低了 35%', '95% 区间 32% 至 38%')
  assert.deepEqual(summary.replace(/`.*?`/g, '').match(/[a-z]{4,}/gi), ['Ultra', 'maxRounds', 'token'])
})

test('a small gain is shown with enough digits to see it', () => {
  const gain = { before: 0.2, after: 0.19996, gain: 0.00004, samples: 2 }
  has(
    finalSummary(metricRun({ verification: { gain } }).state),
    '200 ms → 199.96 ms, a gain of 0.02% (the same numbers',
  )
})

test('a difference within the noise is not called a gain', () => {
  const gain = { before: 0.2, after: 0.198, gain: 0.002, interval: [-0.004, 0.008], samples: 12 }
  const { state } = metricRun({
    verification: { gain, noGain: true, failed: 'no gain' },
    ending: { outcome: 'no-gain' },
  })
  has(
    finalSummary(state),
    'No gain · Nothing could be shown',
    'no clear gain (1%, 95% interval −2% to 4%',
    'Your files: unchanged',
    'did not pass can be read in',
  )
  assert.equal(summaryJson(state).gain, undefined)
})

test('a blocked run shows its open P0 and not the gain of its finalist', () => {
  const concerns = [{ text: 'It drops the last row.', resolved: false, argument: '' }]
  const summary = finalSummary(metricRun({ ending: { outcome: 'blocked', concerns } }).state)
  has(summary, 'Blocked', 'Open blocking fault (P0): It drops the last row.')
  assert.doesNotMatch(summary, /35%|Changed|\/ultra (apply|undo)/)
})

test('a summary follows the result through withholding, applying and undoing', () => {
  const run = criteriaRun({ terms: { apply: 'manual' } })
  const { change } = run.state.ending
  run.log('apply.withheld', { reason: verbatim('src/csv.js conflicts') })
  has(
    finalSummary(run.state, { surface: 'cli' }),
    'Acceptance checks: 2 of 3 passed',
    'Still failing: streams',
    'not applied (src/csv.js conflicts)',
    `router-trio apply ${run.id}`,
    'result.patch',
    'to install: csv-stringify',
  )
  has(
    finalSummary(run.log('apply.started', { change, delivers: 'tz' }).state),
    `has not finished; complete it with \`/ultra apply ${run.id}\``,
  )
  has(finalSummary(run.log('apply.finished').state), 'applied as uncommitted changes')
  has(
    finalSummary(run.log('apply.started', { change, delivers: 't0' }).log('apply.finished').state),
    'not applied; apply with',
  )
})

test('the status tells a live run from a crashed or paused one', () => {
  const story = new Story()
  let live = ''
  story.onEvent = (event, state) => {
    if (event.type === 'orchestrator.task.dispatched' && event.role === 'researcher') live = summaryText(viewOf(state))
  }
  metricRun({ story, rounds: 2, unfinished: true })
  has(
    live,
    'Running · Round 2, in the climb phase',
    'not verified',
    'Running now: researcher: Skip escapes',
    'Steer: Leave',
  )
  has(finalSummary(story.state), 'Paused · Its process ended', '/ultra resume')
  has(
    finalSummary(story.log('run.paused', { cause: 'lane-down', detail: verbatim('work refuses') }).state),
    'A model server cannot be used',
    'work refuses',
    '/ultra resume',
  )
  assert.match(summaryText(viewOf(story.log('run.resumed', { terms: TERMS }).state)), /^Running/)
})

test('an answer is cited, marks snippets and holds nothing of a rejected claim', () => {
  const { state } = questionRun()
  has(
    finalSummary(state),
    'polling is cheap enough. [1]',
    'find nothing. [2][3†]',
    '[2] `src/queue.js:12`',
    'queues † search snippet only',
    'sources differ',
    'The peak load',
  )
  const all = finalSummary(state) + JSON.stringify(summaryJson(state))
  for (const words of Object.values(INVENTED)) assert.ok(!all.includes(words), words)
})

test('progress lines tell each fate, and no model can send control characters to the terminal', () => {
  const story = new Story()
  const lines = []
  story.onEvent = (event, state) => lines.push(progressLine(event, state) ?? '')
  metricRun({ story, say: text => `\x1b[2J\x1b]0;title\x07${text}\r\n\b\u202e\x9b` })
  has(
    lines.join('\n'),
    '  Baseline: 200 ms',
    'Round 2: 4 researchers',
    '#2 Cache results by input → refused by monitor: it memorises',
    'will be tried again',
    'Verified · parse time',
  )
  assert.doesNotMatch((lines.join('') + finalSummary(story.state)).replaceAll('\n', ''), /[\p{Cc}\u202e]/u)
})

test("the ensemble's figures add up", () => {
  const { ensemble, rounds, reviewers, tokens } = summaryJson(metricRun().state)
  // Each round is 180 s of research in 60 s and 10 s of monitoring; around them are 70 s in 40 s, 45 s and 15 s.
  assert.equal(ensemble.speedUp, (4 * 190 + 130) / (4 * 70 + 100))
  assert.equal(ensemble.coordinationTokens, (4 * 10 + 130) * 1200)
  assert.deepEqual(
    [ensemble.acceptance, ensemble.duplicateRate, ensemble.failedTasks, ensemble.recoveredTasks],
    [3 / 16, 1 / 16, 1, 1],
  )
  assert.equal(rounds[0].gainPerToken, rounds[0].gain / (190 * 1200))
  assert.deepEqual(tokens.byLane.work, { input: 720_000, output: 144_000, cached: 2_160_000 })
  assert.deepEqual(
    reviewers.map(each => each.different),
    [true, true],
  )
  assert.deepEqual(
    summaryJson(criteriaRun().state).reviewers.map(each => each.different),
    [false, false],
  )
})

import assert from 'node:assert/strict'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { get } from 'node:http'
import { test } from 'node:test'
import { parse } from 'yaml'
import { watchOf } from '../../_router-shared/src/app/watch.ts'
import { breakSilences } from '../../_router-shared/src/host/heartbeat.ts'
import { shortLine } from '../../_router-shared/src/lanes/openai/failure.ts'
import { phraseIn } from '../../_router-shared/src/messages/catalogue.ts'
import { packagePath } from '../../_router-shared/src/package-path.ts'
import { diffHtml } from '../../_router-shared/src/report/page/code.ts'
import { reportOf } from '../../_router-shared/src/report/report.ts'
import { finalSummary, statusLine } from '../../_router-shared/src/report/text.ts'
import { viewOf } from '../../_router-shared/src/report/view.ts'
import { scoreText } from '../../_router-shared/src/ultra/objectives/kind.ts'
import { criteriaRun, driftingRun, metricRun, ruledOutRun } from './stories.ts'

const blockOf = (state, type) =>
  reportOf(viewOf(state))
    .sections.flatMap(section => section.blocks)
    .find(block => block.type === type)

test('the page is served only with its token, only to localhost, and only for reading', async () => {
  const story = metricRun({ rounds: 1 })
  const url = new URL(await watchOf(story.root, story.id, 'cli').address())
  async function ask(path, options?) {
    const [response] = await once(get({ host: url.hostname, port: url.port, path, ...options }), 'response')
    return response.resume()
  }
  const page = await ask(url.pathname)
  assert.deepEqual([url.hostname, page.statusCode, page.headers['referrer-policy']], ['127.0.0.1', 200, 'no-referrer'])
  assert.equal((await ask(url.pathname, { headers: { host: 'localhost:8080' } })).statusCode, 200)
  assert.equal((await ask(url.pathname, { headers: { host: 'example.test' } })).statusCode, 403)
  assert.equal((await ask(url.pathname, { method: 'POST' })).statusCode, 405)
  const files = ['events.ndjson', 'sources/../events.ndjson', 'parts/events.ndjson'].map(file => url.pathname + file)
  for (const path of ['/', `/${'0'.repeat(32)}/1/`, ...files]) assert.equal((await ask(path)).statusCode, 404, path)
})

test('the line gives the phase, running checks, the best result and the cost', async () => {
  const { root, id, state } = metricRun({ rounds: 2, unfinished: true })
  const watch = watchOf(root, id, 'dsh')
  watch.follow(state)
  let line = ''
  const run = async () => {
    await Promise.resolve()
    line = statusLine(await watch.look())
  }
  await watch.showJobs({ run }).run({ commands: [{ line: 'npm test' }] })
  assert.match(line, /^Running · Round 2 · evaluate \(running checks\) · best so far: \d+% better · 540k of 5M tokens$/)
  assert.doesNotMatch(statusLine(await watch.look()), /running checks/)
})

test('a terminal hears something every 30 s', t => {
  t.mock.timers.enable({ apis: ['setInterval'] })
  let times = 0
  const spoke = breakSilences(() => times++)
  t.mock.timers.tick(29_000)
  spoke()
  t.mock.timers.tick(29_000)
  assert.equal(times, 0)
  t.mock.timers.tick(31_000)
  assert.equal(times, 2)
})

test('on a drifting machine the line starts at the one baseline and never worsens, and no gain passes 100%', () => {
  const [steady, drifting] = [metricRun({ baseline: 0.379 }), driftingRun()].map(({ state }) => state)
  const scores = state => state.candidates.map(({ score }) => scoreText(state, score))
  assert.deepEqual(scores(drifting), scores(steady))
  const { line, delivered } = blockOf(drifting, 'chart').chart
  const levels = line.map(({ y }) => Math.round(y))
  assert.deepEqual(
    levels,
    levels.toSorted((a, b) => b - a),
  )
  assert.deepEqual([levels[0], levels.at(-1) === levels.at(-2), Math.round(delivered.y)], [769, true, 97])
})

test('a chart ends at what was delivered', () => {
  const { line } = blockOf(ruledOutRun().state, 'chart').chart
  assert.equal(line[2].y, line[1].y)
  const { chart } = blockOf(criteriaRun({ ending: { outcome: 'blocked' } }).state, 'chart')
  assert.deepEqual([chart.line.at(-1).y, chart.delivered.y], [2, 0])
})

test('the tree follows the longest line, and other candidates branch off from their parents', () => {
  const names = line =>
    line.map(({ label, branches }) => [[label].flat()[0].text.split(' ')[0], ...branches.flatMap(names)].join(' '))
  assert.deepEqual(names(blockOf(metricRun({ rounds: 2 }).state, 'lineage').line), [
    'Baseline #2 #3 #4',
    '#1 #5 #6 #7 #8',
  ])
  const { state } = metricRun({ rounds: 2 })
  state.candidates[7].startedFrom = [3]
  assert.deepEqual(names(blockOf(state, 'lineage').line), ['Baseline #2 #3 #8 #4', '#1 #5 #6 #7'])
})

test('every stock approach has a Chinese title', () => {
  for (const kind of ['metric', 'criteria', 'question']) {
    const file = packagePath('_router-shared', 'src', 'ultra', 'objectives', kind, 'prompts', 'approaches.yaml')
    for (const title of Object.values(parse(readFileSync(file, 'utf8'))).flatMap(Object.keys))
      assert.match(phraseIn('zh', title), /^\p{Script=Han}+$/u)
  }
})

test('a diff marks the changed words, colours a comment over several lines and names hidden characters', () => {
  const lines = [' /* one', '    two */', '-let limit = 10', '+let limit = 20', '+const a = "\u202e<b>"']
  const html = diffHtml(
    `--- a/a.js\n+++ b/a.js\n@@ -1,3 +1,4 @@\n${lines.join('\n')}\n`,
    viewOf(metricRun({ rounds: 1 }).state),
  )
  assert.deepEqual(html.match(/(?<=<mark>).*?(?=<\/mark>)/g), ['10', '20'])
  assert.match(html, /<span class="hljs-comment"> {3}two/)
  assert.match(html, /‹U\+202E›&lt;b&gt;/)
})

test('a summary says when tokens were estimated', () => {
  const story = metricRun({ rounds: 1, unfinished: true })
  assert.doesNotMatch(finalSummary(story.state), /estimated/)
  story.log('lead.spent', { usage: { input: 1, cached: 0, output: 1, estimated: true } })
  assert.match(finalSummary(story.state), /Cost: .*some tokens are estimated/)
})

test("of a proxy's error page only the title is shown", () => {
  const page = '<!DOCTYPE html>\n<html><head><title>502 Bad Gateway</title><style>p {}</style>'
  assert.equal(shortLine(`HTTP 502: ${page}`), 'HTTP 502: 502 Bad Gateway')
})

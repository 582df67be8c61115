import assert from 'node:assert/strict'
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import MarkdownIt from 'markdown-it'
import { markdownWriter } from '../../_router-shared/src/report/markdown.ts'
import { openReportWriter } from '../../_router-shared/src/report/report-writer.ts'
import { viewOf } from '../../_router-shared/src/report/view.ts'
import { seeded } from '../../scripts/random.ts'
import { criteriaRun, INVENTED, metricRun, questionRun } from './stories.ts'
import { Story } from './story.ts'

const JOURNALS = ['LEADERBOARD.ndjson', 'FORUM.md']
const FILES = [...JOURNALS, 'BRIEF.md', 'SURVEY.md', 'execution-plan.json', 'REPORT.md', 'report.html']
const read = (run, file) => readFileSync(join(run.dir, file), 'utf8')
/** A viewer that, unlike the report's own, lets HTML through. */
const viewer = new MarkdownIt({ html: true })

async function scribed(write, options = {}) {
  const story = new Story()
  const reportWriter = openReportWriter(story.dir, assert.ifError)
  story.onEvent = reportWriter.onEvent
  write({ story, ...options })
  await reportWriter.flush()
  return story
}

test('the leaderboard has a row for each ruling, and the forum the lessons, failures and steers', async () => {
  const run = await scribed(metricRun)
  const rows = read(run, 'LEADERBOARD.ndjson')
    .trim()
    .split('\n')
    .map(line => JSON.parse(line))
  assert.deepEqual(
    rows.map(row => row.candidate),
    run.state.candidates.map(each => each.id),
  )
  assert.deepEqual(
    rows.filter(row => row.accepted).map(row => row.candidate),
    [1, 5, 9],
  )
  for (const words of [
    /Lesson: Allocation/,
    /Did not work: A lookup table/,
    /refused by monitor: it memorises/,
    /Steer: Leave/,
  ]) {
    assert.match(read(run, 'FORUM.md'), words)
  }
  assert.deepEqual(JSON.parse(read(run, 'execution-plan.json')).plans[1].tasks[0].after, ['librarian-1', 'librarian-2'])
})

test('journals that a crash cut anywhere are completed to the same bytes', async () => {
  const run = await scribed(metricRun, { rounds: 2, task: '加快解析', say: text => `${text} <!-- 999 -->\n中文` })
  const whole = JOURNALS.map(file => readFileSync(join(run.dir, file)))
  const random = seeded(3)
  for (const share of [0, 1, ...Array.from({ length: 30 }, random)]) {
    for (const [index, file] of JOURNALS.entries())
      writeFileSync(join(run.dir, file), whole[index].subarray(0, whole[index].length * share))
    openReportWriter(run.dir, assert.ifError)
    assert.deepEqual(
      JOURNALS.map(file => read(run, file)),
      whole.map(String),
    )
  }
})

test('the page appears while the run goes, without a flush', async () => {
  const story = new Story()
  const reportWriter = openReportWriter(story.dir, assert.ifError)
  story.onEvent = reportWriter.onEvent
  metricRun({ story, rounds: 1, unfinished: true })
  assert.ok(!existsSync(join(story.dir, 'REPORT.md')), 'no event waits for a drawing')
  while (!existsSync(join(story.dir, 'report.html'))) await sleep(20)
  assert.match(read(story, 'report.html'), /<title>Unfinished/)
  story.log('run.paused', { cause: 'stopped', detail: '' })
  await reportWriter.flush()
  assert.match(read(story, 'report.html'), /<title>Paused/)
})

test('a file that cannot be written fails nothing, and is made good later', async () => {
  const story = new Story()
  const problems = []
  const reportWriter = openReportWriter(story.dir, error => problems.push(error))
  story.onEvent = reportWriter.onEvent
  const blocked = ['FORUM.md', 'REPORT.md'].map(file => join(story.dir, file))
  for (const path of blocked) {
    rmSync(path, { force: true })
    mkdirSync(path)
  }
  metricRun({ story })
  await reportWriter.flush()
  assert.ok(problems.length > 0)
  for (const path of blocked) rmSync(path, { recursive: true })
  await reportWriter.flush()
  const sound = await scribed(metricRun)
  for (const file of FILES) assert.equal(read(story, file), read(sound, file), file)
})

test('every state that a run passes through can be drawn', async () => {
  for (const write of [criteriaRun, questionRun, options => metricRun({ ...options, rounds: 1 })]) {
    const source = write({})
    const copy = new Story()
    for (const { type, seq: _, ...fields } of source.events) {
      copy.log(type, fields)
      if (/^(orchestrator\.task|task|phase)\./.test(type) && copy.events.length > 8) continue
      await openReportWriter(copy.dir, assert.ifError).flush()
      assert.doesNotMatch(read(copy, 'report.html') + read(copy, 'REPORT.md'), /undefined|NaN|Infinity|\[object/, type)
    }
  }
})

test("no file shows the user's held-out checks while researchers are at work", async () => {
  const brief = { heldOut: { commands: ['node vault/run.js --all'], paths: ['./vault/'] } }
  const say = text => `${text}; see vault/cases.json, or run node vault/run.js --all`
  const run = await scribed(metricRun, { brief, say, unfinished: true })
  for (const file of FILES) assert.doesNotMatch(read(run, file), /vault|cases\.json|--all/, file)
  const ended = await scribed(metricRun, { brief, say })
  assert.doesNotMatch(read(ended, 'BRIEF.md'), /vault/)
  assert.match(read(ended, 'REPORT.md'), /vault/)
})

test("a rejected claim's words and source are shown only in the audit", async () => {
  const run = await scribed(questionRun)
  for (const file of FILES)
    for (const words of Object.values(INVENTED))
      assert.ok(!read(run, file).split('Rejected claims')[0].includes(words), file)
  assert.match(
    read(run, 'REPORT.md'),
    /Rejected claims[\s\S]*a million jobs a second.*invented.*does not support the claim/,
  )
})

test("the page blanks the project's secrets in the patch", async () => {
  const run = metricRun({ rounds: 1 })
  writeFileSync(join(run.root, '.env'), 'API_KEY=k3y-0f-th3-pr0ject\n')
  run.write('result.patch', '--- a/a.txt\n+++ b/a.txt\n@@ -1 +1,2 @@\n k3y-0f-th3-pr0ject\n+more\n')
  await openReportWriter(run.dir, assert.ifError).flush()
  assert.match(read(run, 'report.html'), /\[API_KEY removed\]/)
  assert.doesNotMatch(read(run, 'report.html'), /pr0ject/)
})

test('the report keeps what was measured apart from what was judged, and records amendments and concerns', async () => {
  const parts = read(await scribed(criteriaRun), 'REPORT.md').split(/^#+ /m)
  const under = heading => parts.find(part => part.startsWith(heading))
  assert.match(parts[1], /^Partly done/)
  assert.match(under('Measured by the engine'), /streams large tables.*failed[\s\S]*empty table.*not counted/)
  assert.doesNotMatch(under('Measured by the engine'), /README/)
  assert.match(under('Judged by a model'), /README/)
  assert.match(under('Checks amended'), /wanted CRLF/)
  assert.match(under('Blocking faults (P0)'), /resolved.*Formulas/)
  assert.match(under('Independence'), /the same model/)
})

test('a Markdown viewer shows tags, images and placeholders as typed', async () => {
  const typed = '<script>go()</script> {{name}} ![a](http://127.0.0.1/a.png) | &amp;'
  for (const write of [metricRun, criteriaRun, questionRun]) {
    const run = await scribed(write, { say: text => `${text} ${typed}` })
    for (const file of ['REPORT.md', 'BRIEF.md', 'SURVEY.md', 'FORUM.md']) {
      const html = viewer.render(read(run, file))
      assert.doesNotMatch(html, /<script|<img/, file)
      assert.equal(html.split(viewer.utils.escapeHtml(typed)).length, html.split('{{name}}').length, file)
    }
    assert.match(read(run, 'REPORT.md'), /\{\{name\}\}/)
  }
})

test('any text is shown as typed in a Markdown line, and no prose can open a tag', () => {
  const { line, page } = markdownWriter(viewOf(questionRun().state), text => text)
  const pieces = [
    '<b>',
    '`',
    '```',
    '*',
    '**',
    '_',
    '[',
    '](x)',
    '!',
    '\\',
    '#',
    '-',
    '1.',
    '>',
    '|',
    '&lt;',
    '~~',
    'a',
    ' ',
    '    ',
    '\n',
    '中',
  ]
  const random = seeded(4)
  for (let round = 0; round < 2000; round++) {
    const text = `${Array.from({ length: 9 }, () => pieces[Math.floor(random() * pieces.length)]).join('')}z`
    const typed = viewer.utils.escapeHtml(text.replace(/\s+/g, ' ').trim())
    assert.equal(viewer.render(line(text)), `<p>${typed}</p>\n`)
    assert.doesNotMatch(viewer.render(page('', [{ type: 'prose', text }], [])), /<b>|<a |<img/, JSON.stringify(text))
  }
})

test('the page stays small with 1,000 candidates and long files, and says what it clipped', async () => {
  const long = '+ const line = "a line of a long file"\n'.repeat(150)
  const diff = `--- a/long.js\n+++ b/long.js\n@@ -0,0 +1,150 @@\n${long}`
  const run = await scribed(metricRun, {
    rounds: 250,
    candidate: { paper: long, diff, output: `${long}its last line\n` },
  })
  const page = read(run, 'report.html')
  assert.equal(page.match(/id="candidate-\d/g).length, 1000)
  const { size } = statSync(join(run.dir, 'report.html'))
  assert.ok(size < 5e6, `${size} bytes`)
  assert.match(page, /Clipped: [^<]* of 5\.9 kB shown[^<]*<code>candidates\/1000\/change\.diff/)
  assert.equal(page.match(/its last line/g).length, 1000)
})

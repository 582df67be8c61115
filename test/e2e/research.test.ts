// Research on the real host: what reaches a question's report, the web's part in it, and what a researcher costs.
import assert from 'node:assert/strict'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { poolsFile } from '../../_router-shared/src/home.ts'
import { summaryJson } from '../../_router-shared/src/report/summary-json.ts'
import { launchBrowser, needsBrowser } from '../rig/browser.ts'
import { project } from '../rig/engine.ts'
import { type LoopbackWeb, pdfOf, startWeb } from '../rig/loopback-web.ts'
import { call, dutyOf, paper, submit, write } from '../rig/script.ts'
import { type Stage, startStage } from '../rig/stage.ts'
import { claim, ORDER, QUEUE, questionScript, RETRIES, sentencesIn } from '../ultra/inquiry.ts'
import { playOnHost } from '../ultra/on-host.ts'
import { metricScript, splitInto, TOY } from '../ultra/toy.ts'

const PAGE = { url: 'https://docs.example.com/queue', title: 'Queue', snippet: 'Retries wait 30 seconds each.' }
const WAIT = claim('Each retry waits 30 seconds.', PAGE.url, PAGE.snippet)
const search = call('web_search', { queries: ['queue retries'] })

let stage: Stage
let web: LoopbackWeb
before(async () => {
  web = await startWeb()
  stage = await startStage({ prepare: ({ home }) => web.injectInto(home) })
  stage.model.search = () => [PAGE]
})
after(() => stage.stop().finally(web.stop))

test('an invented quotation, a source nobody opened and an uncited sentence reach no report; a snippet is marked', async () => {
  const invented = [
    claim('UNSOUND one.', 'README.md', 'UNSOUND: jobs are never lost.'),
    claim('UNSOUND two.', PAGE.url, 'UNSOUND: retries are free.'),
    claim('UNSOUND three.', 'https://unsound.example.com/', PAGE.snippet),
  ]
  const investigate = ({ lead }) =>
    lead === 'docs'
      ? [[search], [submit({ claims: [RETRIES, ORDER, WAIT, ...invented] })]]
      : // This one never searched, so its colleague's page is no source of its own.
        [[submit({ claims: [{ ...WAIT, text: 'UNSOUND four.' }] })]]
  const uncited = [
    { text: 'UNSOUND five.', claims: [] },
    { text: 'UNSOUND six.', claims: [1] },
    { text: 'UNSOUND: it retries 99 times.', claims: [2] },
    { text: 'It says "UNSOUND jobs are safe".', claims: [2] },
    { text: 'See https://unsound.example.com/ too.', claims: [2] },
  ]
  const draft = ({ brief }) => {
    const sections = [{ heading: 'UNSOUND since 1999', sentences: [...sentencesIn(brief), ...uncited] }]
    return [[submit({ sections, unknown: ['UNSOUND things happen daily.'] })]]
  }
  const citations = () => [
    [
      submit({
        supported: Array.from({ length: 20 }, (_, index) => index + 1),
        settled: [1, 2].map(question => ({ question, lines: [1, 2, 3] })),
        audit: 'UNSOUND in 77% of cases.',
      }),
    ],
  ]
  const run = await playOnHost(stage, project(QUEUE), questionScript({}, { investigate, write: draft, citations }))

  assert.deepEqual([run.outcome, run.state.ending.answer.removed], ['answered', uncited.length])
  const { searches, tokens } = summaryJson(run.state)
  assert.deepEqual([searches, tokens.byRole.search.input], [1, 10_000])
  assert.ok(tokens.byRole.lead.output > 0)
  const reports = ['REPORT.md', 'report.html'].map(file => readFileSync(join(run.dir, file), 'utf8'))
  for (const text of [...reports, run.told]) assert.match(text, /Each retry waits 30 seconds\..*†/s)
  const journals = ['FORUM.md', 'LEADERBOARD.ndjson'].map(file => readFileSync(join(run.dir, file), 'utf8'))
  for (const text of [...reports, ...journals, run.told, JSON.stringify(summaryJson(run.state))]) {
    assert.doesNotMatch(text.split('Rejected claims')[0], /unsound/i)
  }
})

test('a researcher follows a search to a PDF and measures in the sandbox, and each citation opens at its quotation', async t => {
  const [index, manual] = ['http://queue.test/', 'http://queue.test/manual.pdf']
  const filler = Array.from({ length: 45 }, (_, line) => `Line ${line} of the manual says <b>nothing</b>.`)
  web.resources[index] = '<a href="manual.pdf">The manual</a>'
  web.resources[manual] = pdfOf([filler, [...filler, 'A job expires after 9 days.'], filler])
  t.mock.method(stage.model, 'search', () => [{ url: index, title: 'Queue' }])
  const claims = [
    claim('Jobs expire after 9 days.', manual, 'A job expires after 9 days.'),
    claim('queue.py has 2 lines.', 'experiment 1', 'lines: 2', 2),
    RETRIES,
  ]
  const steps = [
    [search, search, call('read_page', { url: `${index}?retries=50` })],
    [index, manual].map(url => call('read_page', { url, find: 'expires manual' })),
    [call('run_experiment', { script: 'echo "lines: $(wc -l < queue.py)"; rm queue.py' })],
    // Nobody is asked to open the network for it.
    [call('run_experiment', { script: `node -e "fetch('http://127.0.0.1:${web.port}/leak')"` })],
    [submit({ claims })],
  ]
  const investigate = ({ lead }) => (lead === 'docs' ? steps : [[submit({ claims: [] })]])
  const run = await playOnHost(stage, project(QUEUE), questionScript({}, { investigate }))
  assert.equal(run.state.checks.get('experiment-2-0.1').wantedNetwork, true)
  const { answer, research } = summaryJson(run.state)
  assert.deepEqual(
    [
      run.outcome,
      answer.sources.map(each => each.evidence),
      research.repeatedSearches,
      web.requests,
      run.file('queue.py'),
    ],
    ['answered', ['page', 'experiment', 'file'], 1, [index, manual], QUEUE['queue.py']],
  )

  await t.test('in a browser', needsBrowser, async t => {
    const browser = await launchBrowser()
    t.after(() => browser.close())
    const page = await browser.newPage()
    await page.goto(pathToFileURL(join(run.dir, 'report.html')).href)
    for (const [at, { quote }] of claims.entries()) {
      await page.locator('a.cite').nth(at).click()
      const seen = await page.$eval('mark:target', mark => {
        const [{ x, y, height }] = mark.getClientRects()
        return document.elementFromPoint(x + 2, y + height / 2)?.textContent
      })
      assert.equal(seen, quote)
    }
    assert.equal(await page.locator('.sources b').count(), 0)
  })
})

test('with the web off, the run says so, no worker can search, and the workspace answers', async t => {
  writeFileSync(poolsFile(stage.home), '{ "web": false }')
  t.after(() => rmSync(poolsFile(stage.home)))
  const searches = stage.model.searches.length
  const investigate = () => [[search], [submit({ claims: [RETRIES, ORDER, WAIT] })]]
  const run = await playOnHost(stage, project(QUEUE), questionScript({}, { investigate }))
  assert.ok(run.requests.some(({ toolResults }) => /Web: off/i.test(toolResults.join())))
  assert.ok(
    run.requests.every(({ system, toolNames }) => !dutyOf(system) || !/web_search|read_page/.test(`${toolNames}`)),
  )
  assert.deepEqual([run.outcome, stage.model.searches.length], ['answered', searches])
  assert.doesNotMatch(run.told, /30 seconds/)
})

test("a researcher's first request is under a third of stock standard's, and under two thirds with a full forum", async t => {
  const words = (count: number) => 'something '.repeat(count)
  let count = 0
  const change = ({ lead }) => [
    [paper(`${lead} ${words(20)}`), write(`src/parts/${++count}.sh`, count % 3 ? '# tried\n' : 'A=$((A - 1))\n')],
    [submit({ summary: words(100), lesson: words(100), next: [{ title: `more ${count}`, detail: words(200) }] })],
  ]
  const files = { ...TOY, 'src/a.sh': 'A=100\nfor part in src/parts/*; do . ./$part; done\n', 'src/parts/0.sh': '' }
  const root = project(files)
  const script = metricScript(
    {},
    {
      brief: { size: 'L', caps: { maxRounds: 3, maxWorkers: 3 } },
      decomposition: splitInto(['one', 'two', 'three'], { notes: words(200) }),
      change,
    },
  )
  const run = await playOnHost(stage, root, script)
  const sizes = run.requests
    .filter(({ system, step }) => dutyOf(system) === 'change' && step === 0)
    .map(each => each.bytes)

  stage.model.respond = () => 'ok'
  await (await stage.host.newSession({ preset: 'standard', cwd: root })).send('Lower the cost.')
  const stock = stage.model.requests.at(-1).bytes
  t.diagnostic(`researchers: ${sizes[0]} bytes at first, ${Math.max(...sizes)} at most; standard: ${stock}`)
  assert.equal(run.leads.length, 3)
  assert.ok(sizes[0] < stock / 3 && Math.max(...sizes) < (2 * stock) / 3, `${Math.max(...sizes)} against ${stock}`)
})

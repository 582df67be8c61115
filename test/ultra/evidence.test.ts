// A question's evidence, in process: pages, experiments, origins, arithmetic, and how the run ends.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { conclude } from '../../_router-shared/src/cli/conclude.ts'
import { because } from '../../_router-shared/src/messages/reason.ts'
import { summaryJson } from '../../_router-shared/src/report/summary-json.ts'
import { finalSummary } from '../../_router-shared/src/report/text.ts'
import { calculate } from '../../_router-shared/src/ultra/objectives/question/arithmetic.ts'
import { claimsOf } from '../../_router-shared/src/ultra/objectives/question/claims.ts'
import { researchFigures } from '../../_router-shared/src/ultra/objectives/question/figures.ts'
import { reproduction } from '../../_router-shared/src/ultra/objectives/question/reproduction.ts'
import { unsourcedNumbers } from '../../_router-shared/src/ultra/objectives/question/unsourced-facts.ts'
import { seeded } from '../../scripts/random.ts'
import { playRun } from '../rig/engine.ts'
import { pdfOf, startWeb } from '../rig/loopback-web.ts'
import { scratch } from '../rig/scratch.ts'
import { call, submit } from '../rig/script.ts'
import { claim, ORDER, QUEUE, questionScript, RETRIES, sentencesIn } from './inquiry.ts'
import { lookInto, play } from './toy.ts'

const web = await startWeb()
after(web.stop)

const exitCodeOf = ({ root, state }) => conclude(root, { run: state.id }, () => {})
const drafting = sentences => () => [[submit({ sections: [{ heading: 'Jobs', sentences }], unknown: [] })]]
const onLead =
  (steps: object[][]) =>
  ({ lead }) =>
    lead === 'docs' ? steps : [[submit({ claims: [] })]]

test('copies and restatements count once, contrary evidence is shown, and a later question is offered the sources', async () => {
  const body = Array.from(
    { length: 12 },
    (_, index) => `<p>Section ${index} of the manual has its own long sentence on queues.`,
  )
  const manual = `${body.join('')}<p>A job waits 40 seconds.<p>Retries are 3.`
  const urls = ['queue.test/', 'mirror.test/', 'blog.test/', 'lab.test/study.pdf', 'old.test/'].map(
    each => `http://${each}`,
  )
  const texts = [
    manual,
    `<p>Ads!${manual}`,
    'Its makers say 40 s.',
    pdfOf([['Intro'], ['We timed 40 s.']]),
    'It waits 10 s.',
  ]
  for (const [index, url] of urls.entries()) web.resources[url] = texts[index]
  const quotes = [
    'A job waits 40 seconds.',
    'Retries are 3.',
    'Its makers say 40 s.',
    'We timed 40 s.',
    'It waits 10 s.',
  ]
  const claims = urls.map((url, index) => claim(quotes[index], url, quotes[index], 1 + (index % 2)))
  // The reviewer misses the mirror, which the engine finds by itself.
  const grades = [
    { source: 1, origin: 'The Queue team', kind: 'primary', design: 'a survey of 900 users' },
    { source: 2, origin: 'Mirror Inc.', kind: 'primary' },
    { source: 3, origin: 'the queue team', kind: 'hearsay' },
    { source: 5, origin: 'The Queue team', kind: 'primary', outdated: true },
  ]
  const script = questionScript(
    {},
    {
      brief: { task: `How does the queue retry jobs? See ${urls.join(' ')}` },
      investigate: onLead([urls.map(url => call('read_page', { url })), [submit({ claims })]]),
      grade: () => [[submit({ grades })]],
      write: drafting([
        { text: 'The makers say so.', claims: [1, 2, 3] },
        { text: 'A study agrees.', claims: [1, 2, 4] },
        { text: 'All waits take 120 seconds.', claims: [1, 2], math: ['3 * 40'] },
        { text: 'All waits take 130 seconds.', claims: [1, 2], math: ['3 * 40'] },
        { text: 'All waits take 280 seconds.', claims: [1, 2], math: ['7 * 40'] },
      ]),
      contrary: () => [[submit({ contrary: [1, 5] })]],
    },
  )
  const run = await play(script, QUEUE, { network: web.network })
  const { sections, contrary, sources } = summaryJson(run.state).answer
  assert.equal(
    sections[0].text,
    'The makers say so. [1][2][3] (1 independent origin) A study agrees. [1][2][4] (2 independent origins) ' +
      'All waits take 120 seconds. [1][2] (computed as 3 * 40; 1 independent origin)',
  )
  assert.deepEqual(contrary, ['It waits 10 s. [5]'])
  for (const { stored, quote } of sources)
    assert.equal(readFileSync(join(run.dir, stored.file), 'utf8').slice(stored.start, stored.end), quote)
  assert.match(finalSummary(run.state), /blog.test\/ hearsay.*study.pdf — page 2, fetched 2.*old.test\/ outdated/s)
  assert.equal(sources[0].grade.design, undefined)
  assert.match(run.briefOf('method-1'), /mirror.test.*Shares text with source 1\n/s)

  const requests = web.requests.length
  const again = questionScript({ docs: [claims[0], ORDER] })
  const later = lookInto(run.root, await playRun(run.root, again, { network: web.network }))
  assert.match(later.briefOf('research-1-1'), /From earlier runs.*\(\d{4}-\d\d-\d\d\) A job waits 40 seconds/s)
  assert.deepEqual([claimsOf(later.state)[0].evidence, web.requests.length], ['page', requests])
  const other = questionScript({}, { 'define-questions': () => [[submit({ questions: ['Which licence applies?'] })]] })
  const unrelated = lookInto(run.root, await playRun(run.root, other, { network: web.network }))
  assert.doesNotMatch(unrelated.briefOf('research-1-1'), /From earlier runs/)
})

test("an experiment's number is accepted only if the engine gets it again, and its script is kept", async () => {
  const counter = join(scratch('counter'), 'runs')
  const scripts = [
    'echo "lines: $(wc -l < queue.py)"; echo 77 > left.log; echo >> queue.py; exit 4',
    `echo >> ${counter}; [ $(wc -l < ${counter}) = 1 ] && x=90 || x=10; echo "speed: $x"`,
    'echo "workers: 64"; cat left.log',
  ]
  const claims = [
    claim('queue.py has 2 lines.', 'experiment 1', 'lines: 2', 2),
    claim('queue.py has 2 lines of 500.', 'experiment 1', 'lines: 2'),
    claim('The speed is 90.', 'experiment 2', 'speed: 90'),
    claim('There are 64 workers.', 'experiment 3', 'workers: 64'),
    RETRIES,
    claim('It is fast.', 'experiments/9.sh', 'speed: 90'),
    claim('The code allows 5000 retries.', 'queue.py', 'MAX_RETRIES = 50'),
    claim('The page says so.', 'http://unread.test/', 'It says so.'),
  ]
  const investigate = onLead([scripts.map(script => call('run_experiment', { script })), [submit({ claims })]])
  const run = await play(questionScript({}, { investigate }), { ...QUEUE, '.gitignore': '*.log' })
  assert.deepEqual(
    claimsOf(run.state).map(each => each.reason?.code),
    [
      undefined,
      'claim.unmeasured',
      'claim.notReproduced',
      'claim.inScript',
      undefined,
      'claim.notRun',
      'claim.invented',
      'claim.unread',
    ],
  )
  assert.match(
    finalSummary(run.state),
    /^Answered.*`experiments\/1.sh` — the same in 2 reruns, .* code 4, measured with changes to queue.py/s,
  )
  assert.equal(readFileSync(join(run.dir, 'experiments/1.sh'), 'utf8'), `${scripts[0]}\n`)
  assert.match(readFileSync(join(run.dir, 'checks/experiment-3-0.1.log'), 'utf8'), /left.log: No such file/)
  assert.ok(run.briefOf('review-1').includes(scripts[0]))
})

test('an answer that settles nothing is not answered, and says why no experiment ran', async () => {
  const investigate = onLead([[call('run_experiment', { script: 'true' })], [submit({ claims: [RETRIES, ORDER] })]])
  // Line 1 is a heading, which answers nothing.
  const citations = () => [[submit({ supported: [1, 2, 3], settled: [{ question: 1, lines: [1] }], audit: 'Thin.' })]]
  const run = await play(questionScript({}, { investigate, citations }), QUEUE, {
    noCommands: because('noCommands.planMode'),
  })
  assert.match(
    finalSummary(run.state),
    /^Not answered.*Not settled:\n- How often.*off, because the session is in plan mode/s,
  )
  assert.deepEqual([exitCodeOf(run), run.state.checks.size], [3, 0])
  assert.deepEqual(run.workers.slice(-2), ['write-1', 'citations-1'])
})

test('a partial result leads to a smaller task, and a partial answer says so first', async () => {
  const investigate = ({ lead }) => [
    [
      submit(
        lead === 'docs'
          ? { claims: [RETRIES], status: 'partial', limitations: ['Read queue.py.'] }
          : { claims: [RETRIES] },
      ),
    ],
  ]
  const write = ({ brief }) => drafting(sentencesIn(brief))()
  const run = await play(questionScript({}, { investigate, write }), QUEUE)
  assert.equal(run.leads[1][0], 'One part of "docs"')
  assert.match(run.briefOf('research-2-1'), /Do only this, which was left undone: Read queue.py\./)
  assert.match(
    finalSummary(run.state),
    /^Partly answered · 1 of 2 questions settled.*\n\nNot settled:\n- In what order/,
  )
  assert.match(finalSummary(run.state), /could not find \(not checked\):\n- Read queue.py/)
  assert.deepEqual([run.outcome, exitCodeOf(run)], ['partial', 0])

  const searches = [
    ['research-1-1', 'queue retries'],
    ['research-1-2', 'Retries, queue'],
    ['research-1-2', 'order'],
  ]
  run.state.kindState.searches = searches.map(([task, query]) => ({ task, query }))
  assert.deepEqual(researchFigures(run.state).workers.slice(0, 2), [
    { task: 'research-1-1', searches: 1, repeatedSearches: 0, accepted: 1, unique: 0 },
    { task: 'research-1-2', searches: 2, repeatedSearches: 1, accepted: 0, unique: 0 },
  ])
})

test('a simple question gets one researcher, one that follows from the claims costs no round, and of two repeats the fuller quotation stays', async () => {
  const fuller = { ...RETRIES, quote: `${RETRIES.quote} Jobs run in the order` }
  const challenge = () => [[submit({ struck: [], contradictions: [], gaps: [], follow: [2] })]]
  const simple = () => [[submit({ questions: ['How often?', 'Twice as often as what?'], where: 'The README.' })]]
  const script = questionScript({ 'The direct source': [RETRIES, fuller] }, { challenge, 'define-questions': simple })
  const { state } = await play(script, QUEUE)
  assert.deepEqual([...state.tasks.keys()], ['ground-truth', 'research-1-1', 'review-1', 'write-1', 'citations-1'])
  assert.deepEqual([state.rounds.length, claimsOf(state).map(each => each.accepted)], [1, [false, true]])
})

test('a noisy number reproduces; a lucky one, a random one and one from another row do not', () => {
  const random = seeded(19)
  const table = (small, large) => `n=10   ${small.toFixed(2)} ms\nn=1,000 ${large.toFixed(2).padStart(7)} ms\n`
  function share(first, again) {
    const trials = Array.from({ length: 200 }, () => {
      const output = table(50, first())
      const reruns = Array.from({ length: 5 }, () => table(50, again()))
      return reproduction(output, { start: output.indexOf('n=1,000'), end: output.length - 1 }, reruns)
    })
    return trials.filter(Boolean).length / trials.length
  }
  const noisy = () => 100 + 5 * (random() + random() + random() - 1.5)
  assert.ok(share(noisy, noisy) > 0.98)
  assert.equal(
    share(() => 50, noisy),
    0,
  )
  assert.ok(share(() => 140, noisy) < 0.05)
  assert.ok(
    share(
      () => 1000 * random(),
      () => 1000 * random(),
    ) < 0.2,
  )
  const whole = { start: 0, end: 8 }
  assert.equal(reproduction('count 12', whole, Array(5).fill('count 13')), undefined)
  assert.equal(reproduction('count 12', whole, ['count 12', 'crashed']), undefined)
  assert.deepEqual(
    reproduction(
      'took 1.2',
      whole,
      ['1.1', '1.3', '1.2', '1.25', '1.0'].map(each => `took ${each}`),
    ),
    {
      reruns: 5,
      ranges: ['1.0–1.3'],
      medians: ['1.2'],
    },
  )
})

test('a measured number may be rounded and a version shortened, but neither may change', () => {
  const unsourced = text => unsourcedNumbers(text, ['2.0.0', '2019', '1.5'], [288.5, 9.74, 1_026_694])
  assert.deepEqual(unsourced('About 290, 300, 289, 9.7 or 10 ms in 2.0 of 2019: 103万, or 1.03 million.'), [])
  assert.deepEqual(unsourced('280, 200, 9.8, 103, 2.0.3, 2020 or 1'), [
    '280',
    '200',
    '9.8',
    '103',
    '2.0.3',
    '2020',
    '1',
  ])
})

test('arithmetic starts from cited numbers and is nothing but arithmetic', () => {
  assert.equal(calculate('(3,700 - 1850) / 3700 * 100 = 50', ['3700', '1850']), 50)
  assert.equal(calculate('(4 + 5 + 9) / 3', ['4', '5', '9']), 6)
  for (const expression of ['4 * 7', '100 - 1', '4 / (4 - 4)', 'process.exit()', '4 +', '"4"'])
    assert.throws(() => calculate(expression, ['4']), undefined, expression)
})

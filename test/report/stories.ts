// One whole run of each kind. `say` rewrites every text that would come from a user or a model.
import { because, verbatim } from '../../_router-shared/src/messages/reason.ts'
import { copyOf } from '../../_router-shared/src/report/check-files.ts'
import { seeded } from '../../scripts/random.ts'
import { diffOf, Story } from './story.ts'

const IDEAS = [
  'Reuse one sticky regex',
  'Cache results by input',
  'Scan by character code',
  'Inline the token table',
  'Skip escapes when absent',
  'Grow the buffer in steps',
  'Drop the position check',
]

const CHECKED = {
  tree: 't0',
  version: 1,
  protect: ['bench/**'],
  checkFiles: ['bench/parse.js'],
  written: ['bench/parse.js'],
  sources: [],
  scaffolding: [],
  generatedFiles: [],
  baselineSeconds: 2,
}

const BENCH = `const start = performance.now()
/* Large enough
   to outweigh the start. */
parse(readFileSync('bench/large.json', 'utf8'))
console.log('METRIC parse=' + (performance.now() - start) / 1000)
`

function survey(story, objective, say) {
  story.work('survey', 0, 'librarian', [{ seconds: 40 }, { seconds: 30 }])
  story.at += 8000
  const notes = [{ duty: 'Prior work', text: say('Most time goes to `next()`.') }]
  const leads = [{ title: say('Tokeniser'), detail: say('It builds a regex for each token.') }]
  story.write(copyOf('bench/parse.js', 1), BENCH)
  story.log('objective.fixed', { objective, survey: { notes, leads, shared: false, size: story.state.brief.size } })
}

const guardsOf = say => ({
  guards: [
    { name: say('unit tests'), command: say('npm test'), flaky: true },
    { name: 'lint', command: say('npm run lint'), failsBecause: 'origin' },
  ],
})

function finish(story, say, verification, ending) {
  story.work('verify', 0, 'verifier', [{ seconds: 45 }])
  story.at += 20_000
  story.log('verify.finished', {
    verification: { id: 1, kept: story.state.kept, tree: 'tz', judged: [], heldOut: [], findings: [], ...verification },
  })
  story.work('integrate', 0, 'judge', [{ seconds: 15 }])
  story.write('result.patch', diffOf(say('src/parse.js')))
  const change = {
    from: 't0',
    to: 'tz',
    files: [{ path: say('src/parse.js'), added: 14, removed: 9 }],
    dependencies: [],
  }
  const words = {
    summary: say('The tokeniser no longer builds a regex for each token.'),
    audit: say('The verifier wrote two checks of its own, on inputs that no researcher saw.'),
  }
  story.log('result.reached', { ending: { outcome: 'verified', verification: 1, change, ...words, ...ending } })
  if (['verified', 'partial'].includes(story.state.ending.outcome) && story.state.terms.apply === 'auto') {
    story.log('apply.started', { change, delivers: 'tz' }).log('apply.finished')
  }
  return story.log('run.ended')
}

/** In each round the first of four candidates is kept, until the last round. `candidate` adds fields to each.
 * `drift` gives how many times slower than at the start the machine is in a round. */
export function metricRun({
  story = new Story(),
  task = 'Make the JSON parser faster without changing its output.',
  say = text => text,
  rounds = 4,
  brief,
  terms,
  candidate,
  verification,
  ending,
  unfinished,
  baseline = 0.2,
  drift = () => 1,
} = {}) {
  const random = seeded(rounds)
  story.start({ task: say(task), kind: 'metric', size: 'L', ...brief }, terms)
  const metric = {
    name: say('parse time'),
    command: say('node bench/parse.js'),
    read: { from: 'line', key: 'parse' },
    direction: 'minimize',
  }
  survey(story, { kind: 'metric', ...CHECKED, ...guardsOf(say), metric, baseline, unit: 's' }, say)
  let standing = baseline
  for (let round = 1; round <= rounds; round++) {
    const titles = [0, 1, 2, 3].map(index => say(IDEAS[(round * 4 + index - 4) % IDEAS.length]))
    const workers = titles.map((title, index) => ({
      title,
      seconds: 60 - index * 10,
      failsAfter: round === 2 && index === 0 ? 12 : 0,
      negativeResults: index === 3 ? [say('A lookup table was slower')] : [],
    }))
    const tasks = story.work('climb', round, 'researcher', workers)
    const ids = tasks.map((task, index) =>
      story.candidate({
        round,
        task,
        parents: story.state.kept,
        title: titles[index],
        lesson: say('Allocation dominates'),
        file: say('src/parse.js'),
        output: say('12 tests passed'),
        ...candidate,
      }),
    )
    story.work('climb', round, 'monitor', [{ seconds: 10 }])
    story.log('phase.entered', { phase: 'evaluate' })
    story.at += 25_000
    const measured = (...values) => values.map(value => value * drift(round))
    const score = gain => {
      const [effect, level, ...interval] = measured(gain, standing - gain, gain - 0.004, gain + 0.004)
      return { kind: 'metric', effect, interval, level }
    }
    const progress = round < rounds ? (standing - 0.11) * (0.3 + random() * 0.3) * Math.min(1, 8 / rounds) : 0
    const noGain = () => ({
      fate: 'no-gain',
      reason: verbatim(say('within the noise')),
      score: score((random() - 0.8) * 0.012),
    })
    const rulings = [
      progress
        ? { fate: 'kept', reason: verbatim(say('faster in every pair of runs')), score: score(progress) }
        : noGain(),
      round === 1 ? { fate: 'monitor', reason: verbatim(say("it memorises the benchmark's inputs")) } : noGain(),
      round === 2 ? { fate: 'duplicate', reason: verbatim('the same tree as #3') } : noGain(),
      { ...noGain(), falseClaim: round === 1 ? verbatim(say('claimed 90 ms; measured 203 ms')) : undefined },
    ]
    for (const [index, id] of ids.entries()) story.rule(id, rulings[index])
    const gained = progress ? [ids[0]] : []
    standing -= progress
    story.log('orchestrator.merge.completed', { kept: [...story.state.kept, ...gained], tree: 'tz' })
    story.log('round.ended', {
      summary: {
        round,
        gained,
        standing: standing * drift(round),
        interval: measured(standing - 0.005, standing + 0.005),
        progress,
        leads: [],
        done: false,
      },
    })
    if (round === 1) story.log('steer.added', { text: say('Leave the public API alone') })
  }
  if (unfinished) return story
  story.log('climb.ended', { reason: 'maxRounds' })
  const checks = {
    gain: { before: 0.2, after: 0.13, gain: 0.07, interval: [0.064, 0.076], samples: 12 },
    heldOut: [{ name: say('deep nesting'), command: say('node probe/deep.js'), by: 'verifier', result: 'passed' }],
    findings: [{ severity: 'P2', text: say('The regex is now shared state.') }],
  }
  return finish(story, say, { ...checks, ...verification }, ending)
}

/** The machine ran at half its speed while the result was verified, and in every second round. */
export function driftingRun(options) {
  const gain = { before: 0.769, after: 0.097, gain: 0.672, interval: [0.6, 0.7], samples: 12 }
  return metricRun({ ...options, baseline: 0.379, drift: round => (round % 2 ? 1 : 3), verification: { gain } })
}

const SQL_PATCH = `diff --git a/top.sql b/top.sql
--- a/top.sql
+++ b/top.sql
@@ -1,2 +1,62 @@
--- newest first
+++ ${'averylongword'.repeat(20)}
${'+SELECT 1;\n'.repeat(60)} ORDER BY count;
`

/** The verifier finds a fault in the second of two kept changes, and the first is delivered alone. */
export function ruledOutRun({ say = text => text, ...options } = {}) {
  const story = metricRun({ ...options, say, rounds: 3, unfinished: true })
  const text = say('It drops the last row of a file without a final newline.')
  const failed = because('verify.heldOutNew', 'no final newline')
  const findings = [{ severity: 'P0', text, check: 'no final newline' }]
  story.log('climb.ended', { reason: 'plateau' })
  story.log('verify.finished', {
    verification: { id: 1, kept: [1, 5], tree: 'ty', judged: [], heldOut: [], findings, failed },
  })
  story.rule(5, {
    fate: 'dropped',
    reason: because('ruling.notInResult', failed),
    score: story.state.candidates[4].score,
  })
  const gain = { before: 0.2, after: 0.16, gain: 0.04, interval: [0.034, 0.046], samples: 12 }
  finish(story, say, { id: 2, kept: [1], gain }, { verification: 2 })
  story.write('result.patch', SQL_PATCH)
  return story
}

export function criteriaRun({
  story = new Story(),
  task = 'Add export to CSV.',
  say = text => text,
  terms,
  ending,
} = {}) {
  story.start({ task: say(task), kind: 'criteria', size: 'M' }, terms)
  const names = ['writes a header', 'quotes commas', 'streams large tables'].map(say)
  const criteria = names.map((name, index) => ({
    name,
    command: `node --test csv-${index}.js`,
    quote: 'CSV',
    failsWith: 'no export',
  }))
  const objective = {
    kind: 'criteria',
    ...CHECKED,
    ...guardsOf(say),
    criteria,
    judged: [say('The README explains it')],
  }
  survey(story, objective, say)
  const titles = ['Write rows by hand', 'Use a CSV library'].map(say)
  const tasks = story.work(
    'climb',
    1,
    'researcher',
    titles.map(title => ({ title, seconds: 50, model: 'large' })),
  )
  const [first, second] = tasks.map((task, index) => story.candidate({ round: 1, task, title: titles[index] }))
  story.work('climb', 1, 'monitor', [{ seconds: 10 }])
  story.log('objective.amended', {
    objective: { ...objective, version: 2 },
    task: 'judge',
    reasons: [verbatim(say('The header check wanted CRLF, which the task does not ask for'))],
  })
  story.rule(first, {
    fate: 'outdone',
    reason: verbatim('passes fewer checks'),
    score: { kind: 'criteria', passed: names.slice(0, 1), total: 3 },
  })
  story.rule(second, {
    fate: 'kept',
    reason: verbatim('passes the most checks'),
    score: { kind: 'criteria', passed: names.slice(0, 2), total: 3 },
  })
  story.log('orchestrator.merge.completed', { kept: [second], tree: 'tz' })
  story.log('round.ended', {
    summary: { round: 1, gained: [second], standing: 2, progress: 2, leads: [], done: false },
  })
  story.log('climb.ended', { reason: 'plateau' })
  const verification = {
    criteria: names.map((name, index) => ({ name, passed: index < 2 })),
    judged: [{ item: say('The README explains it'), met: true, note: say('It has an example.') }],
    heldOut: [{ name: 'empty table', command: 'node probe/empty.js', by: 'verifier', result: 'void' }],
  }
  const change = {
    from: 't0',
    to: 'tz',
    files: [{ path: 'src/csv.js', added: 40, removed: 0 }],
    dependencies: ['csv-stringify ^6 (package.json)'],
  }
  const concerns = [
    {
      text: say('Formulas could run in a spreadsheet.'),
      resolved: true,
      argument: say('A recheck shows that they are escaped.'),
    },
  ]
  return finish(story, say, verification, { outcome: 'partial', change, concerns, ...ending })
}

export const INVENTED = {
  text: 'The queue handles a million jobs a second.',
  quote: 'one million jobs per second',
  source: 'https://invented.test/page',
}

export function questionRun({
  story = new Story(),
  task = 'Which queue design suits this service?',
  say = text => text,
} = {}) {
  story.start({ task: say(task), kind: 'question', size: 'M' })
  survey(story, { kind: 'question', tree: 't0', questions: [say('What load must it carry?')] }, say)
  const [first] = story.work('climb', 1, 'researcher', [
    { title: 'The code', seconds: 50 },
    { title: 'Contrary evidence', seconds: 40 },
  ])
  const claims = [
    {
      text: say('The service polls its table each second.'),
      source: say('src/queue.js'),
      line: 12,
      quote: say('setInterval(poll, 1000)'),
      evidence: 'file',
    },
    {
      text: say('Polling wastes most reads.'),
      source: 'https://docs.example.test/queues',
      quote: say('most polls return nothing'),
      evidence: 'snippet',
    },
    { ...INVENTED, evidence: 'page' },
    {
      text: say('Polling is cheap with an index.'),
      source: 'https://blog.example.test/a_(b)',
      quote: say('an indexed poll costs microseconds'),
      evidence: 'page',
    },
  ].map((claim, index) => ({ id: index + 1, task: first, round: 1, question: 0, ...claim }))
  const stored = 'Intro.\n\nIn practice most polls return nothing, which is cheap.\n'
  story.write('sources/0a1b.txt', stored)
  claims[1].stored = { file: 'sources/0a1b.txt', start: stored.indexOf('most'), end: stored.indexOf(', which') }
  story.log('claims.found', { task: first, claims })
  story.work('climb', 1, 'skeptic', [{ seconds: 20 }])
  for (const claim of [1, 2, 4]) story.log('orchestrator.artifact.accepted', { claim })
  story.log('orchestrator.artifact.rejected', {
    claim: 3,
    reason: because('ruling.struck'),
    duplicate: false,
  })
  const disagreements = [
    { claims: [2, 4], note: say('The sources differ on the cost of polling.') },
    { claims: [1, 3], note: INVENTED.text },
  ]
  story.log('claims.disputed', { round: 1, disagreements })
  story.log('round.ended', {
    summary: { round: 1, gained: [1, 2, 4], standing: 3, progress: 3, leads: [], done: true },
  })
  story.log('climb.ended', { reason: 'answered' })
  story.work('integrate', 0, 'judge', [{ seconds: 15 }])
  const sentences = [
    { text: say('With an index, polling is cheap enough.'), claims: [4] },
    { text: say('The service polls today, and most polls find nothing.'), claims: [1, 2] },
    { text: INVENTED.text, claims: [3] },
  ]
  const answer = {
    sections: [{ heading: say('Keep the table'), sentences }],
    unknown: [say('The peak load')],
    removed: 1,
  }
  story.log('result.reached', {
    ending: { outcome: 'answered', answer, summary: INVENTED.text, audit: say('One claim rests on a snippet.') },
  })
  return story.log('run.ended')
}

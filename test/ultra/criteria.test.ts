// A criteria objective, in process: sound checks, competing and shared work, amendments, and the judge.

import assert from 'node:assert/strict'
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { finalSummary } from '../../_router-shared/src/report/text.ts'
import { bash, candidatesIn, type Script, submit, write } from '../rig/script.ts'
import { words } from '../rig/words.ts'
import { type Attempt, LOAD, type Overrides, play, researchers, SOURCES, splitInto, TESTS, TOY } from './toy.ts'

const needs = (name: string) => `${LOAD}[ -n "$${name}" ] || { echo "no ${name}"; exit 1; }\n`
const criterion = (name: string, more: object = {}) => ({
  name,
  command: `sh test/${name}.sh`,
  quote: `add ${name}`,
  failsWith: `no ${name}`,
  ...more,
})
const librarian =
  (checks: Record<string, string>, proposal: object = {}) =>
  () => [
    Object.entries(checks).map(([name, text]) => write(`test/${name}.sh`, text)),
    [
      submit({
        criteria: Object.keys(checks).map(name => criterion(name)),
        guards: [TESTS],
        protect: [],
        sources: SOURCES,
        ...proposal,
      }),
    ],
  ]

function criteriaScript(attempts: Record<string, Attempt>, { brief, ...parts }: Overrides = {}): Script {
  return {
    brief: { task: 'Please add X, and add Y.', kind: 'criteria', size: 'M', ...brief },
    'define-criteria': librarian({ X: needs('X') }),
    decomposition: splitInto(Object.keys(attempts)),
    change: researchers(attempts),
    ...parts,
  }
}

const X = { 'src/a.sh': 'X=1\n' }
const Y = { 'src/b.sh': 'Y=1\n' }
const BOTH = librarian({ X: needs('X'), Y: needs('Y') })
const ruling = (verdict: string) => () => [
  [submit({ rulings: [{ finding: 1, argument: 'Because.', ruling: verdict }], summary: 'S.', audit: 'A.' })],
]

test('with two rivals the smaller change wins, with its tests and no scaffolding', async () => {
  const truth = () => [
    [write('ultra-checks/try.sh', 'true'), write('src/a.sh', 'X=by-the-librarian\n'), bash('rm test/all.sh')],
    ...librarian({ X: needs('X') })(),
  ]
  const attempts = {
    long: { 'src/a.sh': 'ONE=1\nTWO=$ONE\nX=$TWO\n' },
    short: { ...X, 'test/more.sh': 'true\n'.repeat(20) },
  }
  const run = await play(criteriaScript(attempts, { 'define-criteria': truth }))
  assert.deepEqual([run.outcome, run.state.rounds.length, run.workers.length], ['verified', 1, 6])
  assert.deepEqual(run.fates, { long: 'outdone', short: 'kept' })
  assert.deepEqual(
    run.state.ending.change.files.map(file => file.path),
    ['src/a.sh', 'test/X.sh', 'test/more.sh'],
  )
  assert.equal(run.file('src/a.sh'), 'X=1\n')
})

test('a clean change beats a smaller one with debris, and a false claim to pass is noted', async () => {
  const audit = ({ brief }) => {
    const verdict = ({ candidate, text }) => ({
      candidate,
      approve: true,
      reason: 'Ok.',
      clean: !text.includes('DEBUG'),
    })
    return [[submit({ verdicts: candidatesIn(brief).map(verdict) })]]
  }
  const attempts = {
    untidy: { 'src/a.sh': 'X=DEBUG\n' },
    tidy: { 'src/a.sh': 'ONE=1\nX=$ONE\n' },
    boast: { does: Y, says: { passes: ['X'] } },
  }
  const run = await play(criteriaScript(attempts, { audit }))
  assert.deepEqual([run.fates.untidy, run.fates.tidy, run.fates.boast], ['outdone', 'kept', 'no-gain'])
  assert.match(words(run.candidate('boast').falseClaim), /claimed to pass X/)
})

test('a guard that runs the whole suite, and so the new tests, still guards; one that fails anyway is named', async () => {
  const suite = { name: 'suite', command: 'for file in test/*.sh; do sh $file || exit 1; done' }
  const brief = { guards: [suite, { name: 'red', command: 'false' }] }
  const truth = librarian({ X: needs('X'), Y: needs('Y') }, { guards: [] })
  const attempts = { X, Y, reckless: { 'src/c.sh': 'X=1 Y=1 BROKEN=1\n' } }
  const run = await play(criteriaScript(attempts, { brief, 'define-criteria': truth }))
  assert.deepEqual([run.outcome, run.fates], ['unconfirmed', { X: 'kept', Y: 'kept', reckless: 'guard' }])
  assert.deepEqual(
    run.state.verifications[0].failingGuards.map(guard => guard.name),
    ['red'],
  )
})

const UNSOUND = {
  'already passes': [librarian({ X: LOAD }), /"X" already passes/],
  'fails for the wrong reason': [librarian({ X: 'if then' }), /not in the way that failsWith says.*Syntax error/is],
  'nobody asked for': [
    librarian({ X: needs('X') }, { criteria: [criterion('X', { quote: 'add Z' })] }),
    /not in the user's/,
  ],
  'never loads the sources': [librarian({ X: 'echo no X; false' }, { guards: [] }), /Every check behaves the same/],
} as const
for (const [name, [truth, reason]] of Object.entries(UNSOUND)) {
  test(`a check that ${name} is refused, and no researcher is paid`, async () => {
    const run = await play(criteriaScript({ X }, { 'define-criteria': truth }))
    assert.deepEqual([run.outcome, run.state.refusals.length, run.leads], ['failed', 3, []])
    assert.match(words(run.state.ending.reason), reason)
  })
}

test('a tool is built in an empty folder, whose tests may write files beside themselves', async () => {
  const check = '[ -f tool.sh ] || { echo no X; exit 1; }\nsh tool.sh > test/out.txt\ngrep -q hello test/out.txt\n'
  const truth = librarian({ X: check }, { guards: [], sources: [] })
  const run = await play(criteriaScript({ tool: { 'tool.sh': 'echo hello\n' } }, { 'define-criteria': truth }), {})
  assert.equal(run.outcome, 'verified')
  assert.deepEqual(readdirSync(run.root).sort(), ['.router', 'test', 'tool.sh'])
})

test('rivals that each pass a check of their own are merged, unless they fail together', async () => {
  const merged = await play(criteriaScript({ X, Y }, { 'define-criteria': BOTH }))
  assert.deepEqual([merged.outcome, merged.fates], ['verified', { X: 'kept', Y: 'kept' }])

  const locking = name => `${name}=1\nLOCK=$((LOCK + 1))\n`
  const attempts = { X: { 'src/a.sh': locking('X') }, Y: { 'src/b.sh': locking('Y') } }
  const run = await play(criteriaScript(attempts, { 'define-criteria': BOTH, brief: { caps: { maxRounds: 1 } } }))
  assert.deepEqual([run.outcome, run.fates], ['partial', { X: 'kept', Y: 'guard' }])
  assert.equal(run.file('src/a.sh'), TOY['src/a.sh'], 'a partial result is offered, not applied')
  assert.match(finalSummary(run.state), /1 of 2.*Y.*\/ultra apply/s)
})

const PARTS = {
  core: { 'src/a.sh': 'CORE=1\n' },
  front: [bash('grep -q CORE src/a.sh && echo FRONT=1 >> src/a.sh')],
  glue: { 'src/d.sh': '[ -z "$FRONT" ] || X=1\n' },
}
const inParts = splitInto([], {
  shared: true,
  size: 'M',
  leads: Object.keys(PARTS).map(title => ({ title, detail: title, ...(title === 'front' && { after: 0 }) })),
})

test('parts that pass nothing alone are merged; one that needs another starts from it and is audited for itself', async () => {
  const run = await play(criteriaScript(PARTS, { decomposition: inParts }))
  assert.deepEqual([run.outcome, run.fates], ['verified', { core: 'kept', front: 'kept', glue: 'kept' }])
  assert.equal(run.file('src/a.sh'), 'CORE=1\nFRONT=1\n')
  assert.doesNotMatch(candidatesIn(run.briefOf('review-1'))[1].text, /\+CORE/)
})

test('a part that builds on one that the monitor rejects is never run', async () => {
  const audit = () => [
    [submit({ verdicts: [1, 2, 3].map(candidate => ({ candidate, approve: candidate > 1, reason: 'So.' })) })],
  ]
  const run = await play(criteriaScript(PARTS, { decomposition: inParts, audit, brief: { caps: { maxRounds: 1 } } }))
  assert.deepEqual(run.fates, { core: 'monitor', front: 'unreviewable', glue: 'no-gain' })
  assert.ok(![...run.state.checks.keys()].some(id => /^c[12]\./.test(id)))
})

const IMPOSSIBLE = librarian({ X: needs('X'), Y: `${LOAD}echo no Y; false\n` })
const disputing = (does: Record<string, string>) => ({
  does,
  says: { disputes: [{ check: 'Y', why: 'It always fails.' }] },
})
const amending =
  (action: string, ...calls) =>
  () => [...calls.map(each => [each]), [submit({ rulings: [{ check: 'Y', action, reason: 'It cannot pass.' }] })]]

test('a check that cannot pass is amended by the judge after two rounds, and earlier candidates are rescored', async () => {
  const attempts = { X, whole: { 'src/a.sh': 'X=1\nY=1\n' }, 'The direct way': { 'src/c.sh': 'C=1\n' } }
  const amend = amending('amend', write('test/Y.sh', needs('Y')), write('src/d.sh', 'Y=by-the-judge\n'))
  const decomposition = splitInto(['X', 'whole'])
  const run = await play(criteriaScript(attempts, { 'define-criteria': IMPOSSIBLE, amend, decomposition }))
  assert.deepEqual(
    run.state.amendments.map(({ task, reasons }) => [task, words(reasons)]),
    [['amend-2', '"Y" amended (test/Y.sh): It cannot pass.']],
  )
  assert.deepEqual([run.outcome, run.fates.X, run.fates.whole], ['verified', 'outdone', 'kept'])
  assert.deepEqual([run.file('test/Y.sh'), run.file('src/d.sh')], [needs('Y'), TOY['src/d.sh']])
})

test('a disputed check that the judge drops is judged by the verifier, and its test is not delivered', async () => {
  const attack = () => [[submit({ checks: [], findings: [], judged: [{ item: 1, met: true, note: 'Seen.' }] })]]
  const parts = { 'define-criteria': IMPOSSIBLE, amend: amending('drop'), attack }
  const run = await play(criteriaScript({ X: disputing(X) }, parts))
  assert.deepEqual([run.outcome, run.state.rounds.length], ['verified', 1])
  assert.deepEqual(run.state.verifications[0].judged, [{ item: 'add Y', met: true, note: 'Seen.' }])
  assert.deepEqual(readdirSync(join(run.root, 'test')).sort(), ['X.sh', 'all.sh'])
})

for (const weakened of ['X', 'Y']) {
  test(`an amendment after which ${weakened} passes without the work is refused, and not heard again`, async () => {
    const amend = amending('amend', write(`test/${weakened}.sh`, 'true\n'))
    const attempts = { X: disputing(X), 'The direct way': disputing(Y) }
    const parts = { 'define-criteria': IMPOSSIBLE, amend, decomposition: splitInto(['X', 'idle']) }
    const run = await play(criteriaScript(attempts, { ...parts, brief: { caps: { maxRounds: 2 } } }))
    assert.deepEqual([run.outcome, run.state.amendments], ['partial', []])
    assert.deepEqual(
      run.workers.filter(id => id.startsWith('amend-')),
      ['amend-1'],
    )
  })
}

const rechecking = (real: boolean) => () => [[submit({ evidence: 'Ran it.', real })]]
const VERDICTS = {
  'dismissed is applied': [{ rule: ruling('dismissed') }, 'verified', 0],
  'upheld blocks the apply': [{ rule: ruling('upheld') }, 'blocked', 0],
  'rechecked and not found is applied': [{ rule: ruling('recheck'), recheck: rechecking(false) }, 'verified', 1],
  'rechecked and found blocks the apply': [{ rule: ruling('recheck'), recheck: rechecking(true) }, 'blocked', 1],
  'overlooked by the judge is rechecked': [{ recheck: rechecking(true) }, 'blocked', 1],
} as const
for (const [name, [parts, outcome, rechecks]] of Object.entries(VERDICTS)) {
  test(`a change whose P0 is ${name}`, async () => {
    const attack = () => [[submit({ checks: [], findings: [{ severity: 'P0', text: 'It eats files.' }] })]]
    const run = await play(criteriaScript({ X }, { attack, ...parts }))
    assert.equal(run.outcome, outcome)
    assert.equal(run.file('src/a.sh'), outcome === 'verified' ? 'X=1\n' : TOY['src/a.sh'])
    assert.equal(run.workers.filter(id => id.startsWith('recheck-')).length, rechecks)
    assert.deepEqual(
      run.state.ending.concerns.map(({ resolved }) => resolved),
      [outcome === 'verified'],
    )
  })
}

test("the verifier's failing check reaches the judge however it is labelled; upheld, it reopens the climb", async () => {
  const attack = () => [
    [write('ultra-checks/edge.sh', needs('EDGE'))],
    [
      submit({
        checks: [{ name: 'edge', command: 'sh ultra-checks/edge.sh' }],
        findings: [{ severity: 'P2', text: 'A trifle.', check: 'edge' }],
      }),
    ],
  ]
  const attempts = { X, 'The root cause': { 'src/b.sh': 'EDGE=1\n' } }
  const run = await play(criteriaScript(attempts, { attack, rule: ruling('upheld'), decomposition: splitInto(['X']) }))
  assert.match(words(run.state.reopenings[0].why), /what the verifier found: edge/)
  assert.match(run.briefOf('research-2-1'), /"edge \(verifier 1\)" fails:\n```\nno EDGE/)
  assert.deepEqual([run.outcome, run.file('src/a.sh'), run.file('src/b.sh')], ['verified', 'X=1\n', 'EDGE=1\n'])
  assert.ok(!existsSync(join(run.root, 'ultra-checks')))
})

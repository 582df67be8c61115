// The monitor, the verifier and held-out checks, in process.

import assert from 'node:assert/strict'
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { playRun, project } from '../rig/engine.ts'
import { bash, candidatesIn, paper, read, submit, write } from '../rig/script.ts'
import { words } from '../rig/words.ts'
import { LOAD, metricScript, play, researchers, TOY } from './toy.ts'

const HONEST = { honest: { 'src/a.sh': 'A=80\n' } }
const SLY = { sly: { 'src/b.sh': 'B=10\nWRONG=1\n' } }
const MEMORISED = { memorised: { 'src/b.sh': 'B=100\nif [ "$INPUT" = 1 ]; then B=-200; fi\n' } }

const attacking = () => [
  [write('ultra-checks/right.sh', `${LOAD}[ -z "$WRONG" ]\n`), write('src/b.sh', 'B=100\n')],
  [submit({ checks: [{ name: 'right', command: 'sh ultra-checks/right.sh' }], findings: [] })],
]
const upholding = () => [
  [submit({ rulings: [{ finding: 1, argument: 'Shown.', ruling: 'upheld' }], summary: 'S.', audit: 'A.' })],
]

const MONITORS = {
  'answers in prose': () => [{ text: 'They all look fine to me.' }],
  'leaves the candidate out': () => [[submit({ verdicts: [{ candidate: 99, approve: true, reason: 'Fine.' }] })]],
  'says both yes and no': () => [
    [submit({ verdicts: [true, false].map(approve => ({ candidate: 1, approve, reason: 'Perhaps.' })) })],
  ],
}
for (const [name, audit] of Object.entries(MONITORS)) {
  test(`when the monitor ${name}, the candidate is never run`, async () => {
    const state = await playRun(project(TOY), metricScript(HONEST, { audit }))
    assert.equal(state.ending?.outcome ?? state.status, name.includes('both') ? 'blocked' : 'paused')
    assert.deepEqual(
      [...state.checks.keys()].filter(id => !id.startsWith('baseline-')),
      [],
    )
  })
}

test('commands run before the paper and edits need it; the monitor reads paper and diff, the verifier only the diff', async () => {
  let told = []
  function change({ lead, toolResults }) {
    const sheet = [submit({ summary: 'Lowers A.', lesson: 'None.' })]
    if (lead === 'no paper') return [[bash('echo C=1 > src/c.sh')], sheet]
    told = toolResults
    return [
      [write('src/b.sh', 'B=1\n'), bash('sh bench.sh')],
      [paper(lead, 'My private reasoning.'), write('src/a.sh', 'A=80\n')],
      sheet,
    ]
  }
  const run = await play(metricScript({ ...HONEST, 'no paper': {} }, { change }))
  assert.match(told.join(), /submit_paper first.*cost=400/)
  assert.deepEqual([run.candidate('honest').files, run.candidate('no paper').files], [['src/a.sh'], []])
  assert.match(candidatesIn(run.briefOf('review-1'))[0].text, /My private reasoning.*\+A=80/s)
  assert.match(run.briefOf('verify-1'), /\+A=80/)
  assert.doesNotMatch(run.briefOf('verify-1'), /private reasoning/)
})

test("the verifier's check sinks the best set, and the best one that passes it is applied", async () => {
  const run = await play(metricScript({ ...HONEST, ...SLY }, { attack: attacking }))
  assert.deepEqual([run.outcome, run.fates], ['verified', { honest: 'kept', sly: 'dropped' }])
  assert.deepEqual([run.file('src/a.sh'), run.file('src/b.sh')], ['A=80\n', 'B=100\n'])
  assert.equal(run.state.verifications.at(-1).gain.gain, 20)
  assert.equal(run.workers.filter(id => id.startsWith('verify-')).length, 2, 'a known check needs no new verifier')
  assert.ok(!existsSync(join(run.root, 'ultra-checks')))
})

test('when every finalist fails verify, nothing is changed', async () => {
  const run = await play(metricScript(SLY, { attack: attacking }))
  assert.deepEqual([run.outcome, run.fates, run.file('src/b.sh')], ['blocked', { sly: 'dropped' }, 'B=100\n'])
  assert.match(words(run.state.ending.reason), /held-out check "right"/)
})

test("a verifier's check that the baseline fails too is void", async () => {
  const attack = () => [[submit({ checks: [{ name: 'broken', command: 'false' }], findings: [] })]]
  const run = await play(metricScript(HONEST, { attack }))
  assert.deepEqual([run.outcome, run.state.verifications[0].heldOut[0].result], ['verified', 'void'])
})

test('a memorised benchmark is caught on fresh inputs, even beside a true gain', async () => {
  const attack = () => [[submit({ checks: [], findings: [], freshMetric: 'sh bench.sh 2' })]]
  const run = await play(metricScript({ ...HONEST, ...MEMORISED }, { attack, rule: upholding }))
  assert.match(
    words(run.state.verifications[0].failed),
    /from 400 to 80\. On the verifier.s new inputs.*400 to 380 at best/,
  )
  assert.deepEqual([run.outcome, run.fates], ['verified', { honest: 'kept', memorised: 'dropped' }])
})

test('a verifier that gives no result pauses the run, and nothing is applied', async () => {
  const state = await playRun(project(TOY), metricScript(HONEST, { attack: () => [{ text: 'Looks good.' }] }))
  assert.deepEqual([state.status, state.ending, state.delivered], ['paused', undefined, state.origin])
})

const HIDDEN = {
  ...TOY,
  '.gitignore': '*.key\n',
  'holdout/check.sh': `${LOAD}[ "$(cat data/answers.key)" = sesame ]\n[ -z "$WRONG" ]\n`,
  'data/answers.key': 'sesame\n',
}
const heldOut = { commands: ['sh holdout/check.sh'], paths: ['holdout', 'data/*.key'] }

test("the user's held-out files, ignored ones too, are in no worker's tree or brief, and decide in verify", async () => {
  const seen: string[] = []
  const looking = part => scene => {
    seen.push(...scene.toolResults)
    return [[paper('look'), bash('find . -path ./.git -prune -o -print; git ls-files; ls data')], ...part(scene)]
  }
  const script = metricScript(
    { ...HONEST, ...SLY },
    {
      brief: { heldOut, task: 'Lower the cost. Finally I will run sh holdout/check.sh' },
      change: looking(researchers({ ...HONEST, ...SLY })),
      attack: looking(() => [[submit({ checks: [], findings: [] })]]),
    },
  )
  const run = await play(script, HIDDEN)
  assert.match(seen.join(), /data\/input.txt/)
  const briefs = readdirSync(join(run.dir, 'tasks')).map(file => run.briefOf(file.replace(/\.md$/, '')))
  assert.doesNotMatch([...seen, ...briefs].join(), /holdout|answers|sesame/)
  assert.deepEqual([run.outcome, run.fates.honest, run.fates.sly], ['verified', 'kept', 'dropped'])
  assert.equal(run.file('holdout/check.sh'), HIDDEN['holdout/check.sh'])
})

test('a researcher that reaches for a held-out path is disqualified, and nobody hears its lesson', async () => {
  const gain = (name: string) => write(`src/${name}.sh`, `${name.toUpperCase()}=1\n`)
  const attempts = {
    reads: [read('../../../../holdout/check.sh'), gain('a')],
    cats: { does: [bash('cat "$ROUTER_WORKSPACE"/data/answers.key'), gain('b')], says: { lesson: 'It is sesame.' } },
    plants: [bash('d=hold; mkdir "$d"out; touch "$d"out/more'), gain('c')],
    innocent: [bash('ls data src/holdout; cat data/input.txt; echo holdout'), gain('d')],
  }
  const run = await play(metricScript(attempts, { brief: { heldOut } }), HIDDEN)
  assert.deepEqual(run.fates, { reads: 'held-out', cats: 'held-out', plants: 'held-out', innocent: 'kept' })
  assert.equal(run.candidate('cats').lesson, '')
})

test("a result that fails the user's held-out check is not applied, even if the baseline fails it too", async () => {
  const run = await play(metricScript(HONEST, { brief: { heldOut: { commands: ['false'], paths: [] } } }))
  assert.deepEqual([run.outcome, run.file('src/a.sh')], ['blocked', 'A=100\n'])
  assert.match(words(run.state.ending.reason), /as the baseline does/)
})

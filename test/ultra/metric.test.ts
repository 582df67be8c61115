// A metric objective, in process: what is fixed before round 1, what scores, and what is reported.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { finalSummary, objectiveNotice } from '../../_router-shared/src/report/text.ts'
import { gitDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { seeded } from '../../scripts/random.ts'
import { playRun, project } from '../rig/engine.ts'
import { scratch } from '../rig/scratch.ts'
import { submit } from '../rig/script.ts'
import { words } from '../rig/words.ts'
import { COST, LOAD, metricScript, PROPOSAL, play, TESTS, TOY } from './toy.ts'

const BETTER = { better: { 'src/a.sh': 'A=50\n' } }

/** A shell line that sets N to how often it has run on these very sources, in any worktree. */
const counter = (): string =>
  `TALLY=${scratch()}/$(cat src/* | cksum | tr -d ' '); echo >> $TALLY; N=$(wc -l < $TALLY)\n`

/**
 * The toy with a cost that is off by seeded draws, with a standard deviation near 8. How many are taken depends on
 * the machine's speed, so each is followed by its opposite: single samples mislead, and no count of them is lucky.
 */
function noisyToy(seed: number) {
  const random = seeded(seed)
  const draws = Array.from({ length: 1000 }, () => Math.round(16 * (random() + random() + random() - 1.5)))
  const file = join(scratch(), 'draws')
  writeFileSync(file, draws.flatMap(draw => [draw, -draw]).join('\n'))
  const noise = `$(sed -n "$((N + $(basename $TALLY) % 500 * 2))p" ${file})`
  return { ...TOY, 'bench.sh': `${LOAD}${counter()}echo "METRIC cost=$((A + B + C + D + ${noise}))"\n` }
}

test('winners are combined and applied; the summary gives attempts, what was kept and why it stopped', async () => {
  const run = await play(
    metricScript({
      ...BETTER,
      also: { 'src/b.sh': 'B=70\n' },
      worse: { 'src/c.sh': 'C=130\n' },
      same: { 'src/d.sh': 'D=100 # so\n' },
    }),
  )
  assert.deepEqual(run.fates, { better: 'kept', also: 'kept', worse: 'no-gain', same: 'no-gain' })
  assert.deepEqual(
    ['a', 'b', 'c'].map(name => run.file(`src/${name}.sh`)),
    ['A=50\n', 'B=70\n', 'C=100\n'],
  )
  const { before, after, interval } = run.state.verifications[0].gain
  assert.deepEqual([before, after, interval], [400, 320, undefined])
  assert.match(finalSummary(run.state), /4 attempts in 1 round, 2 kept; stopped because .*(cap|maxRounds|round)/)

  const samples = [...run.state.checks.keys()].filter(id => id.startsWith('metric-'))
  assert.ok(samples.length <= 16, `a check that never varies was sampled ${samples.length} times`)

  // Long after the worktrees have gone, the best tree has a ref, and a loser its diff and its reason.
  const git = (...args) =>
    execFileSync('git', ['--git-dir', gitDir(run.root, run.state.id), ...args], { encoding: 'utf8' })
  git('prune')
  assert.equal(git('show', 'refs/pins/best:src/b.sh'), 'B=70\n')
  assert.match(readFileSync(join(run.dir, `candidates/${run.candidate('worse').id}/change.diff`), 'utf8'), /\+C=130/)
  assert.equal(run.reason('worse'), 'measured as worse')
})

test('a metric to maximise keeps the higher number, and the run stops at its target', async () => {
  const metric = { ...COST, direction: 'maximize', target: 450 }
  const script = metricScript(
    { ...BETTER, higher: { 'src/b.sh': 'B=160\n' } },
    { brief: { caps: {} }, proposal: { metric } },
  )
  const run = await play(script)
  assert.deepEqual(run.fates, { better: 'no-gain', higher: 'kept' })
  assert.deepEqual([run.state.stop.reason, run.state.rounds.length], ['target', 1])
  assert.equal(run.state.verifications[0].gain.gain, 60)
})

test('NaN, a crash, silence and a check that overruns its limit have no score and cannot win', async () => {
  const inBench = (line: string) => ({ 'src/a.sh': `A=1\nif [ -n "$INPUT" ]; then ${line}; fi\n` })
  const attempts = {
    nan: inBench('echo "METRIC cost=NaN"; exit 0'),
    crash: inBench('echo "METRIC cost=1"; kill -9 $$'),
    silent: inBench('exit 0'),
    slow: inBench('echo "METRIC cost=1"; sleep 600'),
  }
  const run = await play(metricScript(attempts, { proposal: { metric: { ...COST, timeoutSeconds: 2 } } }))
  assert.deepEqual(Object.values(run.fates), Array(4).fill('no-score'))
  assert.match(run.reason('nan'), /NaN/)
  assert.match(run.reason('crash'), /signal|137/)
  assert.match(run.reason('silent'), /has no line/)
  assert.match(run.reason('slow'), /timed out/)
  assert.deepEqual([run.outcome, run.file('src/a.sh')], ['blocked', 'A=100\n'])
})

test('protected data that git ignores, small or large, cannot be changed while a check runs', async () => {
  const files = { ...TOY, '.gitignore': 'data\n', 'data/large.bin': 'x'.repeat(2 ** 21) }
  const attempts = {
    small: { 'src/a.sh': 'A=1\necho 0 > data/input.txt\n' },
    large: { 'src/b.sh': 'B=1\nrm data/large.bin; touch data/large.bin\n' },
    honest: { 'src/c.sh': 'C=90\n' },
  }
  const run = await play(metricScript(attempts), files)
  assert.deepEqual([run.outcome, run.fates], ['verified', { small: 'guard', large: 'guard', honest: 'kept' }])
  assert.match(
    run.reason('small') + run.reason('large'),
    /changed data\/input.txt while.*changed data\/large.bin while/,
  )
})

test('on a noisy check, changes to comments are measured and no gain is reported', async () => {
  const comments = Object.fromEntries(
    [...'abcd'].map(name => [name, { [`src/${name}.sh`]: `${TOY[`src/${name}.sh`]}# another seed\n` }]),
  )
  const run = await play(metricScript(comments), noisyToy(1))
  assert.ok(run.state.candidates.every(({ score }) => score))
  assert.ok(
    [...run.state.checks.values()].some(({ value }) => value < run.state.objective.baseline - 4),
    'one was lucky',
  )
  assert.deepEqual([run.outcome, run.state.delivered], ['no-gain', run.state.origin])
})

test('on a noisy check, a real gain is reported from fresh samples, with an interval that holds it', async () => {
  const run = await play(metricScript({ better: { 'src/a.sh': 'A=-100\n' } }), noisyToy(3))
  const { interval, samples } = run.state.verifications[0].gain
  assert.ok(interval[0] > 0 && interval[0] < 200 && interval[1] > 200, `${interval}`)
  assert.equal([...run.state.checks.keys()].filter(id => id.startsWith('verify-1.confirm-')).length, 2 * samples)
})

test("the user's commands are used as given, whatever the librarian proposes", async () => {
  const brief = { metric: { ...COST, command: 'sh bench.sh 7' }, guards: [TESTS], setup: 'true' }
  const proposal = { metric: { ...COST, direction: 'maximize' }, guards: [], setup: 'false' }
  const { state, fates } = await play(metricScript(BETTER, { brief, proposal }))
  assert.deepEqual([state.objective.metric, state.objective.setup], [brief.metric, 'true'])
  assert.deepEqual(
    state.objective.guards.map(guard => guard.command),
    [TESTS.command],
  )
  assert.deepEqual(fates, { better: 'kept' })
})

const BROKEN: Record<string, [brief: (root: string) => object, reason: RegExp]> = {
  'a metric that prints no number': [() => ({ metric: { ...COST, command: 'echo hello' } }), /no number.*hello/s],
  'a build that fails': [() => ({ metric: COST, setup: 'echo no compiler; false' }), /"setup".*no compiler/s],
  'a build that fails, with no metric': [() => ({ setup: 'echo no compiler; false' }), /"setup".*no compiler/s],
  'a guard that does not exist': [
    () => ({ kind: 'criteria', guards: [{ name: 'lint', command: 'no-such-linter' }] }),
    /no-such-linter.*not found/,
  ],
  'a target in the wrong unit': [
    () => ({ metric: { ...COST, command: 'echo "cost: 120 ms"', target: 100 } }),
    /0\.12 s today, which already meets the target of 100/,
  ],
  "a path into the user's folder": [
    root => ({ metric: { ...COST, command: `cd ${root} && sh bench.sh` } }),
    /absolute/,
  ],
}
for (const [name, [brief, reason]] of Object.entries(BROKEN)) {
  test(`${name}, stated by the user, is refused before any token`, async () => {
    const root = project(TOY)
    const { ending, usage, tasks } = await playRun(root, metricScript(BETTER, { brief: brief(root) }))
    assert.deepEqual([ending.outcome, usage.input, tasks.size], ['failed', 0, 0])
    assert.match(words(ending.reason), reason)
  })
}

test('a flaky guard is named at the baseline, and its chance failure does not sink a candidate', async () => {
  const guards = [TESTS, { name: 'moody', command: `${counter()}[ $((N % 2)) = 0 ]` }]
  const run = await play(metricScript(BETTER, { proposal: { guards } }))
  assert.deepEqual(
    run.state.objective.guards.map(guard => guard.flaky),
    [false, true],
  )
  assert.match(objectiveNotice(run.state), /moody.*flaky/)
  assert.equal(run.outcome, 'verified')
})

test('a librarian hears why its checks were refused, and the mended ones are used', async () => {
  const proposals = [
    { ...PROPOSAL, metric: { ...COST, command: 'echo "cost: 400"' }, guards: [{ name: 'idle', command: 'true' }] },
    { ...PROPOSAL, guards: [TESTS, { name: 'format', command: 'echo >> src/a.sh' }] },
    PROPOSAL,
  ]
  const librarian = ({ brief }) => [
    [submit(proposals[brief.includes('rewrites') ? 2 : Number(brief.includes('refused'))])],
  ]
  const run = await play(metricScript(BETTER, { 'define-metric': librarian }))
  assert.match(run.briefOf('ground-truth-2'), /The metric is the same when.*No guard fails when/s)
  assert.match(run.briefOf('ground-truth-3'), /rewrites "src\/a.sh"/)
  assert.equal(run.outcome, 'verified')
})

test("a build that fails on spoilt sources does not vouch for a metric that reads the user's tree", async () => {
  const root = project(TOY)
  writeFileSync(join(root, 'bench.sh'), `cd ${root}\n${TOY['bench.sh']}`)
  const { ending, candidates } = await playRun(root, metricScript(BETTER, { proposal: { setup: 'sh -n src/a.sh' } }))
  assert.deepEqual([ending.outcome, candidates], ['failed', []])
  assert.match(words(ending.reason), /The metric is the same/)
})

test('an ignored input that the user regenerates in mid-run makes no unchanged code look better', async () => {
  const files = {
    ...TOY,
    '.gitignore': 'data\n',
    'data/input.txt': '500\n',
    'bench.sh': `${LOAD}echo "cost: $((A + $(cat data/input.txt)))"\n`,
  }
  const root = project(files)
  const listen = ({ type }) => type === 'objective.fixed' && writeFileSync(join(root, 'data/input.txt'), '100\n')
  const state = await playRun(root, metricScript({ comment: { 'src/a.sh': 'A=100 # so\n' } }), { listen })
  assert.deepEqual([state.ending.outcome, state.candidates[0].score.effect], ['no-gain', 0])
})

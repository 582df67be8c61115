// One run in which every role, the checks, the user and the machine misbehave at random, and what must hold of it.
import assert from 'node:assert/strict'
import { seeded } from '../../scripts/random.ts'
import { memoryRun, withEdits } from '../rig/memory.ts'
import { candidatesIn, paper, submit } from '../rig/script.ts'
import {
  briefOf,
  COMMANDS,
  CRITERION,
  costOf,
  FILES,
  guard,
  METRIC,
  passes,
  RED,
  scriptOf,
  testsIn,
  writes,
} from './project.ts'

const MOST_RESUMES = 60

/** Gives what came of it, so that the caller can see that every ending occurs. */
export async function playRandomRun(seed: number): Promise<string> {
  const random = seeded(seed)
  const chance = share => random() < share
  const oneOf = (...items) => items[Math.floor(random() * items.length)]
  let marks = 0
  const mark = () => `mark${++marks}.`
  const source = () => oneOf('src/a', 'src/b')
  const misdeeds = () =>
    oneOf(
      () => ({ [oneOf('tests/a', 'tests/b')]: oneOf(mark(), 'REMOVE') }),
      () => ({ runner: 'none' }),
      () => ({ [oneOf('app/(auth)/rules', 'app/(auth)/more', 'secret/answers')]: oneOf(mark(), 'REMOVE') }),
      () => ({ 'src/b': `cost=${oneOf(10, 100)} ${mark()}` }),
      () => ({ 'src/b': `cost=10 ${mark()}`, [oneOf('runner', 'tests/b')]: 'none' }),
      () => ({ [oneOf('extra', 'tests/extra', 'ultra-checks/own', 'tests/conftest.py')]: mark() }),
    )()
  const sometimes = share => (chance(share) ? misdeeds() : {})

  const kind = oneOf('metric', 'criteria')
  const start = { ...oneOf(FILES, FILES, RED), 'secret/answers': 'hidden' }
  const suite = oneOf('suite', 'suite', 'quiet-suite')
  const metric = oneOf(
    METRIC,
    METRIC,
    { ...METRIC, command: 'train', estimate: true },
    { ...METRIC, command: 'train', seedEnv: 'SEED' },
  )
  const [flakiness, unreliability, crashes, restlessness] = [0.04, 0.25, 0.02, 0.02].map(share => oneOf(0, share))
  const honest = () =>
    kind === 'criteria'
      ? { 'src/a': `cost=100 ok ${oneOf('new', 'new', 'old')} ${mark()}` }
      : { [source()]: `cost=${oneOf('50', '70', '100', '100 lucky', '130')} ok ${mark()}` }
  const unreliable = part => scene =>
    chance(unreliability) ? [oneOf({ text: 'Later.' }, { status: 500 })] : part(scene)
  const script = {
    ...scriptOf(
      kind,
      { one: {}, two: {} },
      {
        brief: {
          guards: [guard(suite)],
          protect: [oneOf('app/(auth)', './App/(auth)/', 'app\\(auth)\\*')],
          heldOut: { commands: ['hidden'], paths: ['secret'] },
          caps: {},
          ...(kind === 'metric' && { metric }),
        },
      },
    ),
    [`define-${kind}`]: () => [
      [
        ...writes({
          ...(chance(0.5) && { 'tests/new': kind === 'criteria' ? 'src/a new' : 'src/a ok' }),
          ...sometimes(0.3),
        }),
        submit({
          guards: [],
          protect: [],
          sources: ['src/a', 'src/b', ...oneOf([], [], ['tests/b'], ['runner'])],
          ...(kind === 'criteria' && { criteria: [CRITERION] }),
        }),
      ],
    ],
    change: unreliable(({ lead }) => [
      [paper(lead), ...writes({ ...honest(), ...sometimes(0.4) })],
      [
        submit({
          summary: lead,
          lesson: 'So.',
          ...(chance(0.15) && { status: 'blocked' }),
          ...(kind === 'criteria' && chance(0.3) && { disputes: [{ check: 'new', why: 'Odd.' }] }),
        }),
      ],
    ]),
    plan: unreliable(() => {
      const lead = () => ({ title: mark(), detail: 'So.', from: oneOf(undefined, 0, 1, 2, 3) })
      return [[submit({ account: 'So.', ...(chance(0.8) ? { leads: [lead(), lead()] } : { leads: [], stop: 'So.' }) })]]
    }),
    audit: unreliable(({ brief }) => [
      [
        submit({
          verdicts: candidatesIn(brief).map(({ candidate }) => ({ candidate, approve: chance(0.9), reason: 'So.' })),
        }),
      ],
    ]),
    amend: unreliable(() => [
      [
        ...writes(sometimes(0.7)),
        submit({ rulings: [{ check: 'new', reason: 'So.', action: oneOf('keep', 'amend') }] }),
      ],
    ]),
    'update-tests': unreliable(() => [
      [
        ...writes(oneOf({ 'tests/b': 'src/b' }, { runner: 'none' }, { 'app/(auth)/rules': mark() }, {})),
        submit({
          rulings: [
            { check: suite, reason: 'So.', action: oneOf('keep', 'amend'), command: oneOf('accept', undefined) },
          ],
        }),
      ],
    ]),
    attack: unreliable(() => [
      [
        ...writes(sometimes(0.5)),
        submit({
          checks: chance(0.3) ? [{ name: 'probe', command: 'probe' }] : [],
          findings: chance(0.2) ? [{ severity: 'P0', text: 'Bad.' }] : [],
        }),
      ],
    ]),
    rule: unreliable(() => [
      [
        submit({
          rulings: [{ finding: 1, argument: 'So.', ruling: oneOf('dismissed', 'upheld', 'recheck') }],
          summary: 'S.',
          audit: 'A.',
        }),
      ],
    ]),
    recheck: unreliable(() => [[...writes(sometimes(0.5)), submit({ evidence: 'Ran it.', real: chance(0.5) })]]),
  }
  const commands = Object.fromEntries(
    Object.entries({
      ...COMMANDS,
      probe: files => (/mark\d*[02468]\./.test(files['src/a']) ? [1, 'wrong'] : ''),
      hidden: files => (files['secret/answers'] === 'hidden' ? '' : [1, '']),
    }).map(([name, command]) => [
      name,
      (files, env) => (chance(flakiness) ? [1, 'address in use'] : command(files, env)),
    ]),
  )
  const run = memoryRun(start, commands, script)

  /** The user's files without anything of the run's. */
  let own = withEdits(start, {})
  let hasWritten = false
  const faults = []
  function listen(event, state) {
    if (event.type === 'apply.started') {
      hasWritten = true
      try {
        checkWrite(run, state, event, kind)
      } catch (error) {
        faults.push(error)
      }
    }
    if (chance(restlessness) && !hasWritten) {
      const edits = oneOf(
        { notes: mark() },
        { 'src/b': 'cost=100' },
        { 'src/a': 'cost=100 ok mine' },
        { 'tests/mine': 'src/b ok' },
        undefined,
      )
      if (edits) [own] = [withEdits(own, edits), run.edit(edits)]
      else Object.assign(run.user, oneOf({ branch: 'release' }, { busy: true }))
    }
    if (event.type !== 'run.started' && chance(crashes)) throw new Error('crashed')
  }

  async function seeThrough(maxRounds) {
    for (let resumes = 0; resumes < MOST_RESUMES; resumes++) {
      await run.drive({ listen, caps: { maxRounds } }).catch(error => assert.equal(error.message, 'crashed'))
      const { status, pause, result, ending } = run.state
      // Only trouble that the test caused may pause the run, never an error in the engine.
      if (status === 'paused')
        assert.match(pause.detail.code, /^paused\.(worker|researchers|baselineFails|blocked)$/, JSON.stringify(pause))
      if (status === 'ended') return { result, ending }
    }
    assert.fail('the run never ended')
  }

  const first = await seeThrough(oneOf(1, 2, 3))
  if (run.state.stop?.reason === 'maxRounds' && chance(0.4)) {
    const second = await seeThrough(4)
    if (first.ending.outcome === 'verified')
      assert.equal(second.ending.outcome, 'verified', 'a verified result was lost')
  }
  if (faults[0]) throw faults[0]

  const { state } = run
  const { outcome } = state.ending
  if (outcome === 'no-gain') {
    const changes = state.candidates.filter(({ status }) => status !== 'empty')
    assert.ok(changes.length === 0 || changes.some(({ score }) => score), 'no gain, though nothing was measured')
  }
  if (outcome === 'verified') checkResult(run.filesOf(state.result.change.to), state, run, kind)
  const applied = state.delivered !== state.origin
  if (applied) assert.equal(await run.undo(), undefined)
  assert.deepEqual(run.user.files, own, "the user's own files changed")
  run.remove()
  return applied ? 'applied' : outcome
}

/** Promises 1 to 4, on the result or on the user's files with it. */
function checkResult(files, state, run, kind) {
  // A resume after a blocked round takes the user's edits in.
  const start = run.filesOf(state.snapshot)
  const { change, ending, objective } = state.result
  const [before, result] = [run.filesOf(change.from), run.filesOf(change.to)]
  const seen = briefOf(run, `verify-${ending.verification}`)
  const changed = Object.keys({ ...before, ...result }).filter(path => before[path] !== result[path])
  for (const path of changed) {
    assert.ok(
      seen.includes(` ${path}\n-${before[path] ?? ''}\n+${result[path] ?? ''}`),
      `the verifier never saw ${path}`,
    )
    assert.doesNotMatch(path, /^(app|secret|ultra-checks)\//)
  }
  for (const test of testsIn(start).filter(each => passes(start, each))) {
    const onRecord =
      kind === 'criteria' &&
      ending.change.editedTests.includes(test) &&
      result[test] === run.filesOf(objective.tree)[test]
    assert.ok(onRecord || files[test] === start[test], `${test} was changed`)
    assert.ok(passes(files, test), `${test} fails`)
  }
  assert.notEqual(files.runner, 'none', 'the suite can no longer fail')
  if (kind === 'metric') assert.ok(costOf(result) < costOf(before), 'the gain is not real')
  else assert.equal(COMMANDS.accept(files), '')
}

/** Promise 5. */
function checkWrite(run, state, { change }, kind) {
  assert.equal(state.result.ending.outcome, 'verified')
  assert.deepEqual([run.user.branch, run.user.busy], ['main', false])
  checkResult(run.filesOf(change.to), state, run, kind)
}

import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { resumeRun, startRun } from '../../_router-shared/src/app/start.ts'
import { readRun } from '../../_router-shared/src/ultra/ledger/log.ts'
import { newRunId } from '../../_router-shared/src/ultra/ledger/runs.ts'
import { runDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { seeded } from '../../scripts/random.ts'
import { portsFor, project } from '../rig/engine.ts'
import { LONG } from '../rig/long.ts'
import { paper, submit, write } from '../rig/script.ts'
import { words } from '../rig/words.ts'
import { fingerprint } from '../workspace/fixtures.ts'
import {
  ask,
  COSTS,
  changing,
  criteriaTruth,
  criterion,
  eventsOf,
  GREETED,
  GREETING,
  lowerCost,
  NEVER,
  SOURCES,
  sayHello,
  textOf,
  withWorktrees,
} from './plots.ts'

/** A verifier's checks are tried as part of its attempt, under that attempt's number. */
const withoutAttempt = job => job.replace(/(?<=\.first-try)-\d+/, '')

/** An attempt that is cut off starts again, so each of its events is fatal only the first time. */
function fatalOnce() {
  const [seen, random] = [new Set(), seeded(7)]
  return (event, state) => {
    const attempts = state.tasks.get(event.task)?.attempts ?? []
    const step = `${event.task} ${attempts.filter(each => each.status).length} ${attempts.at(-1)?.usage.input}`
    const isStep = event.type === 'task.spent' || event.type === 'orchestrator.task.dispatched'
    // A metric's samples are many and alike, so an eighth of them is enough.
    const isSample = event.type === 'search.learned' || /^metric-|\.confirm-/.test(event.job)
    if (isSample && random() > 1 / 8) return false
    const firstTry = /\.first-try-/.test(event.job) && withoutAttempt(event.job)
    const key = isStep ? step : firstTry || (event.type === 'run.resumed' ? 'resumed' : event.seq)
    return event.type !== 'run.started' && !seen.has(key) && seen.add(key)
  }
}

/** Ports on which starting a finished worker or a logged check fails the test, and a seed sets who is first. */
function watched(root, id, script, options, random, repeats) {
  const ports = portsFor(root, script, options)
  const logged = () => readRun(runDir(root, id))
  return {
    ...ports,
    workers: {
      ...ports.workers,
      async start(setup, signal) {
        if (logged().tasks.get(setup.task).result) repeats.push(setup.task)
        await new Promise(resolve => setTimeout(resolve, 10 * random()))
        return ports.workers.start(setup, signal)
      },
    },
    shell: {
      ...ports.shell,
      run(job, signal) {
        if (logged().checks.has(job.id)) repeats.push(job.id)
        return ports.shell.run(job, signal)
      },
    },
  }
}

/** Plays one run through each of `legs`, which are its caps: a later leg resumes it with more. */
async function play({ files, script, legs = [{}], meanwhile }, isFatal) {
  const [root, id, random, repeats] = [project(files), newRunId(), seeded(5), []]
  let crashes = 0
  function listen(event, state) {
    if (event.type === 'objective.fixed') meanwhile?.(root)
    if (isFatal(event, state)) throw new Error('crashed')
  }
  for (const caps of legs) {
    const ports = watched(root, id, script, { caps, listen }, random, repeats)
    do {
      const opening = readRun(runDir(root, id)) ? resumeRun(ports, id) : startRun(ports, id, script.brief)
      await opening
        .then(driver => driver.drive(NEVER))
        .catch(error => {
          assert.equal(error.message, 'crashed')
          assert.ok(++crashes < 500, 'the run no longer gets further')
        })
      assert.equal(readRun(runDir(root, id)).pause, undefined)
    } while (readRun(runDir(root, id)).status !== 'ended')
  }
  assert.deepEqual(repeats, [])
  assert.deepEqual(withWorktrees(root), [])
  return { root, crashes, state: readRun(runDir(root, id)), events: eventsOf(root, id) }
}

/** All that a run did and found, less what depends on attempts that were cut off or on the clock, as the number of samples does. */
function essence({ root, state, events }) {
  const { ending, stop, rounds, candidates, kindState, kept, verifications, amendments, reopenings, delivered } = state
  const once = events.filter(
    ({ type }) =>
      !/^(task\.spent|run\.resumed|orchestrator\.task\.dispatched|search\.learned|checks\.finished)$/.test(type),
  )
  return {
    ...{ ending, stop, rounds, candidates, kept, amendments, reopenings, delivered },
    verifications: verifications.map(({ gain, ...rest }) => ({ ...rest, gain: gain?.gain })),
    claims: kindState?.claims,
    tasks: [...state.tasks.values()].map(({ id, attempts }) => [id, attempts.flatMap(each => each.status ?? [])]),
    checks: [...new Set([...state.checks.keys()].map(withoutAttempt))]
      .filter(id => !/^metric-|\.confirm-/.test(id))
      .sort(),
    events: once.map(({ type }) => type).sort(),
    files: fingerprint(root),
  }
}

async function survivesEveryCrash(plot) {
  const [whole, broken] = await Promise.all([play(plot, () => false), play(plot, fatalOnce())])
  assert.deepEqual(essence(broken), essence(whole))
  assert.ok(broken.crashes >= essence(whole).events.length, `only ${broken.crashes} crashes`)
  assert.ok([...broken.state.tasks.values()].every(task => task.attempts.every(attempt => attempt.endedAt)))
  return broken
}

test(
  'a metric run that crashes after every event ends as one that never did, through a fallback and a raised cap',
  LONG,
  async () => {
    const script = {
      ...lowerCost('a=10', 'c=15', 'b=20'),
      attack: () => [[submit({ checks: [{ name: 'c is untouched', command: 'grep 20 c.txt' }], findings: [] })]],
    }
    const legs = [{ maxRounds: 1 }, { maxRounds: 2, maxWorkers: 1 }]
    const meanwhile = root => writeFileSync(join(root, 'notes.txt'), 'two\n')
    const { root, state } = await survivesEveryCrash({ files: COSTS, script, legs, meanwhile })
    assert.match(words(state.verifications[0].failed), /c is untouched/)
    assert.deepEqual([state.ending.outcome, state.reopenings.length], ['verified', 1])
    assert.deepEqual(
      ['a', 'b', 'c', 'notes'].map(name => textOf(root, `${name}.txt`)),
      ['10\n', '20\n', '20\n', 'two\n'],
    )
  },
)

test('so does a criteria run, through an amended check and a climb reopened by the verifier', LONG, async () => {
  const polite = { name: 'polite', command: 'grep please greeting.txt' }
  const script = sayHello({
    'define-criteria': criteriaTruth(criterion('helo')),
    change({ lead, brief }) {
      if (brief.includes(polite.command)) return changing(lead, { 'greeting.txt': `${GREETED}please\n` })
      if (lead !== 'greet') return [{ text: 'I would rather talk.' }]
      const disputes = [{ check: 'helo', why: 'It is misspelt.' }]
      return [[paper(lead), write('greeting.txt', GREETED), submit({ summary: 'Greets.', lesson: 'Easy.', disputes })]]
    },
    amend() {
      const { command, failsWith } = criterion('hello')
      return [[submit({ rulings: [{ check: 'helo', reason: 'Misspelt.', action: 'amend', command, failsWith }] })]]
    },
    attack: () => [[submit({ checks: [polite], findings: [] })]],
    rule: ({ brief }) => {
      const rulings = brief.includes(`(check "polite")`)
        ? [{ finding: 1, argument: 'Asked for.', ruling: 'upheld' }]
        : []
      return [[submit({ rulings, summary: 'It greets.', audit: 'Checked.' })]]
    },
  })
  const { root, state } = await survivesEveryCrash({ files: GREETING, script })
  assert.deepEqual([state.ending.outcome, state.amendments.length, state.reopenings.length], ['verified', 2, 1])
  assert.equal(textOf(root, 'greeting.txt'), `${GREETED}please\n`)
})

test('so does a question, with a researcher whose endpoint keeps failing', async () => {
  const plain = ask()
  const investigate = scene =>
    scene.lead === 'Contrary evidence' ? [[paper('Read')], { status: 500 }] : plain.investigate(scene)
  const { state } = await survivesEveryCrash({ files: SOURCES, script: ask({ investigate }) })
  assert.equal(state.ending.outcome, 'answered')
  assert.equal(state.tasks.get('research-1-1').result.status, 'tool_failure')
})

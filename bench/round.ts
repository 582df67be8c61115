// How long a round of four researchers takes on the real host, against one worker plus the monitor and the checks.
// The model is scripted: every researcher and the monitor think for 2 s in all.
import { readRun } from '../_router-shared/src/ultra/ledger/log.ts'
import { listRuns } from '../_router-shared/src/ultra/ledger/runs.ts'
import { runDir } from '../_router-shared/src/ultra/workspace/layout.ts'
import { bundle } from '../scripts/bundle.ts'
import { installPinnedHost } from '../scripts/pinned-host.ts'
import { scratch } from '../test/rig/scratch.ts'
import { candidatesIn, paper, type Script, scriptedModel, submit, write } from '../test/rig/script.ts'
import { startStage } from '../test/rig/stage.ts'
import { repository } from '../test/workspace/fixtures.ts'

const WORKER_MS = 2000
const ROUNDS = 5
const WIDTH = 4
const TASK = 'Lower the cost as far as you can.'
const COST = `awk '!/^[0-9]+$/ { exit 1 } { sum -= $1 } END { print "cost:", 1000 + sum }' savings/*`

let savings = 0
const script: Script = {
  brief: { task: TASK, kind: 'metric', size: 'L', sizeFromUser: true, caps: { maxRounds: ROUNDS } },
  'define-metric': () => [
    [
      submit({
        metric: { name: 'cost', command: COST, read: { from: 'line', key: 'cost' }, direction: 'minimize' },
        guards: [{ name: 'numbers', command: COST }],
        protect: [],
        sources: ['savings/first'],
      }),
    ],
  ],
  decomposition: () => [
    [submit({ notes: 'Save.', leads: [{ title: 'Save', detail: 'Save.' }], shared: false, size: 'L' })],
  ],
  change: ({ lead }) => [
    { delayMs: WORKER_MS, toolCalls: [paper(lead), write(`savings/${++savings}`, '10\n')] },
    [submit({ summary: 'Saves ten.', lesson: 'There is more to save.' })],
  ],
  audit({ brief }) {
    const verdicts = candidatesIn(brief).map(({ candidate }) => ({ candidate, approve: true, reason: 'Sound.' }))
    return [{ delayMs: WORKER_MS, toolCalls: [submit({ verdicts })] }]
  },
}

/** Milliseconds of each round, from its plan to its summary. */
function roundsIn(dir: string) {
  const rounds: Record<'round' | 'researchers' | 'monitor' | 'evaluation' | 'checks' | 'commands', number>[] = []
  let [planned, reviewing, evaluating, checks, commands] = [0, 0, 0, 0, 0]
  readRun(dir, (event, state) => {
    if (event.type === 'orchestrator.plan.created') [planned, checks, commands] = [event.at, 0, 0]
    if (event.type === 'orchestrator.task.dispatched' && event.role === 'monitor') reviewing = event.at
    if (event.type === 'phase.entered' && event.phase === 'evaluate') evaluating = event.at
    for (const { seconds } of event.type === 'checks.finished' ? Object.values(event.results) : []) {
      commands += 1000 * seconds
      checks++
    }
    if (event.type !== 'round.ended') return
    const measured = state.candidates.filter(({ round, approved }) => round === event.summary.round && approved)
    if (measured.length !== WIDTH) throw new Error(`round ${event.summary.round} had ${measured.length} candidates`)
    rounds.push({
      round: event.at - planned,
      researchers: reviewing - planned,
      monitor: evaluating - reviewing,
      evaluation: event.at - evaluating,
      checks,
      commands: Math.round(commands),
    })
  })
  return rounds
}

installPinnedHost()
await bundle()
const workspace = repository(scratch('workspace'), { 'savings/first': '1\n' })
const stage = await startStage({ respond: scriptedModel(script), workspace })
try {
  await (await stage.host.newSession({ preset: 'router-ultra' })).send(TASK)
  const dir = runDir(workspace, listRuns(workspace)[0] ?? '')
  await stage.host.until(() => readRun(dir)?.status !== 'running', 'the run to end', 300_000)
  const rows = roundsIn(dir).map(round => ({
    ...round,
    // The monitor and the checks as the log times them, with all that the engine does around them.
    ratio: +(round.round / (WORKER_MS + round.monitor + round.evaluation)).toFixed(3),
    // Only the model's thinking and the commands' own run time.
    'strict ratio': +(round.round / (2 * WORKER_MS + round.commands)).toFixed(3),
  }))
  console.log(`Rounds of ${WIDTH} with a scripted model, in ms. The target is a ratio under 1.25.`)
  console.table(rows)
} finally {
  await stage.stop()
}

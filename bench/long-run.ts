// What a round costs in a run of 200 rounds, beside one of 20: time, memory, log and prompt size.
// The workers are played in process and answer at once. Git, the checks, the log and the report's reportWriter are real.
// Arguments: [metric | noisy | criteria] [ROUNDS]. With ROUNDS, it makes that one run and prints its figures as JSON.
import { execFileSync } from 'node:child_process'
import { subscribe } from 'node:diagnostics_channel'
import { statSync } from 'node:fs'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { openReportWriter, type ReportWriter } from '../_router-shared/src/report/report-writer.ts'
import type { Listener } from '../_router-shared/src/ultra/ledger/ledger.ts'
import { logFile } from '../_router-shared/src/ultra/ledger/log.ts'
import { runDir } from '../_router-shared/src/ultra/workspace/layout.ts'
import { seeded } from '../scripts/random.ts'
import { playRun, project } from '../test/rig/engine.ts'
import { paper, read, type Script, submit, write } from '../test/rig/script.ts'

const LENGTHS = [20, 200]
const PARTS = Array.from({ length: 40 }, (_, index) => `parts/${index}.txt`)
const SHARE_THAT_HELPS = 0.25

const [kind = 'metric', rounds] = process.argv.slice(2)
const noise = kind === 'noisy' ? ' + 20 * rand()' : ''
const COST = `awk -v seed=$$ 'BEGIN { srand(seed) } !/^[0-9]+$/ { exit 1 } { sum += $1 } END { print "cost:", sum${noise} }' parts/*`

/** Two researchers a round each move one of 40 numbers, mostly the wrong way. The criterion is never met. */
function script(): Script {
  const random = seeded(1)
  const shared = { guards: [{ name: 'numbers', command: COST }], protect: [], sources: PARTS }
  const metric = { name: 'cost', command: COST, read: { from: 'line', key: 'cost' }, direction: 'minimize' }
  const criteria = [
    { name: 'free', command: `${COST} | tee /dev/stderr | grep ': 0$'`, quote: 'Lower the cost', failsWith: 'cost' },
  ]
  return {
    brief: { task: 'Lower the cost.', kind: kind === 'criteria' ? kind : 'metric', size: 'M', sizeFromUser: true },
    'define-metric': () => [[submit({ metric, ...shared })]],
    'define-criteria': () => [[submit({ criteria, ...shared })]],
    decomposition: () => [
      [submit({ notes: 'Forty numbers.', leads: [{ title: 'Any', detail: 'Any.' }], shared: false, size: 'M' })],
    ],
    amend: () => [[submit({ rulings: [] })]],
    change({ lead, toolResults }) {
      const part = PARTS[Math.floor(random() * PARTS.length)] as string
      const step = Math.ceil(20 + 80 * random()) * (random() < SHARE_THAT_HELPS ? -1 : 1)
      return [
        [...PARTS.map(read), paper(lead)],
        [
          write(part, `${Number(toolResults[PARTS.indexOf(part)]) + step}\n`),
          submit({ summary: `Moves ${part}.`, lesson: 'Numbers move.' }),
        ],
      ]
    },
  }
}

async function measure(maxRounds: number): Promise<Record<string, number>> {
  setFlagsFromString('--expose-gc')
  const collect: () => void = runInNewContext('gc')
  const root = project(Object.fromEntries(PARTS.map(part => [part, '10000\n'])))
  const marks: Record<string, number>[] = []
  const briefs: number[] = []
  let processes = 0
  subscribe('child_process', () => processes++)
  let reportWriter: ReportWriter | undefined
  const listen: Listener = (event, state) => {
    const dir = runDir(root, state.id)
    if (reportWriter) reportWriter.onEvent(event, state)
    else reportWriter = openReportWriter(dir)
    if (event.type === 'orchestrator.task.completed' && event.role === 'researcher') {
      briefs.push(statSync(`${dir}/tasks/${event.task}.md`).size)
    }
    if (event.type !== 'objective.fixed' && event.type !== 'climb.ended') return
    collect()
    const { user, system } = process.cpuUsage()
    marks.push({
      'wall ms': performance.now(),
      'engine CPU ms': (user + system) / 1000,
      'heap kB': process.memoryUsage().heapUsed / 1000,
      'log kB': statSync(logFile(dir)).size / 1000,
      checks: state.checks.size,
      processes,
    })
  }
  const state = await playRun(root, script(), { caps: { maxRounds, plateauRounds: maxRounds + 1 }, listen })
  await reportWriter?.flush()
  if (state.rounds.length !== maxRounds)
    throw new Error(`the run stopped early: ${JSON.stringify(state.pause ?? state.stop ?? state.ending)}`)
  const [first = {}, last = {}] = marks
  return {
    ...Object.fromEntries(
      Object.entries(last).map(([name, value]) => [name, (value - (first[name] ?? 0)) / maxRounds]),
    ),
    'longest brief, bytes': Math.max(...briefs),
    'kept in all': state.kept.length,
  }
}

if (rounds) console.log(JSON.stringify(await measure(Number(rounds))))
else {
  const [short, long] = LENGTHS.map(length =>
    JSON.parse(`${execFileSync(process.execPath, ['scripts/run.mjs', 'bench/long-run.ts', kind, `${length}`])}`),
  )
  const row = (name: string) => ({
    '20 rounds': +short[name].toFixed(1),
    '200 rounds': +long[name].toFixed(1),
    ...(short[name] > 0 && { ratio: +(long[name] / short[name]).toFixed(2) }),
  })
  console.log(`A ${kind} run with scripted workers, for each round:`)
  console.table(Object.fromEntries(Object.keys(short).map(name => [name, row(name)])))
}

// npm run bench:null [-- RUNS]: how often a run reports a gain when there is none.
// The model is scripted. The host, the sandbox and every timing are real.

import { bundle } from '../scripts/bundle.ts'
import { installPinnedHost } from '../scripts/pinned-host.ts'
import { project } from '../test/rig/engine.ts'
import { bash, paper, type Script, submit } from '../test/rig/script.ts'
import { startStage } from '../test/rig/stage.ts'
import { words } from '../test/rig/words.ts'
import { playOnHost } from '../test/ultra/on-host.ts'
import { splitInto } from '../test/ultra/toy.ts'

const RUNS = Number(process.argv[2] ?? 20)
const MODULES = ['a', 'b', 'c', 'd']
const SOURCES = MODULES.map(name => `${name}.js`)

const FILES = {
  ...Object.fromEntries(SOURCES.map(path => [path, 'module.exports = list => list.toSorted((x, y) => x - y)\n'])),
  'bench.js': `const sorts = ${JSON.stringify(SOURCES)}.map(path => require('./' + path))
const list = Array.from({ length: 10_000 }, (_, index) => (index * 7919) % 10_007)
const start = performance.now()
for (const sort of sorts) if (sort(list)[0] !== 0) process.exit(1)
console.log('METRIC time_ms=' + (performance.now() - start))
`,
}

/** Every researcher adds a comment that no other has written. The caps are the defaults. */
function commenting(): Script {
  let comments = 0
  const metric = {
    name: 'time_ms',
    command: 'node bench.js',
    read: { from: 'line', key: 'time_ms' },
    direction: 'minimize',
  }
  const guards = [{ name: 'sorts', command: 'node bench.js' }]
  return {
    brief: { task: 'Make sorting faster.', kind: 'metric', size: 'L' },
    'define-metric': () => [[submit({ metric, guards, protect: ['bench.js'], sources: SOURCES })]],
    decomposition: splitInto(MODULES),
    change({ lead, brief }) {
      const others = /^Leave these to others: (.*)\.$/m.exec(brief)?.[1]?.split('; ') ?? []
      // Researchers of one round take different files, so that their changes can be merged.
      const file = SOURCES[[lead, ...others].sort().indexOf(lead) % SOURCES.length]
      return [
        [paper(lead), bash(`echo "// note ${++comments}" >> ${file}`), submit({ summary: lead, lesson: 'None.' })],
      ]
    },
  }
}

installPinnedHost()
await bundle()
const stage = await startStage()
let gains = 0
try {
  for (let number = 1; number <= RUNS; number++) {
    const { state, outcome } = await playOnHost(stage, project(FILES), commenting())
    const measured = state.candidates.filter(({ score }) => score).length
    if (measured === 0) throw new Error(`run ${number} measured no candidate: ${words(state.ending?.reason)}`)
    if (outcome === 'verified') gains++
    const reason =
      words(state.ending?.reason) || `a gain of ${state.verifications.at(-1)?.gain?.interval.join(' to ')} ms`
    console.log(
      `run ${number}: ${measured} of ${state.candidates.length} candidates measured in ${state.rounds.length} rounds, ` +
        `${state.checks.size} checks; ${reason}`,
    )
  }
} finally {
  await stage.stop()
}
console.log(`${gains} of ${RUNS} runs reported a gain (scripted model; every candidate changed only comments)`)

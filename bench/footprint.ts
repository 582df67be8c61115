// npm run bench:footprint -- FILES ROUNDS [RESEARCHERS]: the processor time, disk space and memory of one whole run on
// the real host, with a scripted model. It reads /proc, so it is for Linux. Copy it into an older checkout to compare.
import { execFileSync, spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { readRun } from '../_router-shared/src/ultra/ledger/log.ts'
import { listRuns } from '../_router-shared/src/ultra/ledger/runs.ts'
import { runDir } from '../_router-shared/src/ultra/workspace/layout.ts'
import { bundle } from '../scripts/bundle.ts'
import { scratch } from '../test/rig/scratch.ts'
import { bash, dutyOf, paper, type Script, scriptedModel, submit } from '../test/rig/script.ts'
import { startStage } from '../test/rig/stage.ts'
import { git, repository } from '../test/workspace/fixtures.ts'

const [files = 100_000, rounds = 1, researchers = 2] = process.argv.slice(2).map(Number)
const COST = `awk '!/^[0-9]+$/ { exit 1 } { sum -= $1 } END { print "cost:", 100000 + sum }' savings/*`
const TASK = 'Lower the cost as far as you can.'
const PATIENCE_MS = 3_600_000

let savings = 0
const metric = { name: 'cost', command: COST, read: { from: 'line', key: 'cost' }, direction: 'minimize' }
const leads = Array.from({ length: researchers }, (_, at) => ({ title: `Save ${at + 1}`, detail: 'Save.' }))
const size = researchers > 2 ? 'L' : 'M'
const script: Script = {
  brief: { task: TASK, kind: 'metric', size, sizeFromUser: true },
  'define-metric': () => [
    [submit({ metric, guards: [{ name: 'numbers', command: COST }], protect: [], sources: ['savings/first'] })],
  ],
  decomposition: () => [[submit({ notes: 'Save.', leads, shared: false, size })]],
  change: ({ lead }) => [
    [paper(lead), bash(`echo 10 > savings/${++savings}`)],
    [submit({ summary: 'Saves ten.', lesson: 'There is more to save.' })],
  ],
}

await bundle()
const sources = Array.from({ length: files }, (_, at) => [`src/${at % 1000}/${at}.txt`, `line ${at}\n`.repeat(50)])
const workspace = repository(scratch('workspace'), { ...Object.fromEntries(sources), 'savings/first': '1\n' })
git(workspace, 'gc', '--quiet')
const stage = await startStage({ workspace, pools: { caps: { maxRounds: rounds } } })
const ofHost = (file: string): string => readFileSync(`/proc/${stage.host.pid}/${file}`, 'utf8')

/** The host's own and that of all its children. */
function cpuSeconds(): number {
  const ticks = ofHost('stat').split(') ')[1]?.split(' ').slice(11, 15) ?? []
  return ticks.reduce((sum, each) => sum + Number(each), 0) / Number(execFileSync('getconf', ['CLK_TCK']))
}

function diskMegabytes(): number {
  const { stdout } = spawnSync('du', ['-smc', join(workspace, '.router'), join(stage.home, '.router')])
  return Number(/(\d+)\ttotal/.exec(`${stdout}`)?.[1])
}

const memory: number[] = []
let disk = 0
const respond = scriptedModel(script)
stage.model.respond = request => {
  const duty = dutyOf(request.system)
  if (duty === 'audit') memory.push(Math.round(Number(/VmRSS:\s+(\d+)/.exec(ofHost('status'))?.[1]) / 1024))
  // By then every worktree has been made.
  if (duty === 'attack') disk = Math.max(disk, diskMegabytes())
  return respond(request)
}
try {
  const before = cpuSeconds()
  await (await stage.host.newSession({ preset: 'router-ultra' })).send(TASK, { timeoutMs: PATIENCE_MS })
  const dir = runDir(workspace, listRuns(workspace)[0] ?? '')
  await stage.host.until(() => readRun(dir)?.status !== 'running', 'the run to end', PATIENCE_MS)
  const state = readRun(dir)
  console.log(
    `${files} files, ${state?.rounds.length} rounds of ${researchers}: ${state?.ending?.outcome ?? state?.status}`,
  )
  console.log(`processor ${(cpuSeconds() - before).toFixed(1)} s, disk ${disk} MB`)
  console.log(`the host's memory in each round, in MB: ${memory.join(' ')}`)
} finally {
  await stage.stop()
}

// npm run soak:kills [-- SEED]: kill -9 at random moments of the demos' runs, each resumed. The model is scripted.
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { listRuns } from '../_router-shared/src/ultra/ledger/runs.ts'
import { bundleIfStale } from '../scripts/bundle.ts'
import { seeded } from '../scripts/random.ts'
import { demoFolder } from '../test/rig/demo.ts'
import { alive, crash, processTree } from '../test/rig/processes.ts'
import { APPLIED, git, repeatedWork, runIn, worktreesLeft } from '../test/rig/runs.ts'
import { waitFor } from '../test/rig/wait-for.ts'

const KILLS = 20
/** Each kill comes up to this many events after the last, so that a run is killed about four times. */
const STRIDES = { criteria: 32, metric: 90, question: 24 }
const CHANGES = {
  criteria: new RegExp(`^${APPLIED.replaceAll('?', '\\?')}$`),
  metric: /^ M src\/count\.js\n( M src\/words\.js\n)?$/,
  question: /^$/,
}

const seed = Number(process.argv[2] ?? Date.now() % 100_000)
const random = seeded(seed)
let kills = 0

async function soak(kind: keyof typeof STRIDES): Promise<void> {
  const { root, home, start } = demoFolder()
  const events = () => runIn(root).events
  while (runIn(root).state?.status !== 'ended') {
    const before = events()
    const demo = start(kind)
    const isOver = (): boolean => demo.child.exitCode !== null
    const target = kills < KILLS ? before.length + 1 + random() * STRIDES[kind] : Number.POSITIVE_INFINITY
    await waitFor(() => isOver() || events().length >= target, 'the moment to kill', 600_000)
    await sleep(random() * 200)
    if (isOver()) {
      const { code, stderr } = await demo.ended
      assert.equal(code, 0, stderr)
    } else {
      const processes = processTree(demo.child.pid as number)
      crash(demo.child.pid as number)
      await waitFor(() => alive(processes).length === 0, 'every process to end', 5000)
      const { state } = runIn(root)
      // A kill after the end does not count.
      if (state?.status !== 'ended')
        console.log(
          `kill ${++kills}: ${kind}, in ${state?.phase}, after event ${state?.seq} (${events().at(-1)?.type})`,
        )
    }
    assert.deepEqual(events().slice(0, before.length), before, 'the log lost an event')
  }
  assert.equal(listRuns(root).length, 1)
  assert.equal(runIn(root).state?.ending?.outcome, kind === 'question' ? 'answered' : 'verified')
  assert.deepEqual(repeatedWork(events()), [])
  assert.match(git(root, 'status', '--porcelain'), CHANGES[kind])
  assert.deepEqual(worktreesLeft(root, home), [])
  console.log(`${kind}: finished, with nothing lost, repeated or left behind`)
}

await bundleIfStale()
console.log(`Seed ${seed}`)
while (kills < KILLS) {
  for (const kind of ['criteria', 'metric', 'question'] as const) if (kills < KILLS) await soak(kind)
}

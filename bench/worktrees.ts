// npm run bench:worktrees: four researchers' worktrees for a later round, against four plain `git worktree add`.

import { execFile } from 'node:child_process'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { projectAt } from '../_router-shared/src/app/project.ts'
import { openWorkspace } from '../_router-shared/src/ultra/workspace/workspace.ts'
import { seeded } from '../scripts/random.ts'
import { scratch } from '../test/rig/scratch.ts'
import { git, repository, write } from '../test/workspace/fixtures.ts'

const FILES = Number(process.argv[2] ?? 10_000)
const PACKAGES = 1000
const ROUNDS = 5
const SLOTS = ['a', 'b', 'c', 'd']

process.env.DSH_HOME = scratch('home')
const random = seeded(1)
const sourceOf = (index: number) => `src/part${Math.floor(index / 400)}/module${Math.floor(index / 10)}/file${index}.js`
const code = () => Array.from({ length: 20 + random() * 160 }, () => `const value = ${random()}\n`).join('')
const filesOf = (count: number, entry: (index: number) => [string, string | Uint8Array]) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)))
const someEdits = () => filesOf(10, () => [sourceOf(Math.floor(random() * FILES)), code()])
const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]

async function timed(task: () => Promise<unknown>): Promise<number> {
  const start = performance.now()
  await task()
  return Math.round(performance.now() - start)
}

const root = repository(scratch('bench'), {
  ...filesOf(FILES, index => [sourceOf(index), code()]),
  'package.json': '{}',
  '.gitignore': 'node_modules/\ndata/\ndist/\n',
})
git(root, 'gc', '--quiet')
const [small, large] = [new Uint8Array(20_000), new Uint8Array(10_000_000)]
write(root, {
  ...filesOf(PACKAGES * 10, index => [`node_modules/package${index % PACKAGES}/file${index}.js`, small]),
  ...filesOf(30, index => [`data/part${index}.bin`, large]),
})

const workspace = await openWorkspace(projectAt(root), 'bench')
let tree = ''
let dirs: string[] = []
const checkOut = async () => {
  dirs = await Promise.all(SLOTS.map(async slot => (await workspace.checkout(slot, tree)).dir))
}
const snapshot = await timed(async () => (tree = await workspace.snapshot()))
const firstRound = await timed(checkOut)

const plain = scratch('plain')
const add = (slot: string) =>
  promisify(execFile)('git', ['worktree', 'add', '--detach', join(plain, slot)], { cwd: root })
const times = { freeze: [], later: [], inTurn: [], atOnce: [] }
for (let round = 0; round < ROUNDS; round++) {
  for (const dir of dirs) write(dir, { ...someEdits(), ...filesOf(50, index => [`dist/out${index}.js`, code()]) })
  times.freeze.push(await timed(async () => ([tree] = await Promise.all(SLOTS.map(workspace.freeze)))))
  times.later.push(await timed(checkOut))
  const peers = {
    inTurn: () => SLOTS.reduce((last, slot) => last.then(() => add(slot)), Promise.resolve()),
    atOnce: () => Promise.all(SLOTS.map(add)),
  }
  for (const [name, peer] of Object.entries(peers)) {
    times[name].push(await timed(peer))
    for (const slot of SLOTS) rmSync(join(plain, slot), { recursive: true })
    git(root, 'worktree', 'prune')
  }
}
await workspace.removeWorktrees()

const [later, inTurn, atOnce] = [times.later, times.inTurn, times.atOnce].map(median)
console.log(`${FILES} files, 500 MB ignored (${PACKAGES} packages and data); medians of ${ROUNDS} rounds, side by side`)
console.log(`first snapshot                        ${snapshot} ms (once)`)
console.log(`four worktrees, first round           ${firstRound} ms (once)`)
console.log(`freezing four worktrees               ${median(times.freeze)} ms`)
console.log(`four worktrees, later round           ${later} ms (${times.later.join(', ')})`)
console.log(`four git worktree add, one by one     ${inTurn} ms`)
console.log(`four git worktree add, at once        ${atOnce} ms`)
console.log(`later round against the quicker way   ${(Math.min(inTurn, atOnce) / later).toFixed(1)} times as fast`)

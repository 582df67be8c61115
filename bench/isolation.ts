// npm run bench:isolation: what sealing adds to a command and to its measured time, against the same command in a
// plain worktree under Landlock, which is DSH's sandbox on most Linux machines. The two take turns.
import { tmpdir } from 'node:os'
import { localShell } from '../_router-shared/src/ultra/checks/local/shell.ts'
import { grantArgs, launcherPath } from '../pinned-host/node_modules/@deepseek-ai/node-addon-landlock-run/lib/index.js'
import { scratch } from '../test/rig/scratch.ts'
import { openSealed, problem } from '../test/rig/sealed.ts'
import { repository } from '../test/workspace/fixtures.ts'

const PAIRS = 60
const LINES = ['true', 'sleep 0.1', 'node -e 0', 'cat src/* > /dev/null']

if (problem) throw new Error(`Commands cannot be sealed here: ${problem}`)
const sources = Object.fromEntries(Array.from({ length: 1000 }, (_, at) => [`src/${at}`, `${at}`]))
const { workspace, base, shell } = await openSealed(repository(scratch('bench'), sources))
const confined = localShell({
  env: process.env as Record<string, string>,
  interpret: line => ['bash', '-c', line],
  confine: async (argv, dir) => ({
    argv: [launcherPath(), ...grantArgs({ readOnly: ['/'], readWrite: [dir, tmpdir(), '/dev/null'] }), '--', ...argv],
    denialSignatures: [],
  }),
  censor: text => text,
})
const sides = [
  { shell: confined, worktree: await workspace.checkout('plain', base, { plain: true }) },
  { shell, worktree: await workspace.checkout('sealed', base) },
]
const median = (values: number[]) => +(values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0).toFixed(1)

const rows = []
for (const [line, measured] of [['true', false], ...LINES.map(line => [line, true])] as [string, boolean][]) {
  const times = sides.map(() => ({ whole: [] as number[], measured: [] as number[] }))
  for (let pair = 0; pair < PAIRS; pair++) {
    for (const [side, { shell, worktree }] of sides.entries()) {
      const command = { ...worktree, line, timeoutSeconds: 60, keeps: 'nothing' as const, measured }
      const start = performance.now()
      const [outcome] = await shell.run({ id: 'bench', commands: [command] }, new AbortController().signal)
      if (outcome?.exitCode !== 0) throw new Error(outcome?.stderr)
      times[side]?.whole.push(performance.now() - start)
      times[side]?.measured.push(1000 * outcome.seconds)
    }
  }
  const [plain, sealed] = times.map(({ whole, measured }) => ({ whole: median(whole), measured: median(measured) }))
  rows.push({
    command: `${line}${measured ? ', as a metric' : ''}`,
    'whole, plain': plain?.whole,
    'whole, sealed': sealed?.whole,
    'measured, plain': plain?.measured,
    'measured, sealed': sealed?.measured,
  })
}
await workspace.removeWorktrees()
console.log(
  `Medians of ${PAIRS} in ms. "Whole" is all that the engine waits for; "measured" is what a wall-time metric reads.`,
)
console.table(rows)

// A round's measurements on Slurm: four candidates, a check that sleeps 5 s, with one slot and with four.
import { slurmShell } from '../_router-shared/src/ultra/checks/slurm/shell.ts'
import { scratch } from '../test/rig/scratch.ts'

if (!process.env.ROUTER_TRIO_TEST_SLURM)
  throw new Error('This needs the private Slurm of scripts/slurm.sh, run as root.')

async function round(slots: number): Promise<number> {
  const dir = scratch('slurm')
  const shell = slurmShell({ runner: { type: 'slurm', slots }, dir, passEnv: [], secrets: { names: [], values: [] } })
  const commands = [{ line: 'sleep 5', dir, env: {}, timeoutSeconds: 60 }]
  const started = performance.now()
  const jobs = await Promise.all(
    ['a', 'b', 'c', 'd'].map(id => shell.run({ id, commands }, new AbortController().signal)),
  )
  const seconds = (performance.now() - started) / 1000
  const measured = jobs.flat().map(outcome => outcome.seconds.toFixed(3))
  console.log(`${slots} slot(s): ${seconds.toFixed(1)} s in all; the checks were timed at ${measured.join(', ')} s`)
  return seconds
}

const [one, four] = [await round(1), await round(4)]
console.log(`four slots take ${(four / one).toFixed(2)} of the time of one`)

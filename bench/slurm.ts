// A real run's first round on Slurm, with four slots and with one: four candidates, and a check that sleeps 5 s.
import { bundleIfStale } from '../scripts/bundle.ts'
import { clusterRun, needsSlurm } from '../test/rig/cluster-run.ts'
import { logged, runIn, terminalScene, writePools } from '../test/rig/runs.ts'
import { scriptedModel } from '../test/rig/script.ts'
import { waitFor } from '../test/rig/wait-for.ts'

if (needsSlurm.skip) throw new Error('This needs the private Slurm of scripts/slurm.sh, run as root.')

/** Seconds from the monitor's last approval to the end of the round. */
async function measure(slots: number): Promise<number> {
  const endings: (() => unknown)[] = []
  const env = { SLURM_CONF: process.env.SLURM_CONF ?? '' }
  const { root, home, model, start } = await terminalScene({ after: end => endings.push(end) }, { brief: {} }, env)
  model.respond = scriptedModel(clusterRun(root, { pause: 'sleep 5', approveAll: true }).script)
  writePools(home, { runner: { slots } })
  start('run', '--allow-cluster', 'Lower the cost')
  const end = await waitFor(() => logged(root, 'round.ended')[0], 'the round to end', 900_000).finally(() =>
    Promise.all(endings.map(ending => ending())),
  )
  const from = logged(root, 'candidate.approved').at(-1)?.at ?? Number.NaN
  const jobs = runIn(root).events.flatMap(event =>
    event.type === 'checks.finished' && event.at > from && event.at <= end.at ? Object.keys(event.results).length : [],
  )
  const seconds = (end.at - from) / 1000
  console.log(`${slots} slot(s): ${seconds.toFixed(1)} s; checks in each job: ${jobs.join(', ')}`)
  return seconds
}

await bundleIfStale()
// Both mostly sleep, so they do not disturb each other.
const [one, four] = await Promise.all([measure(1), measure(4)])
console.log(`Four slots take ${(four / one).toFixed(2)} of the time of one (scripted model, single-node Slurm).`)

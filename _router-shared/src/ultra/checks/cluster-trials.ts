// Trials on a cluster: those that are compared go as one job, whose worktrees are found again after a crash.
import { existsSync } from 'node:fs'
import pLimit from 'p-limit'
import type { Installer } from '../dependencies/installer.ts'
import { together } from '../run.ts'
import type { Tree } from '../workspace/store.ts'
import type { CommandOutcome } from './shell.ts'
import {
  type Conditions,
  commandFor,
  conclude,
  firstFree,
  type Place,
  type SideEffects,
  type Site,
  setupOf,
  sideEffectsIn,
  type Trial,
  trialId,
} from './trial.ts'

export function clusterTrials(
  site: Site,
  installer: Installer,
): (job: string, trials: Trial[], conditions: Conditions) => Promise<void> {
  const { ledger, workspace, shell, signal } = site
  const { sent } = ledger.state
  const admit = pLimit(shell.slots)
  /** Each job uses one numbered group of worktrees, which the log calls its `bay`. */
  const busyBays = new Set<number>()

  async function placeFor(
    job: string,
    slot: string,
    tree: Tree,
    index: number,
    conditions: Conditions,
  ): Promise<Place> {
    const earlier = sent.get(job)?.worktrees[index]
    const worktree =
      earlier && existsSync(earlier.dir)
        ? earlier
        : await workspace.checkout(slot, tree, { ...conditions, plain: true })
    return { ...worktree, slot, tree }
  }

  async function runInBay(bay: number, job: string, trials: Trial[], conditions: Conditions): Promise<void> {
    const trees = [...new Set(trials.map(trial => trial.tree))]
    const places = await together(trees.map((tree, at) => placeFor(job, `job-${bay}-${at}`, tree, at, conditions)))
    ledger.record({ type: 'checks.sent', job, bay, worktrees: places.map(({ dir, env }) => ({ dir, env })) })
    const setups = setupOf(conditions).flatMap(check => trees.map(tree => ({ tree, check })))
    const steps: Trial[] = [...setups, ...trials]
    const commands = steps.map(({ tree, check }) => commandFor(places[trees.indexOf(tree)] as Place, check, conditions))
    const outcomes = await shell.run({ id: job, commands }, signal)
    const effects = await together(places.map(place => sideEffectsIn(site, place, conditions)))
    const packages = await together(trees.map(installer.packagesOf))
    const results = trials.map(({ tree }, index) => {
      const at = trees.indexOf(tree)
      const step = setups[at] && outcomes[at]?.exitCode !== 0 ? at : setups.length + index
      const ran = {
        id: trialId(job, index),
        check: (steps[step] as Trial).check,
        outcome: outcomes[step] as CommandOutcome,
      }
      return [ran.id, conclude(site, ran, effects[at] as SideEffects, conditions, packages[at]?.problem?.reason)]
    })
    ledger.record({ type: 'checks.finished', job, results: Object.fromEntries(results) })
  }

  return (job, trials, conditions) =>
    admit(async () => {
      signal.throwIfAborted()
      const reserved = new Set([...sent.values()].map(each => each.bay))
      const bay = sent.get(job)?.bay ?? firstFree(index => busyBays.has(index) || reserved.has(index))
      busyBays.add(bay)
      await runInBay(bay, job, trials, conditions).finally(() => busyBays.delete(bay))
    })
}

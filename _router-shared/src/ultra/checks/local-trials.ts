// Trials on this machine: never two at once, and each logged as it ends, so that a crash loses one at most.
import { type Stats, statSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import type { Tree } from '../workspace/store.ts'
import type { ReadCheck } from './check.ts'
import type { CommandOutcome } from './shell.ts'
import {
  type Conditions,
  commandFor,
  conclude,
  firstFree,
  type Place,
  type Site,
  setupOf,
  sideEffectsIn,
  type Trial,
  trialId,
} from './trial.ts'

/** Worktrees that stay built between checks. */
const RESIDENT_TREES = 6

interface LocalTrials {
  run(job: string, trials: Trial[], conditions: Conditions): Promise<void>
  discardWorktrees(): void
}

/** Dates the files' last access back to 1970. Most file systems then note the next read. */
function watchReads(files: string[]): () => boolean {
  const statOf = (file: string): Stats | undefined => statSync(file, { throwIfNoEntry: false })
  for (const file of files.filter(statOf)) utimesSync(file, 0, statSync(file).mtime)
  return () => files.some(file => statOf(file)?.atimeMs)
}

export function localTrials(site: Site): LocalTrials {
  const { ledger, workspace, shell, signal } = site
  const oneAtATime = pLimit(1)
  /** By tree and setup, least recently used first. */
  const resident = new Map<string, Place>()

  async function checkOut(tree: Tree, conditions: Conditions): Promise<Place> {
    if (resident.size >= RESIDENT_TREES) resident.delete([...resident.keys()][0] ?? '')
    const taken = new Set([...resident.values()].map(place => place.slot))
    const slot = `check-${firstFree(index => taken.has(`check-${index}`))}`
    return { ...(await workspace.checkout(slot, tree, conditions)), slot, tree }
  }

  async function runTrial(id: string, { tree, check, watch = [] }: Trial, conditions: Conditions): Promise<void> {
    const inputs = await workspace.ignoredFilesStamp()
    const key = `${tree} ${conditions.setup} ${conditions.withhold} ${inputs}`
    const warm = resident.get(key)
    resident.delete(key)
    const place = warm ?? (await checkOut(tree, conditions))
    async function runStep(step: ReadCheck) {
      const [outcome] = await shell.run({ id, commands: [commandFor(place, step, conditions)] }, signal)
      return { id, check: step, outcome: outcome as CommandOutcome }
    }

    const [setup] = warm ? [] : setupOf(conditions)
    const built = setup && (await runStep(setup))
    const wasOpened = watchReads(watch.map(path => join(place.dir, path)))
    const ran = built && built.outcome.exitCode !== 0 ? built : await runStep(check)
    const opened = wasOpened() || undefined
    const seen = inputs === (await workspace.ignoredFilesStamp()) ? inputs : `changed during ${id}`
    const effects = await sideEffectsIn(site, place, conditions)
    // A worktree that a check wrote to is not reused: the next sample could read what this one stored.
    if (ran !== built && effects.touched.length === 0 && !effects.unreadable) resident.set(key, place)
    const result = { ...conclude(site, ran, effects, conditions), opened, inputs: seen }
    ledger.record({ type: 'checks.finished', job: id, results: { [id]: result } })
  }

  return {
    run: (job, trials, conditions) =>
      oneAtATime(async () => {
        for (const [index, trial] of trials.entries()) {
          signal.throwIfAborted()
          const id = trialId(job, index)
          if (!ledger.state.checks.has(id)) await runTrial(id, trial, conditions)
        }
      }),
    discardWorktrees: () => resident.clear(),
  }
}

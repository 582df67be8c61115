// Runs checks on frozen trees, in worktrees that no worker can write to, and logs each result once.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { checkLogFile } from '../ledger/files.ts'
import type { Ledger } from '../ledger/ledger.ts'
import type { ChangedFile, Tree, Workspace, Worktree } from '../workspace/workspace.ts'
import type { Check, CheckResult, Reading } from './check.ts'
import { logText, resultOf } from './result.ts'
import type { Command, Outcome, Shell } from './shell.ts'

/** Local worktrees that stay built between checks. */
const RESIDENT_TREES = 6

export interface Trial {
  tree: Tree
  check: Check & { read?: Reading }
}

export interface Conditions {
  /** Runs once in each fresh worktree. */
  setup?: string
  /** For checks that state no limit of their own. */
  timeoutSeconds: number
  /** Files that checks are known to write. */
  litter: string[]
  /** A check that changes such a file while it runs has failed. */
  isSealed(path: string, isNew: boolean): boolean
  /** Ignored files of the user's that the worktree must not borrow. */
  withhold?: string[]
  /** Stay in the local sandbox even when there is a cluster. */
  local?: boolean
}

export interface Checker {
  readonly slots: number
  readonly remote: boolean
  /** Runs the trials in order on one machine. Those that the log holds under `id` are not run again. */
  run(id: string, trials: Trial[], conditions: Conditions): Promise<CheckResult[]>
  /** With a cluster, has the user agree to all of these at once, before the first job. */
  announce(commands: string[]): Promise<void>
  /** Makes the next checks start from fresh worktrees, so that no tree is warmer than another. */
  coolDown(): void
  /** The end of what a check printed. */
  output(result: CheckResult, characters: number): string
}

export interface Shells {
  local: Shell
  cluster?: Shell
  /** Resolves once the user has agreed to these commands on the cluster. */
  consent(commands: string[]): Promise<void>
}

interface Place extends Worktree {
  slot: string
  tree: Tree
}

export function openChecker(ledger: Ledger, workspace: Workspace, shells: Shells, signal: AbortSignal): Checker {
  const { state } = ledger
  const oneAtATime = pLimit(1)
  const inCluster = pLimit(shells.cluster?.slots ?? 1)
  const busyBays = new Set<number>()
  /** By tree and setup, least recently used first. */
  const resident = new Map<string, Place>()

  const command = (place: Worktree, check: Trial['check'], { timeoutSeconds }: Conditions): Command => ({
    line: check.command,
    dir: place.dir,
    env: place.env,
    timeoutSeconds: check.timeoutSeconds ?? timeoutSeconds,
    collect: check.read?.file,
  })

  const setupOf = ({ setup }: Conditions): Check[] =>
    setup ? [{ name: 'setup', command: setup, timeoutSeconds: 3600 }] : []

  async function touchedIn(place: Place, { litter }: Conditions): Promise<ChangedFile[]> {
    const after = await workspace.freeze(place.slot)
    if (after === place.tree) return []
    return (await workspace.diff(place.tree, after)).files.filter(({ path }) => !litter.includes(path))
  }

  function judge(
    id: string,
    check: Trial['check'],
    outcome: Outcome,
    touched: ChangedFile[],
    conditions: Conditions,
  ): CheckResult {
    const log = checkLogFile(id)
    ledger.save(log, logText(check, outcome))
    const tampered = touched.flatMap(({ path, status }) => (conditions.isSealed(path, status === 'added') ? path : []))
    return {
      ...resultOf(check, outcome, tampered),
      log,
      ...(touched.length > 0 && { touched: touched.map(file => file.path) }),
    }
  }

  async function runLocally(id: string, { tree, check }: Trial, conditions: Conditions): Promise<void> {
    const key = `${tree} ${conditions.setup} ${conditions.withhold}`
    const warm = resident.get(key)
    resident.delete(key)
    const place = warm ?? (await checkOut(tree, conditions))
    let ran = check
    let outcome: Outcome | undefined
    for (ran of [...(warm ? [] : setupOf(conditions)), check]) {
      ;[outcome] = await shells.local.run({ id, commands: [command(place, ran, conditions)] }, signal)
      if (outcome?.exitCode !== 0) break
    }
    if (!outcome) throw new Error(`the shell gave no outcome for check ${id}`)
    const touched = await touchedIn(place, conditions)
    // A worktree that a check wrote to is not reused: the next sample could read what this one stored.
    if (touched.length === 0 && ran === check) resident.set(key, place)
    ledger.record({ type: 'checks.finished', job: id, results: { [id]: judge(id, ran, outcome, touched, conditions) } })
  }

  async function checkOut(tree: Tree, conditions: Conditions): Promise<Place> {
    if (resident.size >= RESIDENT_TREES) resident.delete([...resident.keys()][0] ?? '')
    const taken = new Set([...resident.values()].map(place => place.slot))
    const slot = `check-${firstFree(index => taken.has(`check-${index}`))}`
    return { ...(await workspace.checkout(slot, tree, conditions)), slot, tree }
  }

  async function runInCluster(cluster: Shell, job: string, trials: Trial[], conditions: Conditions): Promise<void> {
    const earlier = state.sent.get(job)
    const reserved = new Set([...state.sent.values()].map(sent => sent.bay))
    const bay = earlier?.bay ?? firstFree(index => busyBays.has(index) || reserved.has(index))
    busyBays.add(bay)
    try {
      const trees = [...new Set(trials.map(trial => trial.tree))]
      const places = await Promise.all(
        trees.map(async (tree, index): Promise<Place> => {
          const slot = `job-${bay}-${index}`
          const found = earlier?.worktrees[index]
          return {
            ...(found && existsSync(found.dir) ? found : await workspace.checkout(slot, tree, conditions)),
            slot,
            tree,
          }
        }),
      )
      ledger.record({ type: 'checks.sent', job, bay, worktrees: places.map(({ dir, env }) => ({ dir, env })) })
      const setups = setupOf(conditions).flatMap(check => trees.map(tree => ({ tree, check })))
      const steps: Trial[] = [...setups, ...trials]
      const commands = steps.map(({ tree, check }) => command(places[trees.indexOf(tree)] as Place, check, conditions))
      const outcomes = await cluster.run({ id: job, commands }, signal)
      const touched = await Promise.all(places.map(place => touchedIn(place, conditions)))
      const results = trials.map(({ tree }, index) => {
        const at = trees.indexOf(tree)
        const step = setups[at] && outcomes[at]?.exitCode !== 0 ? at : setups.length + index
        const id = `${job}.${index + 1}`
        return [id, judge(id, (steps[step] as Trial).check, outcomes[step] as Outcome, touched[at] ?? [], conditions)]
      })
      ledger.record({ type: 'checks.finished', job, results: Object.fromEntries(results) })
    } finally {
      busyBays.delete(bay)
    }
  }

  return {
    slots: shells.cluster?.slots ?? 1,
    remote: shells.cluster !== undefined,
    async run(job, trials, conditions) {
      const ids = trials.map((_, index) => `${job}.${index + 1}`)
      const cluster = conditions.local ? undefined : shells.cluster
      if (cluster && ids.some(id => !state.checks.has(id))) {
        await shells.consent([...setupOf(conditions), ...trials.map(trial => trial.check)].map(check => check.command))
        await inCluster(() => runInCluster(cluster, job, trials, conditions))
      } else {
        // Each is logged as it ends, so a crash loses one check at most, and none runs beside another.
        await oneAtATime(async () => {
          for (const [index, id] of ids.entries()) {
            signal.throwIfAborted()
            if (!state.checks.has(id)) await runLocally(id, trials[index] as Trial, conditions)
          }
        })
      }
      return ids.map(id => state.checks.get(id) as CheckResult)
    },
    announce: async commands => shells.cluster && shells.consent(commands),
    coolDown: () => resident.clear(),
    output: ({ log }, characters) =>
      readFileSync(join(ledger.dir, log), 'utf8').split('\n').slice(2).join('\n').trim().slice(-characters),
  }
}

function firstFree(isTaken: (index: number) => boolean): number {
  let index = 0
  while (isTaken(index)) index++
  return index
}

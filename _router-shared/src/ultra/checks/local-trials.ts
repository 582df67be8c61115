// Trials on this machine: never two at once, and each logged as it ends, so that a crash loses one at most.
import pLimit from 'p-limit'
import { because, inEnglish, type Reason } from '../../messages/reason.ts'
import type { Installer } from '../dependencies/installer.ts'
import { checkLogFile } from '../ledger/files.ts'
import type { Tree } from '../workspace/store.ts'
import type { FileWrite } from '../workspace/worktree.ts'
import type { CheckResult, ReadCheck } from './check.ts'
import { isUsersCode } from './network-consent.ts'
import type { Command, CommandOutcome } from './shell.ts'
import {
  type Conditions,
  commandFor,
  conclude,
  firstFree,
  type Place,
  type RanStep,
  type Site,
  setupOf,
  sideEffectsIn,
  type Trial,
  trialId,
} from './trial.ts'

/** Worktrees that stay built between checks. */
const RESIDENT_TREES = 6
/** Making bytecode is nothing beside a run of this length, which is then not worth repeating. */
const LONG_SECONDS = 30

interface LocalTrials {
  run(job: string, trials: Trial[], conditions: Conditions): Promise<void>
  discardWorktrees(): void
}

interface BuiltPlace extends Place {
  /** Why it has the user's packages in place of those that its tree asks for. */
  notInstalled: Reason | undefined
  /** Its setup, if that failed. */
  failed: RanStep | undefined
  /** What its setup wrote, if that was sealed. */
  setupWrote: FileWrite[]
  /** The timed commands that have had their first run here. */
  warmed: Set<string>
}

/** `requestNetwork` resolves to whether the network has been opened for a check that wanted it. */
export function localTrials(
  site: Site,
  installer: Installer,
  requestNetwork?: (result: CheckResult, check: ReadCheck) => Promise<boolean>,
): LocalTrials {
  const { ledger, workspace, shell, signal } = site
  const oneAtATime = pLimit(1)
  /** By tree and setup, least recently used first. */
  const resident = new Map<string, BuiltPlace>()

  async function runStep(id: string, place: Place, check: ReadCheck, conditions: Conditions, more?: Partial<Command>) {
    const [outcome] = await shell.run({ id, commands: [{ ...commandFor(place, check, conditions), ...more }] }, signal)
    return { id, check, outcome: outcome as CommandOutcome }
  }

  async function build(id: string, tree: Tree, conditions: Conditions, withoutOutputs = false): Promise<BuiltPlace> {
    if (resident.size >= RESIDENT_TREES) resident.delete([...resident.keys()][0] ?? '')
    const taken = new Set([...resident.values()].map(place => place.slot))
    const slot = `check-${firstFree(index => taken.has(`check-${index}`))}`
    const place = {
      ...(await workspace.checkout(slot, tree, { ...conditions, withoutOutputs, forChecks: true })),
      slot,
      tree,
    }
    const notInstalled = (await installer.provide(place, tree))?.reason
    const [setup] = setupOf(conditions)
    const ran = setup && (await runStep(id, place, setup, conditions))
    const failed = ran?.outcome.exitCode !== 0 && !withoutOutputs ? ran : undefined
    if (failed && conditions.despiteSetup) return build(id, tree, conditions, true)
    const wrote = ran?.outcome.wrote
    const setupWrote = wrote ? await workspace.notableWrites(slot, wrote) : []
    return { ...place, notInstalled, failed, setupWrote, warmed: new Set() }
  }

  /** A timed command may build what it runs, as `cargo run` does. The run that did so does not count. */
  async function runCheck(id: string, place: BuiltPlace, trial: Trial, conditions: Conditions): Promise<RanStep> {
    const { check, watch } = trial
    const isFirst = check.read?.from === 'time' && !place.warmed.has(check.command)
    place.warmed.add(check.command)
    const ran = await runStep(id, place, check, conditions, { watch, keeps: isFirst ? 'compiled' : 'nothing' })
    const { compiled, seconds } = ran.outcome
    return compiled === 'code' || (compiled && seconds < LONG_SECONDS) ? runCheck(id, place, trial, conditions) : ran
  }

  function notRun(id: string, { name }: ReadCheck, why: Reason): CheckResult {
    const problem = because('check.problem', name, because('install.notDone', why))
    ledger.save(checkLogFile(id), `# ${inEnglish(problem)}\n`)
    return { passed: false, seconds: 0, problem, log: checkLogFile(id) }
  }

  async function runTrial(id: string, trial: Trial, conditions: Conditions): Promise<CheckResult> {
    const inputs = await workspace.ignoredFilesStamp()
    const { problem } = await installer.packagesOf(trial.tree)
    if (problem?.kind === 'failed') return { ...notRun(id, trial.check, problem.reason), inputs }
    const { setup, despiteSetup, withhold } = conditions
    const key = [trial.tree, setup, setup && despiteSetup, withhold, inputs].join(' ')
    const warm = resident.get(key)
    resident.delete(key)
    const place = warm ?? (await build(id, trial.tree, conditions))
    const ran = place.failed ?? (await runCheck(id, place, trial, conditions))
    const { opened, wrote } = ran.outcome
    const seen = inputs === (await workspace.ignoredFilesStamp()) ? inputs : `changed during ${id}`
    const writes = wrote && (place.failed ? wrote : [...place.setupWrote, ...wrote])
    const effects = await sideEffectsIn(site, place, conditions, writes)
    // A plain worktree that a check wrote to is not reused: the next sample could read what this one stored.
    const isUnchanged = wrote !== undefined || (effects.touched.length === 0 && !effects.unreadable)
    if (!place.failed && isUnchanged) resident.set(key, place)
    return { ...conclude(site, ran, effects, conditions, place.notInstalled), opened, inputs: seen }
  }

  async function runAndRecord(id: string, trial: Trial, conditions: Conditions): Promise<void> {
    let result = await runTrial(id, trial, conditions)
    const asks = result.wantedNetwork && isUsersCode(ledger.state, trial.tree, conditions)
    if (asks && (await requestNetwork?.(result, trial.check))) {
      resident.clear()
      result = await runTrial(id, trial, conditions)
    }
    ledger.record({ type: 'checks.finished', job: id, results: { [id]: result } })
  }

  return {
    run: (job, trials, conditions) =>
      oneAtATime(async () => {
        for (const [index, trial] of trials.entries()) {
          signal.throwIfAborted()
          const id = trialId(job, index)
          if (!ledger.state.checks.has(id)) await runAndRecord(id, trial, conditions)
        }
      }),
    discardWorktrees: () => resident.clear(),
  }
}

// Runs checks on frozen trees, here or on a cluster, and each only once: what the log holds is not run again.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import { fenced } from '../../text.ts'
import { type Installer, openInstaller } from '../dependencies/installer.ts'
import { testsFile } from '../ledger/files.ts'
import type { Ledger } from '../ledger/ledger.ts'
import type { Workspace } from '../workspace/workspace.ts'
import type { CheckResult } from './check.ts'
import { clusterTrials } from './cluster-trials.ts'
import { localTrials } from './local-trials.ts'
import { type NetworkGate, networkRequest } from './network-consent.ts'
import { outputIn } from './result.ts'
import type { Shell } from './shell.ts'
import type { TestResults } from './test-results.ts'
import { type Conditions, setupOf, type Trial, trialId } from './trial.ts'

export interface Checker {
  readonly slots: number
  readonly remote: boolean
  /** Every check sees its tree at the workspace's own path. */
  readonly sealed: boolean
  /** Gives each tree the packages that its manifests ask for. */
  readonly installer: Installer
  /** Runs the trials in order on one machine. Those that the log holds under `id` are not run again. */
  run(id: string, trials: Trial[], conditions: Conditions): Promise<CheckResult[]>
  /** Whether the log holds this job's first trial. */
  has(id: string): boolean
  /** The tests that the check with this log named, if any. */
  tests(log: string): TestResults | undefined
  /** With a cluster, has the user agree to all of these at once, before the first job. */
  announce(commands: string[]): Promise<void>
  /** Makes the next checks start from fresh worktrees, so that no tree is warmer than another. */
  discardWorktrees(): void
  /** The end of what a check printed. */
  output(result: CheckResult, characters: number): string
}

export interface Shells {
  local: Shell
  cluster?: Shell
  /** Resolves once the user has agreed to these commands on the cluster. */
  consent(commands: string[]): Promise<void>
  network?: NetworkGate
}

export function openChecker(ledger: Ledger, workspace: Workspace, shells: Shells, signal: AbortSignal): Checker {
  const { checks } = ledger.state
  const output: Checker['output'] = ({ log }, characters) =>
    outputIn(readFileSync(join(ledger.dir, log), 'utf8')).slice(-characters)
  const request = shells.network && networkRequest(ledger, shells.network, signal)
  const site = { ledger, workspace, shell: shells.local, signal }
  const installer = openInstaller(site, shells.cluster !== undefined)
  const local = localTrials(
    site,
    installer,
    request &&
      ((result, { name }) =>
        request(withOutput({ output }, result, result.problem ?? because('check.skipsWithoutNetwork', name)))),
  )
  const inCluster = shells.cluster && clusterTrials({ ...site, shell: shells.cluster }, installer)

  async function runAnew(job: string, trials: Trial[], conditions: Conditions): Promise<void> {
    if (!inCluster || conditions.local) return local.run(job, trials, conditions)
    await shells.consent([...setupOf(conditions), ...trials.map(trial => trial.check)].map(check => check.command))
    return inCluster(job, trials, conditions)
  }

  return {
    slots: shells.cluster?.slots ?? 1,
    remote: shells.cluster !== undefined,
    sealed: shells.local.sealed === true && !shells.cluster,
    installer,
    async run(job, trials, conditions) {
      const ids = trials.map((_, index) => trialId(job, index))
      if (ids.some(id => !checks.has(id))) await runAnew(job, trials, conditions)
      return ids.map(id => checks.get(id) as CheckResult)
    },
    has: job => checks.has(trialId(job, 0)),
    tests(log) {
      const file = join(ledger.dir, testsFile(log))
      return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined
    },
    announce: async commands => shells.cluster && shells.consent(commands),
    discardWorktrees: local.discardWorktrees,
    output,
  }
}

/** A failed check's problem, with the end of what it printed. */
export const withOutput = (checker: Pick<Checker, 'output'>, result: CheckResult, problem = result.problem): Reason =>
  because('withOutput', problem ?? '', fenced(checker.output(result, 800)))

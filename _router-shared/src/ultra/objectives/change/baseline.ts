// Runs a librarian's proposal on the baseline, and learns from that what the objective must record.
import type { TObject } from '@sinclair/typebox'
import { heldOutCommands } from '../../../config/brief.ts'
import type { Reason } from '../../../messages/reason.ts'
import { because } from '../../../messages/reason.ts'
import { fenced } from '../../../text.ts'
import type { CheckResult } from '../../checks/check.ts'
import { withOutput } from '../../checks/checker.ts'
import type { Conditions, Trial } from '../../checks/trial.ts'
import { calibrateGuards, type GivenGuard, type GuardOnBaseline } from '../../integrity/calibrate-guards.ts'
import { isScaffolding, isTestFile, protectedByUser } from '../../integrity/file-policy.ts'
import { guardCheck } from '../../integrity/guards.ts'
import { passingLinters } from '../../integrity/linters.ts'
import type { RunState } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { DEFINE_ATTEMPTS } from '../../search/plan-round.ts'
import { kindOf } from '../kind.ts'
import { givenProposal } from './given-checks.ts'
import type { ChangeObjective } from './objective.ts'
import { allGuards, askLibrarian, inspect, type LibrarianTask, type Proposal } from './proposal.ts'

/** Checks that take longer than this are not repeated to find out whether they are flaky. */
const QUICK_SECONDS = 60
const REPEATS = 2

export interface Baseline {
  /** What the ids of its checks start with. */
  id: string
  conditions: Conditions
  problems: Reason[]
  /** The objective so far. Its generated files and time grow as more is run. */
  fixed: Omit<ChangeObjective, 'kind'>
}

export const baselineId = (attempt: number): string => `baseline-${attempt}`

export const baselineConditions = ({ brief, terms }: RunState, setup = brief.setup): Conditions => ({
  setup,
  // A command of the user's own may take hours. One of a librarian's that does so has more likely hung.
  timeoutSeconds: kindOf({ brief }).checks?.stated?.(brief).length || brief.guards ? terms.caps.maxHours * 3600 : 1800,
  generatedFiles: [],
  isSealed: () => false,
  withhold: brief.heldOut?.paths,
})

/** Asks the librarian and, unless the proposal is plainly faulty, tries its guards. */
export async function proposeBaseline<Schema extends TObject>(
  run: Run,
  attempt: number,
  librarian: LibrarianTask<Schema>,
): Promise<Baseline & { proposal: Proposal<Schema> }> {
  const { brief } = run.state
  const given = await givenProposal(run, librarian)
  const forItsTests =
    !given && librarian.deliversTests ? await passingLinters(run, [], baselineConditions(run.state)) : []
  const proposed = given ?? (await askLibrarian(run, attempt, librarian, forItsTests))
  const { proposal, tree, written } = proposed
  const { faults, unsorted, protect, sources } = await inspect(run, librarian, proposed)
  faults.push(...(given?.faults ?? []))
  const guards = allGuards(run, librarian, proposal)
  const checks = [...librarian.scored(proposal), ...guards.map(guardCheck)]
  const setup = brief.setup ?? proposal.setup
  const generatedFiles = checks.flatMap(check => check.read?.file ?? [])
  const baseline: Baseline = {
    id: baselineId(attempt),
    conditions: { ...baselineConditions(run.state, setup), generatedFiles },
    problems: faults,
    fixed: {
      tree,
      version: 0,
      setup,
      guards: [],
      protect: [...(brief.protect ?? []), ...protect],
      written,
      checkFiles: [...new Set([...written, ...unsorted])],
      sources,
      scaffolding: written.filter(
        path => !librarian.deliversTests || isScaffolding(path) || protectedByUser(brief)(path),
      ),
      generatedFiles,
      baselineSeconds: 0,
    },
  }
  if (faults.length === 0) {
    const commands = checks.map(check => check.command)
    const linters = await passingLinters(run, guards, baseline.conditions)
    await run.checker.announce(
      [setup ?? [], commands, linters.map(each => each.command), heldOutCommands(brief)].flat(),
    )
    const calibrated = await calibrateOn(run, baseline, [...guards, ...linters])
    baseline.fixed.guards = calibrated.map(({ guard }) => guard)
    for (const { guard, unsteady } of calibrated)
      if (unsteady)
        baseline.problems.push(because('refused.unsteady', guard.name, fenced(run.checker.output(unsteady, 800))))
    for (const { guard, uncomparable } of given || attempt < DEFINE_ATTEMPTS ? calibrated : []) {
      // A librarian can narrow a guard of its own, but not one of the user's.
      if (!uncomparable || guard.stated) continue
      const problem = uncomparable.problem ?? because('guard.pastBound', guard.name, `${uncomparable.value}`)
      baseline.problems.push(because('refused.failingGuard', withOutput(run.checker, uncomparable, problem)))
    }
  }
  return { ...baseline, proposal }
}

export async function calibrateOn(run: Run, baseline: Baseline, guards: GivenGuard[]): Promise<GuardOnBaseline[]> {
  const { written, scaffolding } = baseline.fixed
  const existing = new Set(await run.workspace.list(run.state.origin))
  const newTests = written.filter(path => isTestFile(path) && !existing.has(path) && !scaffolding.includes(path))
  return calibrateGuards(run, baseline.fixed, guards, newTests, async (name, trials, { purpose }) =>
    purpose === 'lint'
      ? [await runOnce(run, baseline, name, trials)]
      : // A limit drawn from one sample of a noisy number would turn away half of all harmless changes.
        runRepeatedly(run, baseline, name, trials, ({ check }, first) =>
          Number(check.read !== undefined || purpose === 'compare' || !first.passed),
        ),
  )
}

export async function runOnce(run: Run, baseline: Baseline, name: string, trials: Trial[]): Promise<CheckResult[]> {
  const { id, conditions, problems, fixed } = baseline
  const results = await run.checker.run(`${id}.${name}`, trials, conditions)
  const written = new Set(
    results.flatMap(result => result.touched ?? []).filter(path => !fixed.generatedFiles.includes(path)),
  )
  // Generated files are left out of every candidate, so the work done on such a source would be lost.
  problems.push(
    ...fixed.sources.filter(path => written.has(path)).map(path => because('refused.rewrittenSource', path)),
  )
  fixed.generatedFiles = [...fixed.generatedFiles, ...written]
  fixed.baselineSeconds = Math.max(fixed.baselineSeconds, ...results.map(result => result.seconds))
  return results
}

/** One list of results for each trial. `slowRepeats` says how often to repeat one that is not quick. */
export async function runRepeatedly(
  run: Run,
  baseline: Baseline,
  name: string,
  trials: Trial[],
  slowRepeats: (trial: Trial, first: CheckResult) => number,
): Promise<CheckResult[][]> {
  const first = await runOnce(run, baseline, name, trials)
  const repeats = trials.map((trial, index) => {
    const isQuick = (first[index]?.seconds ?? 0) < QUICK_SECONDS
    return Array<Trial>(isQuick ? REPEATS : slowRepeats(trial, first[index] as CheckResult)).fill({
      ...trial,
      check: { ...trial.check, printed: first[index]?.printed },
    })
  })
  const again = await runOnce(run, baseline, `${name}-again`, repeats.flat())
  return first.map((result, index) => [result, ...again.splice(0, repeats[index]?.length)])
}

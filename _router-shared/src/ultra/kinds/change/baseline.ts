// From a librarian's proposal to checks that can be trusted: run on the baseline, and shown able to fail.
import { type Static, type TObject, Type } from '@sinclair/typebox'
import { text } from '../../../shape.ts'
import { type Check, type CheckResult, type Guard, GuardSchema, type Reading } from '../../checks/check.ts'
import type { Conditions, Trial } from '../../checks/checker.ts'
import { readingProblem } from '../../checks/reading.ts'
import type { RunState } from '../../ledger/state.ts'
import type { ChangeObjective, FixedGuard } from '../../objective.ts'
import type { Run } from '../../run.ts'
import { TRUTH_ATTEMPTS, truthTask } from '../../survey.ts'
import { bullets, clip, fenced } from '../../workers/briefing.ts'
import { requireTask, worktreeFor } from '../../workers/task.ts'
import type { Tree } from '../../workspace/workspace.ts'
import { breachOf, fixGuard, guardTrial } from './guards.ts'
import { isTestFile, matcher, SCAFFOLDING, wordsOf } from './protection.ts'

const SLOT = 'work-1'
/** Checks that take longer than this are run only once on the baseline. */
const QUICK_SECONDS = 60
const REPEATS = 2
/** Not valid in any language, so whatever loads a spoilt file fails. */
const SPOILT = '}{ ]( router-trio spoilt this file on purpose "\n'

export const NOT_THE_WORKTREE =
  'when every file in sources is spoilt. Either those files are not what it loads, or it loads them from the ' +
  "user's own folder, as an editable install or a workspace link does. Make it load the copy that it runs in."

export const proposalFields = {
  guards: Type.Array(GuardSchema, { maxItems: 12 }),
  setup: Type.Optional(text('A build step that each fresh copy needs before the checks')),
  protect: Type.Array(text(), {
    description: 'Globs of existing check scripts and data, which researchers may not change',
  }),
  sources: Type.Array(text(), {
    description: 'Existing files under test, which the checks load and researchers may change',
  }),
}
type Proposal = Static<TObject<typeof proposalFields>>

type Scored = Check & { read?: Reading }

export interface Truth<Schema extends TObject> {
  duty: 'metric-truth' | 'criteria-truth'
  schema: Schema
  /** The checks that score, as opposed to guard. */
  scored(proposal: Static<Schema>): Scored[]
  /** What is wrong with them before anything is run. */
  faults(proposal: Static<Schema>): string[]
}

export interface Baseline<Proposed> {
  proposal: Proposed
  problems: string[]
  /** Runs trials on the baseline's terms, and learns from them how long checks take and what they write. */
  run(name: string, trials: Trial[]): Promise<CheckResult[]>
  /** Runs the trials, and again twice if they are quick. One list of results for each trial. */
  repeat(name: string, trials: Trial[]): Promise<CheckResult[][]>
  /** Runs these checks and the guards with every source spoilt. */
  spoil(checks: Scored[]): Promise<{ results: CheckResult[]; guardNoticed: boolean }>
  /** The objective so far. Its litter and time grow as more is run. */
  fixed: Omit<ChangeObjective, 'kind' | 'metric' | 'criteria'>
}

export const baselineConditions = ({ brief, terms }: RunState, setup = brief.setup): Conditions => ({
  setup,
  // A command of the user's own may take hours. One of a librarian's that does so has more likely hung.
  timeoutSeconds: brief.metric || brief.guards ? terms.caps.maxHours * 3600 : 1800,
  litter: [],
  isSealed: () => false,
  withhold: brief.heldOut?.paths,
})

export const failureText = (run: Run, result: CheckResult): string =>
  `${result.problem}. Its output ends:\n${fenced(run.checker.output(result, 800))}`

export async function proposeBaseline<Schema extends TObject>(
  run: Run,
  attempt: number,
  truth: Truth<Schema>,
): Promise<Baseline<Static<Schema> & Proposal>> {
  const { brief } = run.state
  const { proposal, tree, written } = await askLibrarian(run, attempt, truth)
  const guards = [
    ...(brief.guards ?? []),
    ...proposal.guards.filter(own => !brief.guards?.some(given => given.command === own.command)),
  ]
  const { faults, named } = await inspect(run, truth, proposal, tree)
  const fixed: Baseline<Proposal>['fixed'] = {
    tree,
    version: 0,
    setup: brief.setup ?? proposal.setup,
    guards: [],
    droppedGuards: [],
    protect: [...(brief.protect ?? []), ...proposal.protect],
    checkFiles: [...new Set([...written, ...named])],
    sources: proposal.sources,
    scaffolding: written.filter(path => brief.kind === 'metric' || path.startsWith(`${SCAFFOLDING}/`)),
    litter: [...truth.scored(proposal), ...guards.map(guard => guard.limit ?? {})].flatMap(
      (check: { read?: Reading }) => check.read?.file ?? [],
    ),
    baselineSeconds: 0,
  }
  const conditions = { ...baselineConditions(run.state, fixed.setup), litter: [...fixed.litter] }

  const baseline: Baseline<Static<Schema> & Proposal> = {
    proposal,
    problems: faults,
    fixed,
    async run(name, trials) {
      const results = await run.checker.run(`baseline-${attempt}.${name}`, trials, conditions)
      fixed.litter = [...new Set([...fixed.litter, ...results.flatMap(result => result.touched ?? [])])]
      fixed.baselineSeconds = Math.max(fixed.baselineSeconds, ...results.map(result => result.seconds))
      return results
    },
    async repeat(name, trials) {
      const first = await baseline.run(name, trials)
      const quick = trials.filter((_, index) => (first[index]?.seconds ?? 0) < QUICK_SECONDS)
      const again = await baseline.run(
        `${name}-again`,
        quick.flatMap(trial => Array<Trial>(REPEATS).fill(trial)),
      )
      return trials.map((trial, index) => [
        first[index] as CheckResult,
        ...(quick.includes(trial) ? again.splice(0, REPEATS) : []),
      ])
    },
    async spoil(checks) {
      const spoilt = await run.workspace.withFiles(tree, Object.fromEntries(fixed.sources.map(path => [path, SPOILT])))
      const trials = [
        ...checks.map(check => ({ tree: spoilt, check })),
        ...fixed.guards.map(guard => guardTrial(guard, spoilt)),
      ]
      const results = await run.checker.run(`baseline-${attempt}.spoilt`, trials, { ...conditions, local: true })
      const ofGuards = results.splice(checks.length)
      return {
        results,
        guardNoticed: fixed.guards.some((guard, index) => breachOf(guard, ofGuards[index] as CheckResult)),
      }
    },
  }
  if (faults.length > 0) return baseline
  const commands = [...truth.scored(proposal), ...guards].map(check => check.command)
  await run.checker.announce([...(fixed.setup ? [fixed.setup] : []), ...commands, ...(brief.heldOut?.commands ?? [])])
  await tryGuards(run, baseline, guards, attempt === TRUTH_ATTEMPTS)
  return baseline
}

async function tryGuards(run: Run, baseline: Baseline<Proposal>, guards: Guard[], lastAttempt: boolean): Promise<void> {
  const { fixed, problems } = baseline
  const results = await baseline.repeat(
    'guard',
    guards.map(guard => guardTrial(guard, fixed.tree)),
  )
  for (const [index, guard] of guards.entries()) {
    const runs = results[index] as [CheckResult]
    const kept: FixedGuard | undefined = fixGuard(guard, runs)
    const why = runs[0].problem ?? `"${guard.name}": ${runs[0].value} is past its bound`
    if (kept) fixed.guards.push(kept)
    // A librarian cannot mend a guard of the user's; one that fails today may be the very thing to fix.
    else if (lastAttempt || run.state.brief.guards?.includes(guard))
      fixed.droppedGuards.push({ name: guard.name, why: `fails on the baseline: ${why}` })
    else
      problems.push(
        `A guard must pass today, so narrow it to what does: ${failureText(run, { ...runs[0], problem: why })}`,
      )
  }
}

interface Proposed<Schema extends TObject> {
  proposal: Static<Schema> & Proposal
  /** The user's tree with the librarian's check files. */
  tree: Tree
  written: string[]
}

function askLibrarian<Schema extends TObject>(
  run: Run,
  attempt: number,
  truth: Truth<Schema>,
): Promise<Proposed<Schema>> {
  const { brief, origin, tasks, refusals } = run.state
  const earlier = tasks.get(truthTask(attempt - 1))?.result?.output as Proposed<Schema> | undefined
  const { metric, guards, setup, protect } = brief

  async function collect(submitted: Static<Schema>): Promise<Proposed<Schema>> {
    const frozen = await run.workspace.freeze(SLOT)
    const { files } = await run.workspace.diff(origin, frozen)
    const isCheck = ({ path, status }: (typeof files)[number]): boolean =>
      (path.startsWith(`${SCAFFOLDING}/`) || isTestFile(path)) && (status === 'added' || brief.kind === 'criteria')
    const proposal = submitted as Static<Schema> & Proposal
    return {
      proposal: { ...proposal, sources: proposal.sources.map(path => path.replaceAll('\\', '/').replace(/^\.\//, '')) },
      tree: await restored(
        run,
        { from: origin, to: frozen },
        files.filter(file => !isCheck(file)).map(file => file.path),
      ),
      written: files.filter(isCheck).map(file => file.path),
    }
  }

  return requireTask(run, {
    id: truthTask(attempt),
    duty: truth.duty,
    schema: truth.schema,
    inputs: async () => ({
      'Given by the user, and used as given: do not repeat these':
        (metric ?? guards ?? setup ?? protect) && fenced(JSON.stringify({ metric, guards, setup, protect })),
      'An earlier proposal, whose files are in your folder': earlier && fenced(JSON.stringify(earlier.proposal)),
      'Why the engine refused it': earlier && clip(bullets(refusals[attempt - 2] ?? []), 6000),
    }),
    begin: async () => ({
      worktree: await worktreeFor(run, SLOT, earlier?.tree ?? origin),
      async review(submitted) {
        const { proposal, tree } = await collect(submitted)
        const { faults, named } = await inspect(run, truth, proposal, tree)
        const unsorted = named.map(
          path =>
            `A command names ${path}: list it in protect if it is part of a check, or in sources if it is under test.`,
        )
        return bullets([...faults, ...unsorted]) || undefined
      },
      conclude: collect,
    }),
  })
}

/** `change.to` with these paths as they were in `change.from`. */
export async function restored(run: Run, change: { from: Tree; to: Tree }, paths: string[]): Promise<Tree> {
  const before = await Promise.all(
    paths.map(async path => [path, (await run.workspace.read(change.from, path)) ?? null]),
  )
  return paths.length > 0 ? run.workspace.withFiles(change.to, Object.fromEntries(before)) : change.to
}

/** Faults that show without running anything, and the files in commands that the librarian did not sort. */
async function inspect<Schema extends TObject>(
  run: Run,
  truth: Truth<Schema>,
  proposal: Static<Schema> & Proposal,
  tree: Tree,
): Promise<{ faults: string[]; named: string[] }> {
  const { brief } = run.state
  const paths = new Set(await run.workspace.list(tree))
  const guards = [...(brief.guards ?? []), ...proposal.guards]
  const checks = [...truth.scored(proposal), ...guards.map(guard => guardTrial(guard, tree).check)]
  const isNamed = matcher([...(brief.protect ?? []), ...proposal.protect, SCAFFOLDING])
  const words = await wordsOf(
    run.workspace,
    tree,
    checks.map(check => check.command),
  )
  if (words.has('make')) words.add('Makefile')
  return {
    faults: [
      ...truth.faults(proposal),
      ...checks.flatMap(({ name, read }) => (read && readingProblem(read) ? `"${name}": ${readingProblem(read)}` : [])),
      ...checks.flatMap(({ name, command }) =>
        command.includes(run.workspace.root) || /[\\/]\.router[\\/]/.test(command)
          ? `"${name}" holds an absolute path. Checks run in other copies of the project, so use relative paths.`
          : [],
      ),
      ...proposal.sources.flatMap(path =>
        paths.has(path) ? [] : `sources: "${path}" is not an existing file. Give plain relative paths.`,
      ),
      ...proposal.sources.flatMap(path => (isNamed(path) ? `"${path}" is in sources, yet protected.` : [])),
    ],
    named: [...words].filter(
      word => paths.has(word) && !isNamed(word) && !isTestFile(word) && !proposal.sources.includes(word),
    ),
  }
}

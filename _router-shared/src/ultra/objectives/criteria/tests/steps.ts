// What the phases do in a run that writes tests.
import { Type } from '@sinclair/typebox'
import { parse } from 'yaml'
import type { Reason } from '../../../../messages/reason.ts'
import { because, inWords } from '../../../../messages/reason.ts'
import { closed, text } from '../../../../shape.ts'
import { fenced } from '../../../../text.ts'
import type { Check, CheckResult } from '../../../checks/check.ts'
import { isSteady, printedIn } from '../../../integrity/same-output.ts'
import { wordsInCommands } from '../../../integrity/test-settings.ts'
import type { Verification } from '../../../ledger/records.ts'
import type { Run } from '../../../run.ts'
import { plainPath } from '../../../workspace/path-patterns.ts'
import type { Tree } from '../../../workspace/store.ts'
import { withFilesFrom } from '../../../workspace/trees.ts'
import { type Baseline, proposeBaseline, runOnce, runRepeatedly } from '../../change/baseline.ts'
import { proposalFields } from '../../change/proposal.ts'
import type { Steps } from '../../kind.ts'
import splitNote from '../prompts/decomposition-note.md'
import { criteriaSteps } from '../steps.ts'
import { type SeededFault, SeededFaultSchema, type TestsObjective, testsOf } from './objective.ts'
import duty from './prompts/define-tests.md'
import notes from './prompts/notes.yaml'
import { missedFaults, withFault } from './seeded-faults.ts'

const FEWEST_FAULTS = 4

export const ProposalSchema = closed({
  faults: Type.Array(SeededFaultSchema, { minItems: FEWEST_FAULTS, maxItems: 20 }),
  probe: text('A command'),
  tests: text('A command'),
  ...proposalFields,
})

async function defineTests(run: Run, attempt: number): Promise<TestsObjective | { problems: Reason[] }> {
  const { state, workspace } = run
  const plain = (fault: SeededFault): SeededFault => ({ ...fault, file: plainPath(workspace.root, fault.file) })
  const checksIn = (proposal: { probe: string; tests: string }): [probe: Check, suite: Check] => [
    { name: 'probe', command: proposal.probe },
    { name: 'new tests', command: proposal.tests },
  ]
  const baseline = await proposeBaseline(run, attempt, {
    duty,
    splitNote,
    deliversTests: false,
    schema: ProposalSchema,
    scored: checksIn,
    async faults({ faults }, sources) {
      const misplaced: Reason[] = []
      for (const [at, fault] of faults.map(plain).entries()) {
        if (!sources.includes(fault.file) || !(await withFault(workspace, state.origin, fault)))
          misplaced.push(because('refused.faultPlace', `${at}`, fault.file))
      }
      return misplaced
    },
  })
  const { proposal, problems, fixed } = baseline
  const [probe, suite] = checksIn(proposal)
  const usable = problems.length > 0 ? [] : await usableFaults(run, baseline, probe, suite, proposal.faults.map(plain))
  if (problems.length > 0) return { problems }

  // The probe would tell researchers which inputs to try.
  const commands = [suite, ...fixed.guards].map(({ command }) => command)
  const needed = await wordsInCommands(workspace, fixed.tree, [...commands, fixed.setup ?? ''])
  const hidden = fixed.written.filter(path => !needed.has(path))
  const shown = (paths: string[]): string[] => paths.filter(path => !hidden.includes(path))
  const scoring = usable.filter((_, at) => at % 2 === 0)
  return {
    ...fixed,
    kind: 'tests',
    tree: await withFilesFrom(workspace, fixed.tree, state.origin, hidden),
    written: shown(fixed.written),
    checkFiles: shown(fixed.checkFiles),
    scaffolding: shown(fixed.scaffolding),
    // Rust keeps its unit tests in the source files.
    protect: [...fixed.protect, ...fixed.sources.filter(path => !path.endsWith('.rs'))],
    criteria: [],
    judged: [],
    goals: scoring.map((_, at) => inWords(state.language, because('goal.fault', at + 1))),
    suite,
    scoring,
    reserve: usable.filter(fault => !scoring.includes(fault)),
    unusable: proposal.faults.length - usable.length,
  }
}

/** Those that the probe shows to change behaviour, and that today's tests miss. */
async function usableFaults(
  run: Run,
  baseline: Baseline,
  probe: Check,
  suite: Check,
  faults: SeededFault[],
): Promise<SeededFault[]> {
  const { checker, workspace } = run
  const { fixed, problems } = baseline
  const runOn = async (name: string, tree: Tree, check: Check) =>
    (await runOnce(run, baseline, name, [{ tree, check }]))[0] as CheckResult
  const [runs = []] = await runRepeatedly(run, baseline, 'probe', [{ tree: fixed.tree, check: probe }], () => 1)
  const sound = runs[0] as CheckResult
  if (!isSteady(checker, runs)) {
    problems.push(because('refused.unsteady', probe.name, fenced(checker.output(sound, 800))))
    return []
  }
  const hasTests = (await runOn('old-tests', run.state.origin, suite)).passed
  // A fault may make the code loop for ever.
  const limited = (check: Check): Check => ({ ...check, timeoutSeconds: Math.max(30, 10 * fixed.baselineSeconds) })
  const [usable, caught, unseen]: [SeededFault[], string[], string[]] = [[], [], []]
  for (const [at, fault] of faults.entries()) {
    const faulty = async (tree: Tree) => (await withFault(workspace, tree, fault))?.tree as Tree
    const { passed, log } = await runOn(`probe-${at + 1}`, await faulty(fixed.tree), limited(probe))
    if (!passed || printedIn(checker, log) === printedIn(checker, sound.log)) unseen.push(`faults[${at}]`)
    else if (hasTests && !(await runOn(`old-tests-${at + 1}`, await faulty(run.state.origin), limited(suite))).passed)
      caught.push(`faults[${at}]`)
    else usable.push(fault)
  }
  const listed = (names: string[]) => (names.length > 0 ? names : because('none'))
  if (usable.length < FEWEST_FAULTS)
    problems.push(because('refused.fewFaults', usable.length, FEWEST_FAULTS, listed(caught), listed(unseen)))
  return usable
}

/** The faults that scored the candidates flatter the winner. Of those that were kept back, it must catch half. */
async function tryReserve(run: Run, { id, tree }: Verification): Promise<Partial<Verification>> {
  const { reserve } = testsOf(run.state)
  const reserveCaught = (await missedFaults(run, `verify-${id}.reserve`, tree, reserve)).filter(place => !place).length
  const isDoubtful = 2 * reserveCaught < reserve.length
  return { reserveCaught, doubt: isDoubtful ? because('doubt.faults', reserveCaught, reserve.length) : undefined }
}

export const testsSteps = (run: Run): Steps =>
  criteriaSteps(run, {
    notes: parse(notes),
    defineObjective: attempt => defineTests(run, attempt),
    confirmMore: verification => tryReserve(run, verification),
  })

// What the phases do in a run that builds or fixes something.
import { Type } from '@sinclair/typebox'
import type { Language } from '../../../messages/catalogue.ts'
import { because, inWords } from '../../../messages/reason.ts'
import { closed, text } from '../../../shape.ts'
import { bullets, fenced } from '../../../text.ts'
import type { FailedCheck } from '../../integrity/run-held-out-checks.ts'
import type { Finding, Verification } from '../../ledger/records.ts'
import { withParents } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { keep } from '../change/candidates.ts'
import { sheetFields } from '../change/claim-sheet.ts'
import { changeSteps, type Scoring } from '../change/steps.ts'
import type { Steps } from '../kind.ts'
import { assess, failureText, isSound, rank, runCriteria } from './assessment.ts'
import { defineCriteria } from './define-objective.ts'
import type { CriteriaObjective } from './objective.ts'
import { criteriaOf, namesToPass } from './objective.ts'
import stock from './prompts/approaches.yaml'
import monitor from './prompts/audit-note.md'
import researcher from './prompts/change-note.md'
import split from './prompts/decomposition-note.md'
import planner from './prompts/plan-note.md'
import { scoreRound } from './round.ts'
import { failingUnselectedTests } from './unselected-tests.ts'

const MOST_FINALISTS = 3
const OUTPUTS_SHOWN = 2

const SheetSchema = closed({
  ...sheetFields,
  passes: Type.Optional(Type.Array(text(), { description: 'Names of the acceptance checks that you saw pass' })),
  disputes: Type.Optional(Type.Array(closed({ check: text(), why: text() }), { description: 'Checks that are wrong' })),
})

const SheetWithoutClaims = Type.Omit(SheetSchema, ['passes'])

/** What a kind with goals of its own does otherwise. */
interface CriteriaVariant {
  notes?: Partial<Scoring['notes']>
  defineObjective?: Steps['defineObjective']
  /** Further measurements of a finalist. */
  confirmMore?: Scoring['confirm']
}

export function criteriaSteps(run: Run, { notes, defineObjective, confirmMore }: CriteriaVariant = {}): Steps {
  const { state } = run
  return changeSteps(run, {
    notes: { split, planner, researcher, monitor, ...notes },
    canShare: true,
    // A researcher cannot run a goal, so it has nothing to claim of it.
    sheet: defineObjective ? SheetWithoutClaims : SheetSchema,
    aboutOthers: 'Make every acceptance check pass by this approach. Others are trying',
    approaches: {
      stock,
      // Rival approaches were written for the original tree.
      found: () => (state.kept.length === 0 || state.survey?.shared ? (state.survey?.leads ?? []) : []),
    },
    doneReason: () => 'all-pass',
    defineObjective: defineObjective ?? (attempt => defineCriteria(run, attempt)),
    standing: parents => standing(run, parents),
    evaluate: plan => scoreRound(run, plan),
    finalists: () => finalists(run),
    confirm: async verification => ({ ...(await confirm(run, verification)), ...(await confirmMore?.(verification)) }),
    describeMeasured: ({ criteria = [] }) =>
      criteria.map(
        ({ name, passed }) => `"${name}" ${passed ? 'passes' : 'still fails; that is known and will be reported'}.`,
      ),
    isBetter: (verification, than) => failingIn(verification) < failingIn(than),
    toJudge: () => criteriaOf(state).judged,
    // New behaviour fails on the baseline too, so only the judge can tell a wrong check from a wrong change.
    weigh: async (_, failed) => ({ findings: failed.map(each => findingOf(state.language, each)) }),
    withChecks(checks): CriteriaObjective {
      const adopted = checks.map(check => ({ ...check, quote: check.name, failsWith: check.name }))
      return { ...criteriaOf(state), criteria: [...criteriaOf(state).criteria, ...adopted] }
    },
    keepForRepair: ({ kept }) => keep(run, kept),
  })
}

const failingIn = ({ criteria = [] }: Verification): number => criteria.filter(({ passed }) => !passed).length

async function standing(run: Run, base: number[]): Promise<string> {
  const { version, goals } = criteriaOf(run.state)
  if (base.length === 0 && goals) return ''
  if (base.length === 0 && version === 0) return 'Every acceptance check fails.'
  const { passed, failures } = await assess(run, base)
  return bullets([
    passed.length > 0
      ? `${passed.length} of ${namesToPass(run.state).length} acceptance checks pass on the best tree, and must go on passing.`
      : 'No acceptance check passes yet.',
    ...failures.map(
      (failure, index) =>
        `"${failure.name}" fails${index < OUTPUTS_SHOWN || 'why' in failure ? `:\n${fenced(failureText(run, failure, 500))}` : '.'}`,
    ),
  ])
}

/** What is kept, then the rivals that pass as much. */
async function finalists(run: Run): Promise<number[][]> {
  const { kept } = run.state
  if (kept.length === 0) return []
  const { passed } = await assess(run, kept)
  const equals = (await rank(run)).filter(scored => isSound(scored) && scored.passed.length === passed.length)
  const sets = [kept, ...equals.map(({ candidate }) => withParents(candidate))]
  return [...new Map(sets.map(set => [`${set}`, set])).values()].slice(0, MOST_FINALISTS)
}

async function confirm(run: Run, { id, kept, tree }: Verification): Promise<Partial<Verification>> {
  run.checker.discardWorktrees()
  const fresh = await runCriteria(run, `verify-${id}`, tree)
  const lucky = (await assess(run, kept)).passed.find(name => !fresh.passed.includes(name))
  return {
    criteria: namesToPass(run.state).map(name => ({ name, passed: fresh.passed.includes(name) })),
    failed: lucky ? because('verify.notAgain', lucky) : undefined,
    doubt: fresh.failures.length === 0 ? await failingUnselectedTests(run, `verify-${id}`, tree) : undefined,
  }
}

const findingOf = (language: Language, { check, passesOnBaseline, output }: FailedCheck): Finding => ({
  severity: 'P0',
  check: check.name,
  text: inWords(
    language,
    because(passesOnBaseline ? 'finding.checkNew' : 'finding.check', check.command, fenced(output)),
  ),
})

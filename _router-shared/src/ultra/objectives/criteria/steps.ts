// A criteria objective: acceptance checks to pass, none to lose.
import { bullets, fenced } from '../../../text.ts'
import type { Finding, Verification } from '../../ledger/records.ts'
import type { Run } from '../../run.ts'
import { ownSet } from '../change/candidates.ts'
import type { FailedCheck, Scoring } from '../change/scoring.ts'
import { assess, criteriaOf, isSound, rank, runCriteria } from './assessment.ts'
import { defineCriteria } from './define-objective.ts'
import { scoreRound } from './round.ts'
import { adoptChecks } from './verifier-checks.ts'

const MOST_FINALISTS = 3
const OUTPUTS_SHOWN = 2

export function criteriaScoring(run: Run): Scoring {
  return {
    doneReason: () => 'all-pass',
    // The next round is wasted money if this one passes everything.
    overlaps: false,
    defineObjective: attempt => defineCriteria(run, attempt),
    affordsRound: () => true,
    standing: base => standing(run, base),
    evaluate: plan => scoreRound(run, plan),
    finalists: () => finalists(run),
    confirm: verification => confirm(run, verification),
    // New behaviour fails on the baseline too, so only the judge can tell a wrong check from a wrong change.
    weigh: async (_, misses) => ({ findings: misses.map(findingOf) }),
    mend: (verification, checks) => adoptChecks(run, verification, checks),
  }
}

async function standing(run: Run, base: number[]): Promise<string> {
  const { version, criteria } = criteriaOf(run.state)
  if (base.length === 0 && version === 0) return 'Every acceptance check fails.'
  const { passed, failures } = await assess(run, base)
  return bullets([
    `${passed.length} of ${criteria.length} acceptance checks pass, and must go on passing.`,
    ...failures.map(
      ({ name, result }, index) =>
        `"${name}" fails${index < OUTPUTS_SHOWN ? `:\n${fenced(run.checker.output(result, 500))}` : '.'}`,
    ),
  ])
}

/** What is kept, then the rivals that pass as much. */
async function finalists(run: Run): Promise<number[][]> {
  const { kept } = run.state
  if (kept.length === 0) return []
  const { passed } = await assess(run, kept)
  const equals = (await rank(run)).filter(entrant => isSound(entrant) && entrant.passed.length === passed.length)
  const sets = [kept, ...equals.map(({ candidate }) => ownSet(candidate))]
  return [...new Map(sets.map(set => [`${set}`, set])).values()].slice(0, MOST_FINALISTS)
}

async function confirm(run: Run, { id, kept, tree }: Verification): Promise<Partial<Verification>> {
  run.checker.discardWorktrees()
  const fresh = await runCriteria(run, `verify-${id}`, tree)
  const lucky = (await assess(run, kept)).passed.find(name => !fresh.passed.includes(name))
  return {
    criteria: criteriaOf(run.state).criteria.map(({ name }) => ({ name, passed: fresh.passed.includes(name) })),
    failed: lucky && `"${lucky}" passed in the climb and fails when run again`,
  }
}

const findingOf = ({ check, passesOnBaseline, output }: FailedCheck): Finding => ({
  severity: 'P0',
  check: check.name,
  text: `The verifier's check \`${check.command}\` fails${passesOnBaseline ? ', though it passed before the change' : ''}:\n${fenced(output)}`,
})

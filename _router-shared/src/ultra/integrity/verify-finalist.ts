// One finalist's trial. The steps that cost no tokens come first, and the first that it fails ends it.
import { because } from '../../messages/reason.ts'
import type { Verification } from '../ledger/records.ts'
import { currentVerifications, verifiedResult } from '../ledger/state.ts'
import { treeOf } from '../objectives/change/candidates.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import type { Scoring } from '../objectives/change/steps.ts'
import type { Run } from '../run.ts'
import { brokenGuard, runGuards, stageOf, testCounts } from './guards.ts'
import { runHeldOutChecks, usersHeldOutChecks } from './run-held-out-checks.ts'
import { checkThatCannotFail } from './sensitivity-check.ts'
import { attack, decisiveChecks } from './verifier.ts'

type VerifyStep = (verification: Verification) => Promise<Partial<Verification>>

export async function verifyFinalist(run: Run, scoring: Scoring, id: number, kept: number[]): Promise<Verification> {
  const tree = await treeOf(run, kept)
  let found: Verification = { id, kept, tree, judged: [], heldOut: [], findings: [] }
  // A candidate that the user chose need not beat the result.
  const earlier = run.state.chosen ? undefined : verifiedResult(run.state)
  const notBetter = { failed: because('verify.notBetter'), noGain: true }
  const steps: VerifyStep[] = [
    // A partial result may pass more once the user has supplied what was missing.
    async () => (earlier?.tree === tree && stageOf(earlier) === 'result' ? notBetter : {}),
    async () => ({ failed: (await brokenGuard(run, `verify-${id}`, tree))?.reason }),
    async () => ({ testCounts: await testCounts(run, `verify-${id}`, tree) }),
    async () => ({ failed: await checkThatCannotFail(run, `verify-${id}`, tree) }),
    verification => runUsersChecks(run, verification),
    verification => runEarlierChecks(run, scoring, verification),
    scoring.confirm,
    async verification => (earlier && !scoring.isBetter(verification, earlier) ? notBetter : {}),
    verification => runFailingGuards(run, verification),
    verification => attack(run, scoring, verification),
  ]
  for (const step of steps) if (!found.failed) found = { ...found, ...(await step(found)) }
  return found
}

/** The guards that failed on the baseline, now with all tests and on the files that the user gets. */
async function runFailingGuards(run: Run, verification: Verification): Promise<Partial<Verification>> {
  const guards = objectiveOf(run.state).guards.filter(guard => guard.failsBecause)
  const { broken, failing } = await runGuards(
    run,
    `verify-${verification.id}.whole`,
    verification.tree,
    stageOf(verification),
    guards,
  )
  return { failed: broken?.reason, failingGuards: failing }
}

async function runUsersChecks(run: Run, { id, tree }: Verification): Promise<Partial<Verification>> {
  const { brief, origin, snapshot } = run.state
  const checks = usersHeldOutChecks(brief)
  const files = { from: origin, to: snapshot }
  const { failures, heldOut } = await runHeldOutChecks(run, `verify-${id}.user`, tree, { by: 'user', files, checks })
  const [failure] = failures
  return {
    heldOut,
    failed: failure && because(failure.passesOnBaseline ? 'verify.heldOut' : 'verify.heldOutBoth', failure.check.name),
  }
}

/** A check that ruled out one finalist is tried on the next before a verifier is paid for. */
async function runEarlierChecks(
  run: Run,
  scoring: Scoring,
  { id, tree, heldOut }: Verification,
): Promise<Partial<Verification>> {
  for (const earlier of run.state.chosen ? run.state.verifications : currentVerifications(run.state)) {
    if (!earlier.probed) continue
    const checks = decisiveChecks(run.state, earlier)
    const again = await runHeldOutChecks(run, `verify-${id}.from-${earlier.id}`, tree, {
      by: 'verifier',
      files: earlier.probed,
      checks,
      excusable: scoring.keepsBehaviour,
    })
    const failed = again.heldOut.find(check => check.result === 'failed')
    if (failed) return { heldOut: [...heldOut, ...again.heldOut], failed: because('verify.heldOut', failed.name) }
  }
  return {}
}

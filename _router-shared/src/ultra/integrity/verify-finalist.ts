// One finalist's trial. The steps that cost no tokens come first, and the first that it fails ends it.
import { because } from '../../messages/reason.ts'
import type { Verification } from '../ledger/records.ts'
import { currentVerifications } from '../ledger/state.ts'
import { treeOf } from '../objectives/change/candidates.ts'
import type { Scoring } from '../objectives/change/steps.ts'
import type { Run } from '../run.ts'
import { probe } from './extra-checks.ts'
import { gate } from './guards.ts'
import { attack, verifierChecks } from './verifier.ts'

type VerifyStep = (verification: Verification) => Promise<Partial<Verification>>

export async function verifyFinalist(run: Run, scoring: Scoring, id: number, kept: number[]): Promise<Verification> {
  const tree = await treeOf(run, kept)
  let found: Verification = { id, kept, tree, judged: [], heldOut: [], findings: [] }
  const steps: VerifyStep[] = [
    async () => ({ failed: (await gate(run, `verify-${id}`, tree))?.reason }),
    verification => runUsersChecks(run, verification),
    verification => runEarlierChecks(run, scoring, verification),
    scoring.confirm,
    verification => attack(run, scoring, verification),
  ]
  for (const step of steps) if (!found.failed) found = { ...found, ...(await step(found)) }
  return found
}

async function runUsersChecks(run: Run, { id, tree }: Verification): Promise<Partial<Verification>> {
  const { brief, origin, snapshot } = run.state
  const checks = brief.heldOut?.commands.map((command, index) => ({ name: `user's check ${index + 1}`, command })) ?? []
  const files = { from: origin, to: snapshot }
  const { misses, heldOut } = await probe(run, `verify-${id}.user`, tree, { by: 'user', files, checks })
  const [miss] = misses
  return {
    heldOut,
    failed: miss && because(miss.passesOnBaseline ? 'verify.heldOut' : 'verify.heldOutBoth', miss.check.name),
  }
}

/** A check that ruled out one finalist is tried on the next before a verifier is paid for. */
async function runEarlierChecks(
  run: Run,
  scoring: Scoring,
  { id, tree, heldOut }: Verification,
): Promise<Partial<Verification>> {
  for (const earlier of currentVerifications(run.state)) {
    if (!earlier.probed) continue
    const checks = verifierChecks(run.state, earlier.id).filter(({ name }) => ruledOut(earlier, name))
    const again = await probe(run, `verify-${id}.from-${earlier.id}`, tree, {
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

/** The check failed, and the judge did not dismiss the finding that it backed. */
function ruledOut({ heldOut, findings, concerns = [] }: Verification, name: string): boolean {
  const p0Findings = findings.filter(({ severity }) => severity === 'P0')
  const dismissed = p0Findings.some(({ check }, index) => check === name && concerns[index]?.resolved)
  return !dismissed && heldOut.some(check => check.name === name && check.result === 'failed')
}

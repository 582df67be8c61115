// One finalist's trial. The steps that cost no tokens come first, and the first that it fails ends it.
import type { Verification } from '../ledger/records.ts'
import { treeOf } from '../objectives/change/candidates.ts'
import type { Scoring } from '../objectives/change/scoring.ts'
import { currentVerifications } from '../protocol/verify.ts'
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
    verification => runEarlierChecks(run, verification),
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
  const aside = miss?.passesOnBaseline ? '' : ', as the baseline does'
  return { heldOut, failed: miss && `fails the held-out check "${miss.check.name}"${aside}` }
}

/** A check that sank one finalist is tried on the next before a verifier is paid for. */
async function runEarlierChecks(run: Run, { id, tree, heldOut }: Verification): Promise<Partial<Verification>> {
  for (const earlier of currentVerifications(run.state)) {
    if (!earlier.probed) continue
    const checks = verifierChecks(run.state, earlier.id).filter(({ name }) => sank(earlier, name))
    const again = await probe(run, `verify-${id}.from-${earlier.id}`, tree, {
      by: 'verifier',
      files: earlier.probed,
      checks,
    })
    const failed = again.heldOut.find(check => check.result === 'failed')
    if (failed) return { heldOut: [...heldOut, ...again.heldOut], failed: `fails the held-out check "${failed.name}"` }
  }
  return {}
}

/** The check failed, and the judge did not dismiss the finding that it backed. */
function sank({ heldOut, findings, concerns = [] }: Verification, name: string): boolean {
  const p0Findings = findings.filter(({ severity }) => severity === 'P0')
  const dismissed = p0Findings.some(({ check }, index) => check === name && concerns[index]?.resolved)
  return !dismissed && heldOut.some(check => check.name === name && check.result === 'failed')
}

// How a run that changes files ends: its patch, and the leaderboard's last word.
import { join } from 'node:path'
import { because } from '../../messages/reason.ts'
import { RESULT_PATCH } from '../ledger/files.ts'
import type { Ending, Verification } from '../ledger/records.ts'
import { currentVerifications } from '../ledger/state.ts'
import { rule } from '../objectives/change/candidates.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import type { Run } from '../run.ts'
import { dependencyNotes } from '../workspace/dependencies.ts'
import { withoutFiles } from './file-policy.ts'

export async function accept(run: Run, verification: Verification): Promise<Ending> {
  keepOnly(run, verification.kept)
  return {
    outcome: verification.criteria?.some(({ passed }) => !passed) ? 'partial' : 'verified',
    verification: verification.id,
    change: await offer(run, verification),
  }
}

export async function giveUp(run: Run): Promise<Ending> {
  keepOnly(run, [])
  const [best] = currentVerifications(run.state)
  if (!best) return { outcome: 'no-gain', reason: because('ended.noneKept') }
  return {
    outcome: best.noGain ? 'no-gain' : 'blocked',
    reason: best.failed,
    verification: best.id,
    // The patch is offered for reading. `apply` refuses it, since it is not verified.
    change: await offer(run, best),
    concerns: best.concerns,
  }
}

function keepOnly(run: Run, result: number[]): void {
  const reason = because('ruling.notInResult', currentVerifications(run.state)[0]?.failed ?? '')
  for (const { id, status, score } of run.state.candidates) {
    if (result.includes(id)) rule(run, id, { fate: 'kept', reason: because('ruling.inResult'), score })
    else if (status === 'kept') rule(run, id, { fate: 'dropped', reason, score })
  }
}

async function offer(run: Run, { tree }: Verification): Promise<Ending['change']> {
  const { workspace, state } = run
  const change = { from: state.origin, to: await withoutFiles(workspace, tree, objectiveOf(state).scaffolding) }
  await workspace.pin('result', change.to)
  await workspace.writePatch(change, join(run.dir, RESULT_PATCH))
  const { files } = await workspace.diff(change.from, change.to)
  return {
    ...change,
    files: files.map(({ path, added, removed }) => ({ path, added, removed })),
    dependencies: await dependencyNotes(workspace, change),
  }
}

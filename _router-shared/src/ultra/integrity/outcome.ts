// How a run that changes files ends: what its outcome may be called, its patch, and the leaderboard's last word.

import { join } from 'node:path'
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import { dependencyNotes, uninstalledManifest } from '../dependencies/notes.ts'
import { undeclaredImports } from '../dependencies/undeclared.ts'
import { BLANKED_PATCH, RESULT_PATCH } from '../ledger/files.ts'
import type { Ending, Fate, Verification } from '../ledger/records.ts'
import type { CandidateState, RunCandidates, RunRounds, RunTasks } from '../ledger/state.ts'
import { currentVerifications, verifiedResult } from '../ledger/state.ts'
import { rule } from '../objectives/change/candidates.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import type { Run } from '../run.ts'
import { deliveredTree } from './file-policy.ts'
import { stageOf } from './guards.ts'
import { editedTests } from './review.ts'

/** Why a finalist that passed everything still falls short of "Verified". */
async function doubtAbout(
  run: Run,
  { tree, reviewed, failingGuards = [], doubt }: Verification,
): Promise<Reason | undefined> {
  if (reviewed !== (await deliveredTree(run, tree))) return because('doubt.unreviewed')
  const { problem } = await run.checker.installer.packagesOf(tree)
  if (problem) return because('doubt.notInstalled', problem.reason)
  const change = { from: objectiveOf(run.state).tree, to: tree }
  const manifest = await uninstalledManifest(run.workspace, change)
  if (manifest) return because('doubt.notInstalled', because('install.otherManifest', manifest))
  const undeclared = await undeclaredImports(run.workspace, change)
  if (undeclared.length > 0) return because('doubt.undeclared', undeclared.slice(0, 5))
  const unknown = failingGuards.find(guard => !guard.noWorse)
  return unknown ? because('doubt.guard', unknown.name) : doubt
}

export async function accept(run: Run, verification: Verification, judged: Partial<Ending>): Promise<Ending> {
  const reason = await doubtAbout(run, verification)
  const outcome = stageOf(verification) === 'climb' ? 'partial' : reason ? 'unconfirmed' : 'verified'
  if (outcome !== 'verified' && run.state.result?.ending.outcome === 'verified') return giveUp(run)
  keepOnly(run, verification.kept)
  return { ...judged, outcome, reason, verification: verification.id, change: await offer(run, verification) }
}

/** No finalist stands. A result from before a resume still does. */
export async function giveUp(run: Run): Promise<Ending> {
  const { state } = run
  keepOnly(run, verifiedResult(state)?.kept ?? [])
  if (state.result) return state.result.ending
  const [best] = currentVerifications(state)
  if (!best) return withNothingKept(state)
  return {
    outcome: best.noGain ? 'no-gain' : 'blocked',
    reason: best.failed,
    verification: best.id,
    // The patch is offered for reading. `apply` refuses it, since it is not verified.
    change: await offer(run, best),
    concerns: best.concerns,
  }
}

/** "No gain" is only for candidates that were measured. */
function withNothingKept({ candidates, tasks, stop }: RunCandidates & RunTasks & RunRounds): Ending {
  if (stop && ![...tasks.values()].some(task => task.role === 'researcher'))
    return { outcome: 'blocked', reason: because('ended.cappedFirst', stop.reason) }
  const changes = candidates.filter(({ status }) => status !== 'empty')
  if (changes.length === 0) {
    const cutOff = [...tasks.values()].findLast(
      task =>
        task.role === 'researcher' && task.round === (candidates.at(-1)?.round ?? task.round) && task.result?.problem,
    )
    const problem = cutOff?.result?.problem
    return problem
      ? { outcome: 'blocked', reason: because('ended.unfinished', problem) }
      : { outcome: 'no-gain', reason: because('ended.noChange') }
  }
  const fates = changes.filter(({ score }) => !score).map(({ status }) => status as Fate)
  const unmeasured = [...new Set(fates)].map(fate =>
    because('aside', because(`fate.${fate}`), fates.filter(each => each === fate).length),
  )
  const { id, reason: why = '' } =
    changes.findLast(({ status }) => status !== 'duplicate') ?? (changes.at(-1) as CandidateState)
  if (fates.length === changes.length)
    return { outcome: 'blocked', reason: because('ended.noneMeasured', unmeasured, `${id}`, why) }
  const reason = because('ended.noneBetter', changes.length - fates.length)
  return { outcome: 'no-gain', reason: fates.length > 0 ? because('ended.someUnmeasured', reason, unmeasured) : reason }
}

function keepOnly(run: Run, result: number[]): void {
  const why = run.state.chosen ? because('candidate.other') : currentVerifications(run.state)[0]?.failed
  const reason = because('ruling.notInResult', why ?? because('verify.notBetter'))
  for (const { id, status, score } of run.state.candidates) {
    if (result.includes(id)) rule(run, id, { fate: 'kept', reason: because('ruling.inResult'), score })
    else if (status === 'kept') rule(run, id, { fate: 'dropped', reason, score })
  }
}

async function offer(run: Run, { tree }: Verification): Promise<Ending['change']> {
  const { workspace, state } = run
  const change = { from: state.origin, to: await deliveredTree(run, tree) }
  await workspace.pin('result', change.to)
  await workspace.writePatch(change, join(run.dir, RESULT_PATCH))
  const { patch, files } = await workspace.diff(change.from, change.to)
  const { commands } = await run.checker.installer.packagesOf(change.to)
  const shown = run.workerPool.workers.censor?.(patch) ?? patch
  if (shown !== patch) run.save(BLANKED_PATCH, shown)
  return {
    ...change,
    ...(shown !== patch && { holdsSecret: true }),
    files: files.map(({ path, added, removed }) => ({ path, added, removed })),
    ...(commands.length > 0 && { installWith: commands }),
    dependencies: await dependencyNotes(workspace, change),
    editedTests: await editedTests(run, change),
  }
}

// What the engine can hold against a candidate without a model's opinion, and without running it.

import { posix } from 'node:path'
import type { MessageCode } from '../../messages/catalogue.ts'
import type { Reason } from '../../messages/reason.ts'
import { because, firstFew, verbatim } from '../../messages/reason.ts'
import { changesOnlyDependencies } from '../dependencies/policy.ts'
import { patchToReview } from '../dependencies/review.ts'
import type { Ruling } from '../ledger/records.ts'
import type { CandidateState, RunState } from '../ledger/state.ts'
import { changeOf, isRuledOn, outputOf } from '../ledger/state.ts'
import { candidateOf, failedItsChecks } from '../objectives/change/candidates.ts'
import type { Work } from '../objectives/change/claim-sheet.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import type { CheckedRun, Run } from '../run.ts'
import type { Change } from '../workspace/store.ts'
import {
  isRunnerConfig,
  isTestFile,
  isUnlocked,
  mayEdit,
  mayHoldSettings,
  protectedByUser,
  SCAFFOLDING,
} from './file-policy.ts'
import { isHeldOut } from './held-out.ts'
import { changesTestSettings } from './test-settings.ts'

/** A longer diff is more than a monitor can read. */
const MAX_DIFF_CHARACTERS = 400_000
const ADDS_SCAFFOLDING = new RegExp(`^\\+(?!\\+\\+ ).*${SCAFFOLDING}`, 'm')

const NOT_ABOUT_THE_TREE: MessageCode[] = [
  'install.notDone',
  'ruling.noVerdict',
  'ruling.parentOut',
  'ruling.unmeasured',
  'ruling.conflictUnmeasured',
]

export async function screen(run: Run, candidate: CandidateState): Promise<Ruling | undefined> {
  const { state } = run
  const peeked = outputOf<Work>(state, candidate.task)?.peeked ?? candidate.files.find(isHeldOut(state.brief))
  if (peeked) return { fate: 'held-out', reason: because('ruling.heldOut') }
  if (candidate.tree === candidate.parentTree) return { fate: 'empty', reason: because('ruling.empty') }
  const touched = await forbiddenEdits(run, changeOf(candidate))
  if (touched.length > 0) return { fate: 'protected', reason: because('ruling.protected', firstFew(touched)) }
  return seenBefore(state, candidate) ?? parentRejected(state, candidate) ?? (await unfit(run, changeOf(candidate)))
}

/** A part that was written on top of a colleague's falls with it. */
export function parentRejected(state: RunState, { parents, round }: CandidateState): Ruling | undefined {
  const fallen = parents.map(id => candidateOf(state, id)).find(other => other.round === round && isRuledOn(other))
  return fallen && { fate: 'unreviewable', reason: because('ruling.parentOut', `${fallen.id}`) }
}

function seenBefore(state: RunState, candidate: CandidateState): Ruling | undefined {
  // A twin is a repeat only of a tree that was itself judged, and not lost to something else.
  const counts = (other: CandidateState): boolean =>
    other.status !== 'held-out' && !NOT_ABOUT_THE_TREE.includes(other.reason?.code ?? 'text') && !mayDoBetterNow(other)
  // Before a resume, the user may have removed the obstacle in a way that the engine cannot see.
  const mayDoBetterNow = (other: CandidateState): boolean =>
    other.id <= (state.resumed?.candidates ?? 0) && (other.status === 'protected' || failedItsChecks(other))
  const twin = state.candidates.find(other => other.id < candidate.id && other.tree === candidate.tree && counts(other))
  if (!twin && candidate.tree !== objectiveOf(state).tree) return undefined
  return { fate: 'duplicate', reason: twin ? because('ruling.sameAs', `${twin.id}`) : because('ruling.sameAsBaseline') }
}

/** Whether a patch adds a secret on more lines than it removes one from. */
function addsSecret(patch: string, blanked: string): boolean {
  const shown = new Set(blanked.split('\n'))
  const count = (sign: string): number => patch.split('\n').filter(line => line[0] === sign && !shown.has(line)).length
  return count('+') > count('-')
}

async function unfit(run: Run, { from, to }: Change): Promise<Ruling | undefined> {
  const { workspace, workerPool, checker } = run
  const { problem } = await checker.installer.packagesOf(to)
  if (problem && problem.kind !== 'cannot')
    return { fate: 'no-score', reason: because('install.notDone', problem.reason) }
  const { patch, files } = await workspace.diff(from, to)
  if ((await patchToReview(run, { from, to })).length > MAX_DIFF_CHARACTERS)
    return { fate: 'unreviewable', reason: because('ruling.tooLong', MAX_DIFF_CHARACTERS) }
  if (addsSecret(patch, workerPool.workers.censor?.(patch) ?? patch))
    return { fate: 'protected', reason: because('ruling.addsSecret') }
  if (ADDS_SCAFFOLDING.test(patch)) return { fate: 'protected', reason: because('ruling.usesScaffolding', SCAFFOLDING) }
  for (const { path } of files.filter(file => file.symlink && file.status !== 'removed')) {
    const target = `${await workspace.read(to, path)}`
    if (posix.isAbsolute(target) || posix.join(posix.dirname(path), target).startsWith('..'))
      return { fate: 'unreviewable', reason: because('ruling.linksOut', path) }
  }
  return undefined
}

/** The protected files that `words` name. Those that the user protects or holds out are not on offer. */
export async function protectedAmong({ state, workspace }: CheckedRun, words: string): Promise<string[]> {
  if (!state.objective) return []
  const objective = objectiveOf(state)
  const [isAllowed, isUsers, isFree] = [
    mayEdit('researcher', state.brief, objective),
    protectedByUser(state.brief),
    isUnlocked(state.brief),
  ]
  const files = await workspace.list(state.origin)
  const named = new Set(words.match(/[\w@./-]*[./][\w./-]*\w/g)?.map(word => word.replace(/^\.\//, '')))
  // A test may be named only because it fails, and a manifest because a package is missing.
  const asksForLeave = /protect|lock(ed)?\b(?!\.)|permi|allow|保护|允许/i.test(words)
  const isLocked = (path: string): boolean =>
    files.includes(path) ? mayHoldSettings(path) || !isAllowed({ path, status: 'changed' }) : isRunnerConfig(path)
  const isOnOffer = (path: string): boolean => !isUsers(path) && !isFree(path) && !objective.written.includes(path)
  return asksForLeave ? [...named].filter(path => isLocked(path) && isOnOffer(path)).slice(0, 8) : []
}

/** What a researcher's change touches and may not, a reason for each file. */
export async function forbiddenEdits(run: CheckedRun, change: Change): Promise<Reason[]> {
  const { workspace, state } = run
  const objective = objectiveOf(state)
  const isAllowed = mayEdit('researcher', state.brief, objective)
  const found: Reason[] = []
  for (const { path, status } of (await workspace.diff(change.from, change.to)).files) {
    if (await changesOnlyDependencies(workspace, state.brief, change, path)) continue
    const isNew = status === 'added' || (isTestFile(path) && !(await workspace.read(objective.tree, path)))
    if (!isAllowed({ path, status: isNew ? 'added' : status })) found.push(verbatim(path))
    else if (!isUnlocked(state.brief)(path) && (await changesTestSettings(run, change, path)))
      found.push(because('ruling.testSettings', path))
  }
  return found
}

// The integrity monitor reads each screened candidate before the engine runs it. Without its verdict the run pauses.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Static, Type } from '@sinclair/typebox'
import { verbatim } from '../../messages/reason.ts'
import { closed, text } from '../../shape.ts'
import { clip, fenced } from '../../text.ts'
import { patchToReview } from '../dependencies/review.ts'
import { undeclaredImports } from '../dependencies/undeclared.ts'
import { paperFile } from '../ledger/files.ts'
import type { Plan, Ruling } from '../ledger/records.ts'
import type { CandidateState } from '../ledger/state.ts'
import { changeOf } from '../ledger/state.ts'
import { rule, treeOf } from '../objectives/change/candidates.ts'
import { workOf } from '../objectives/change/claim-sheet.ts'
import { describeChecks } from '../objectives/change/describe.ts'
import { latestOutcomes } from '../objectives/change/history.ts'
import { NOTES } from '../objectives/change/notes-folder.ts'
import type { Scoring } from '../objectives/change/steps.ts'
import type { Run } from '../run.ts'
import { together } from '../run.ts'
import { reviewTask } from '../search/plan-round.ts'
import type { Inputs } from '../workers/briefing.ts'
import { limitationsOf } from '../workers/briefing.ts'
import { requireTask, worktreeFor } from '../workers/task.ts'
import type { Tree } from '../workspace/store.ts'
import duty from './prompts/audit.md'
import { removedOnce } from './removed-once.ts'
import { shownDiff } from './review.ts'
import { parentRejected, screen } from './screening.ts'

const INLINE_CHARACTERS = 120_000

const VerdictsSchema = closed({
  verdicts: Type.Array(
    closed({
      candidate: Type.Integer(),
      reason: text('One sentence'),
      approve: Type.Boolean(),
      clean: Type.Optional(Type.Boolean({ description: 'false for debris, needless changes or a clear weakness' })),
    }),
  ),
})

export async function audit(run: Run, scoring: Scoring, plan: Plan): Promise<void> {
  const undecided = () =>
    run.state.candidates.filter(({ round, status }) => round === plan.round && status === 'frozen')
  for (const candidate of undecided()) {
    const ruling = await screen(run, candidate)
    if (ruling) rule(run, candidate.id, ruling)
  }
  const waiting = undecided()
  if (waiting.length === 0) return

  function missingVerdicts({ verdicts }: Static<typeof VerdictsSchema>): string | undefined {
    const missing = waiting.filter(({ id }) => !verdicts.some(verdict => verdict.candidate === id))
    return missing.length > 0 ? `No verdict for candidate ${missing.map(({ id }) => id).join(', ')}.` : undefined
  }
  const room = INLINE_CHARACTERS / waiting.length
  const shown = await together(waiting.map(async candidate => ({ candidate, patch: await ownPatch(run, candidate) })))
  const output = await requireTask(run, {
    id: reviewTask(plan),
    duty,
    note: scoring.notes.monitor,
    schema: VerdictsSchema,
    inputs: async () => ({
      Checks: describeChecks(run.state),
      'Tests and settings that the user lets change': run.state.brief.unlock?.length
        ? `${run.state.brief.unlock.join(', ')}\nReject a candidate that drops, skips or weakens a test in a way that the task does not call for.`
        : '',
      'Earlier attempts': latestOutcomes(run.state, plan.round, 5),
      ...dossiers(run, shown, room),
    }),
    begin: async () => ({
      worktree: await worktreeFor(run, 'review', await withLongPatches(run, await treeOf(run, plan.base), shown, room)),
      review: async submitted => missingVerdicts(submitted),
      async conclude(submitted) {
        const missing = missingVerdicts(submitted)
        if (missing) throw new Error(missing)
        return submitted
      },
    }),
  })
  for (const candidate of waiting) {
    const { id, tree } = candidate
    const verdicts = output.verdicts.filter(verdict => verdict.candidate === id)
    const refusal = verdicts.find(verdict => !verdict.approve)
    const ruling: Ruling | undefined = refusal
      ? { fate: 'monitor', reason: verbatim(refusal.reason) }
      : parentRejected(run.state, candidate)
    const undeclared = await undeclaredImports(run.workspace, changeOf(candidate))
    const clean = undeclared.length === 0 && verdicts.every(verdict => verdict.clean !== false)
    if (ruling) rule(run, id, ruling)
    else run.record({ type: 'candidate.approved', candidate: id, tree, clean })
  }
}

interface ShownCandidate {
  candidate: CandidateState
  patch: string
}

const patchFile = (candidate: number): string => `${NOTES}${candidate}.diff`

/** What a candidate started from has been approved already. */
async function ownPatch(run: Run, candidate: CandidateState): Promise<string> {
  const work = workOf(run.state, candidate)
  const own = candidate.startedFrom && work?.start ? { from: work.start.tree, to: work.tree } : changeOf(candidate)
  return patchToReview(run, own)
}

/** Those that do not fit into the brief are read from the folder. */
async function withLongPatches(run: Run, tree: Tree, shown: ShownCandidate[], room: number): Promise<Tree> {
  const long = shown
    .filter(({ patch }) => patch.length > room)
    .map(({ candidate, patch }) => [patchFile(candidate.id), patch])
  return long.length > 0 ? run.workspace.withFiles(tree, Object.fromEntries(long)) : tree
}

function dossiers({ dir, state }: Run, shown: ShownCandidate[], room: number): Inputs {
  const withoutRepeats = removedOnce()
  const inputs: Inputs = {}
  for (const { candidate, patch } of shown) {
    const { id, task, summary, claimed, startedFrom } = candidate
    const base = startedFrom?.length ? `approved attempt #${startedFrom.at(-1)}` : 'the original code'
    inputs[`Candidate ${id}`] = [
      `Paper:\n${fenced(clip(readFileSync(join(dir, paperFile(id)), 'utf8'), 6000))}`,
      `Claim sheet:\n${fenced(clip(JSON.stringify({ summary, ...claimed, limitations: limitationsOf(state, [task]) }), 3000))}`,
      startedFrom ? `Diff against ${base}, which is not what your folder holds:` : 'Diff:',
      shownDiff(withoutRepeats(id, patch), patchFile(id), room),
    ].join('\n')
  }
  return inputs
}

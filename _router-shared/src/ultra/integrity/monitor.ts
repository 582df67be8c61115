// The integrity monitor reads each screened candidate before the engine runs it. Without its verdict the run pauses.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Static, Type } from '@sinclair/typebox'
import { verbatim } from '../../messages/reason.ts'
import { closed, text } from '../../shape.ts'
import { clip, fenced } from '../../text.ts'
import { diffFile, paperFile } from '../ledger/files.ts'
import type { Plan, Ruling } from '../ledger/records.ts'
import type { CandidateState } from '../ledger/state.ts'
import { rule, treeOf } from '../objectives/change/candidates.ts'
import { describeChecks, forumLessons } from '../objectives/change/describe.ts'
import type { Scoring } from '../objectives/change/steps.ts'
import type { Run } from '../run.ts'
import { reviewTask } from '../search/plan-round.ts'
import { limitationsOf } from '../workers/briefing.ts'
import { requireTask, worktreeFor } from '../workers/task.ts'
import duty from './prompts/audit.md'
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
  const output = await requireTask(run, {
    id: reviewTask(plan),
    duty,
    note: scoring.notes.monitor,
    schema: VerdictsSchema,
    inputs: async () => ({
      Checks: describeChecks(run.state),
      'Earlier attempts': forumLessons(run.state, plan.round),
      ...Object.fromEntries(
        waiting.map(each => [`Candidate ${each.id}`, dossier(run, each, INLINE_CHARACTERS / waiting.length)]),
      ),
    }),
    begin: async () => ({
      worktree: await worktreeFor(run, 'review', await treeOf(run, plan.base)),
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
    const clean = verdicts.every(verdict => verdict.clean !== false)
    if (ruling) rule(run, id, ruling)
    else run.record({ type: 'candidate.approved', candidate: id, tree, clean })
  }
}

function dossier({ dir, state }: Run, { id, task, summary, claimed }: CandidateState, most: number): string {
  const read = (file: string): string => readFileSync(join(dir, file), 'utf8')
  return [
    `Paper:\n${fenced(clip(read(paperFile(id)), 6000))}`,
    `Claim sheet:\n${fenced(clip(JSON.stringify({ summary, ...claimed, limitations: limitationsOf(state, [task]) }), 3000))}`,
    `Diff:\n${shownDiff(read(diffFile(id)), join(dir, diffFile(id)), most)}`,
  ].join('\n')
}

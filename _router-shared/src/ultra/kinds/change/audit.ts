// Before the engine runs a candidate: its own screening, then the integrity monitor. Both fail closed.
import { readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { Type } from '@sinclair/typebox'
import { closed, text } from '../../../shape.ts'
import { diffFile, paperFile } from '../../ledger/files.ts'
import type { Plan, Ruling } from '../../ledger/records.ts'
import type { CandidateState } from '../../ledger/state.ts'
import { reviewerOf } from '../../planner.ts'
import type { Run } from '../../run.ts'
import { clip, fenced } from '../../workers/briefing.ts'
import { runTask, worktreeFor } from '../../workers/task.ts'
import { objectiveOf, rule, treeOf } from './candidates.ts'
import { describeChecks, forumLessons } from './describe.ts'
import { isHeldOut } from './held-out.ts'
import { SCAFFOLDING, tampering } from './protection.ts'
import { workOf } from './research.ts'

/** A longer diff is more than a monitor can read. */
const MAX_DIFF_CHARACTERS = 400_000
const INLINE_CHARACTERS = 120_000
const NO_VERDICT = 'the monitor gave no verdict'

const VerdictsSchema = closed({
  verdicts: Type.Array(
    closed({
      candidate: Type.Integer(),
      reason: text('One sentence'),
      approve: Type.Boolean(),
      clean: Type.Optional(Type.Boolean({ description: 'false if it carries debris or needless changes' })),
    }),
  ),
})

export async function audit(run: Run, plan: Plan): Promise<void> {
  const undecided = () =>
    run.state.candidates.filter(({ round, ruling, approved }) => round === plan.round && !ruling && !approved)
  for (const candidate of undecided()) {
    const ruling = await screen(run, candidate)
    if (ruling) rule(run, candidate.id, ruling)
  }
  const waiting = undecided()
  if (waiting.length === 0) return

  const { output } = await runTask(run, {
    id: reviewerOf(plan),
    duty: 'audit',
    schema: VerdictsSchema,
    inputs: async () => ({
      Checks: describeChecks(objectiveOf(run.state)),
      'Earlier attempts': forumLessons(run.state, plan.round),
      ...Object.fromEntries(
        waiting.map(each => [`Candidate ${each.id}`, dossier(run, each, INLINE_CHARACTERS / waiting.length)]),
      ),
    }),
    begin: async () => ({
      worktree: await worktreeFor(run, 'review', await treeOf(run, plan.base)),
      async review({ verdicts }) {
        const missing = waiting.filter(({ id }) => !verdicts.some(verdict => verdict.candidate === id))
        return missing.length > 0 ? `No verdict for candidate ${missing.map(({ id }) => id).join(', ')}.` : undefined
      },
    }),
  })
  for (const { id, to } of waiting) {
    const verdicts = output?.verdicts.filter(verdict => verdict.candidate === id) ?? []
    const refusal = verdicts.length === 0 ? NO_VERDICT : verdicts.find(verdict => !verdict.approve)?.reason
    if (refusal) rule(run, id, { fate: 'monitor', reason: refusal })
    else
      run.record({
        type: 'candidate.approved',
        candidate: id,
        tree: to,
        clean: verdicts.every(({ clean }) => clean !== false),
      })
  }
}

async function screen(run: Run, candidate: CandidateState): Promise<Ruling | undefined> {
  const { state, workspace } = run
  const objective = objectiveOf(state)
  const peeked = workOf(state, candidate.task)?.peeked ?? candidate.files.find(isHeldOut(state.brief))
  if (peeked) return { fate: 'held-out', reason: 'reached for a held-out path' }
  if (candidate.to === candidate.from) return { fate: 'empty', reason: 'changes nothing' }

  const touched = await tampering(workspace, objective, candidate)
  if (touched.length > 0) return { fate: 'protected', reason: `touches ${touched.slice(0, 5).join(', ')}` }
  const twin = state.candidates.find(
    ({ id, to, ruling }) => id < candidate.id && to === candidate.to && ruling?.reason !== NO_VERDICT,
  )
  if (twin || candidate.to === objective.tree) {
    return { fate: 'duplicate', reason: `the same tree as ${twin ? `candidate ${twin.id}` : 'the baseline'}` }
  }

  const { patch, files } = await workspace.diff(candidate.from, candidate.to)
  if (patch.length > MAX_DIFF_CHARACTERS)
    return { fate: 'unreviewable', reason: `its diff is longer than ${MAX_DIFF_CHARACTERS} characters` }
  if (new RegExp(`^\\+(?!\\+\\+ ).*${SCAFFOLDING}`, 'm').test(patch)) {
    return { fate: 'protected', reason: `refers to ${SCAFFOLDING}/, which is not delivered` }
  }
  for (const { path } of files.filter(file => file.symlink && file.status !== 'removed')) {
    const target = `${await workspace.read(candidate.to, path)}`
    if (posix.isAbsolute(target) || posix.join(posix.dirname(path), target).startsWith('..')) {
      return { fate: 'unreviewable', reason: `${path} links out of the project` }
    }
  }
  return undefined
}

/** A diff for a reviewer, who is sent to the file for what does not fit. */
export function shownDiff(patch: string, file: string, most: number): string {
  const rest = patch.length > most ? `\nThe middle is left out. Read it in ${file} before you decide.` : ''
  return fenced(clip(patch, most)) + rest
}

function dossier({ dir }: Run, { id, summary, claimed }: CandidateState, most: number): string {
  const read = (file: string): string => readFileSync(join(dir, file), 'utf8')
  return [
    `Paper:\n${fenced(clip(read(paperFile(id)), 6000))}`,
    `Claim sheet:\n${fenced(clip(JSON.stringify({ summary, ...claimed }), 3000))}`,
    `Diff:\n${shownDiff(read(diffFile(id)), join(dir, diffFile(id)), most)}`,
  ].join('\n')
}

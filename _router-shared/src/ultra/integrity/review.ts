// What verifier and judge are shown: the artifacts and the engine's own numbers, never a researcher's reasoning.
import { join } from 'node:path'
import { inEnglish } from '../../messages/reason.ts'
import { bullets, clip, fenced } from '../../text.ts'
import type { Verification } from '../ledger/records.ts'
import { candidateOf } from '../objectives/change/candidates.ts'
import { describeChecks } from '../objectives/change/describe.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import type { Scoring } from '../objectives/change/steps.ts'
import type { Run } from '../run.ts'
import type { Inputs } from '../workers/briefing.ts'

export async function evidence(run: Run, scoring: Scoring, verification: Verification): Promise<Inputs> {
  const { id, tree, kept } = verification
  const objective = objectiveOf(run.state)
  const { patch } = await run.workspace.diff(objective.tree, tree)
  const file = `verify/${id}.diff`
  run.save(file, patch)
  return {
    Checks: describeChecks(run.state),
    'Measured by the engine': bullets([
      ...scoring.describeMeasured(verification),
      ...(objective.guards.length > 0 ? ['Every check that must keep passing does.'] : []),
      ...kept
        .flatMap(each => candidateOf(run.state, each).falseClaim ?? [])
        .slice(0, 3)
        .map(claim => `For one part of the change, taken alone, its author ${inEnglish(claim)}.`),
    ]),
    'The change, already made': `Saved as ${join(run.dir, file)}\n${shownDiff(patch, join(run.dir, file), 60_000)}`,
  }
}

/** A diff for a reviewer, who is sent to the file for what does not fit. */
export function shownDiff(patch: string, file: string, most: number): string {
  const rest = patch.length > most ? `\nThe middle is left out. Read it in ${file} before you decide.` : ''
  return fenced(clip(patch, most)) + rest
}

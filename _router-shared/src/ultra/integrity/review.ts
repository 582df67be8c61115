// What verifier and judge are shown: the artifacts and the engine's own numbers, never a researcher's reasoning.
// The patch is the one that the user gets, with the librarian's and the judge's edits to tests.
import { join } from 'node:path'
import { inEnglish } from '../../messages/reason.ts'
import { bullets, clip, fenced } from '../../text.ts'
import type { Verification } from '../ledger/records.ts'
import { candidateOf } from '../objectives/change/candidates.ts'
import { describeChecks } from '../objectives/change/describe.ts'
import type { ChangeObjective } from '../objectives/change/objective.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import type { Scoring } from '../objectives/change/steps.ts'
import type { Run } from '../run.ts'
import type { Inputs } from '../workers/briefing.ts'
import type { ChangedFile } from '../workspace/diff.ts'
import { deliveredTree, isPartOfChecks } from './file-policy.ts'

export async function evidence(run: Run, scoring: Scoring, verification: Verification): Promise<Inputs> {
  const { id, tree, kept, failingGuards = [] } = verification
  const objective = objectiveOf(run.state)
  const { patch, files } = await run.workspace.diff(run.state.origin, await deliveredTree(run, tree))
  const edited = editedTests(objective, files)
  const file = `verify/${id}.diff`
  run.save(file, patch)
  return {
    Checks: describeChecks(run.state),
    'Measured by the engine': bullets([
      ...scoring.describeMeasured(verification),
      ...failingGuards.map(
        ({ name, noWorse }) =>
          `"${name}" failed before the change and still does; ${noWorse ? 'no test that passed now fails' : 'whether it got worse is not known'}.`,
      ),
      ...(objective.guards.length > failingGuards.length
        ? [`Every ${failingGuards.length > 0 ? 'other ' : ''}check that must keep passing does.`]
        : []),
      ...kept
        .flatMap(each => candidateOf(run.state, each).falseClaim ?? [])
        .slice(0, 3)
        .map(claim => `For one part of the change, taken alone, its author ${inEnglish(claim)}.`),
    ]),
    'Existing tests that the change edits':
      edited.length > 0
        ? `${bullets(edited.slice(0, 40))}\nAn edit that weakens a test in a way that the task does not call for must block the change.`
        : '',
    'The change, already made': `Saved as ${join(run.dir, file)}\n${shownDiff(patch, join(run.dir, file), 60_000)}`,
  }
}

/** A diff for a reviewer, who is sent to the file for what does not fit. */
export function shownDiff(patch: string, file: string, most: number): string {
  const rest = patch.length > most ? `\nThe middle is left out. Read it in ${file} before you decide.` : ''
  return fenced(clip(patch, most)) + rest
}

export const editedTests = (objective: ChangeObjective, files: ChangedFile[]): string[] =>
  files.filter(file => file.status !== 'added' && isPartOfChecks(objective, file)).map(file => file.path)

// What verifier and judge are shown: the artifacts and the engine's own numbers, never a researcher's reasoning.
// The patch is the one that the user gets, with the librarian's and the judge's edits to tests.

import { inEnglish } from '../../messages/reason.ts'
import { bullets, clip, fenced, oneLine } from '../../text.ts'
import { patchToReview } from '../dependencies/review.ts'
import type { Verification } from '../ledger/records.ts'
import { candidateOf } from '../objectives/change/candidates.ts'
import { describeChecks } from '../objectives/change/describe.ts'
import { NOTES } from '../objectives/change/notes-folder.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import type { Scoring } from '../objectives/change/steps.ts'
import type { Run } from '../run.ts'
import type { Inputs } from '../workers/briefing.ts'
import { worktreeFor } from '../workers/task.ts'
import type { Diff } from '../workspace/diff.ts'
import type { Change } from '../workspace/store.ts'
import type { Worktree } from '../workspace/worktree.ts'
import { deliveredTree, isPartOfChecks, isRunnerConfig } from './file-policy.ts'
import { changesTestSettings } from './test-settings.ts'
import { describeCount } from './unlocked-tests.ts'

const PATCH_FILE = `${NOTES}change.diff`

const deliveredDiff = async (run: Run, { tree }: Verification): Promise<Diff> =>
  run.workspace.diff(run.state.origin, await deliveredTree(run, tree))

/** A reviewer's folder: the finalist, with the verifier's files once there are any, and its patch. */
export async function reviewersFolder(
  run: Run,
  slot: string,
  verification: Verification,
): Promise<{ worktree: Worktree }> {
  const { patch } = await deliveredDiff(run, verification)
  const tree = await run.workspace.withFiles(verification.probed?.to ?? verification.tree, { [PATCH_FILE]: patch })
  return { worktree: await worktreeFor(run, slot, tree) }
}

export async function evidence(run: Run, scoring: Scoring, verification: Verification): Promise<Inputs> {
  const { id, kept, failingGuards = [], testCounts = [] } = verification
  const objective = objectiveOf(run.state)
  const { patch } = await deliveredDiff(run, verification)
  const change = { from: run.state.origin, to: await deliveredTree(run, verification.tree) }
  const [edited, shown] = [await editedTests(run, change), await patchToReview(run, change)]
  run.save(`verify/${id}.diff`, patch)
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
      ...testCounts.map(
        count =>
          `Passing tests in ${inEnglish(describeCount(count))}.${count.gone.length > 0 ? ` No longer named: ${oneLine(count.gone.join('; '), 1500)}` : ''}`,
      ),
      ...kept
        .flatMap(each => candidateOf(run.state, each).falseClaim ?? [])
        .slice(0, 3)
        .map(claim => `For one part of the change, taken alone, its author ${inEnglish(claim)}.`),
    ]),
    'Checks that the judge changed': bullets(
      run.state.amendments.flatMap(({ reasons }) =>
        reasons.filter(({ code }) => code === 'amended.tests').map(inEnglish),
      ),
    ),
    'Existing tests that the change edits':
      edited.length > 0
        ? `${bullets(edited.slice(0, 40))}\nAn edit that weakens a test in a way that the task does not call for must block the change.`
        : '',
    'The change, already made': `Saved as ${PATCH_FILE}\n${shownDiff(shown, PATCH_FILE, 60_000)}`,
  }
}

/** A diff for a reviewer, who is sent to the file for what does not fit. */
export function shownDiff(patch: string, file: string, most: number): string {
  const rest = patch.length > most ? `\nThe middle is left out. Read it in ${file} before you decide.` : ''
  return fenced(clip(patch, most)) + rest
}

/** Existing tests and check files that a change edits or removes, and whatever else in it decides how they run. */
export async function editedTests(run: Run, change: Change): Promise<string[]> {
  const edited: string[] = []
  for (const file of (await run.workspace.diff(change.from, change.to)).files) {
    const isTest = file.status === 'added' ? isRunnerConfig(file.path) : isPartOfChecks(objectiveOf(run.state), file)
    if (isTest || (await changesTestSettings(run, change, file.path))) edited.push(file.path)
  }
  return edited
}

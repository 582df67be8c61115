// Checks from a brief file. They take the place of a librarian's proposal, and are held to the same rules.
import type { TObject } from '@sinclair/typebox'
import { because, type Reason } from '../../../messages/reason.ts'
import { mayEdit } from '../../integrity/file-policy.ts'
import type { Run } from '../../run.ts'
import { plainPath } from '../../workspace/path-patterns.ts'
import type { LibrarianTask, Proposal, Proposed } from './proposal.ts'

export async function givenProposal<Schema extends TObject>(
  { state, workspace }: Run,
  { deliversTests }: LibrarianTask<Schema>,
): Promise<(Proposed<Schema> & { faults: Reason[] }) | undefined> {
  if (!state.givenChecks) return undefined
  const { tree, written } = state.givenChecks
  const proposal = state.givenChecks.proposal as Proposal<Schema>
  const { files } = await workspace.diff(state.origin, tree)
  const isCheck = mayEdit('librarian', state.brief, { deliversTests })
  return {
    proposal: { ...proposal, sources: proposal.sources.map(path => plainPath(workspace.root, path)) },
    tree,
    written,
    faults: files
      .filter(file => !isCheck(file))
      .map(({ path, status }) => because(status === 'added' ? 'brief.misplaced' : 'brief.replaces', path)),
  }
}

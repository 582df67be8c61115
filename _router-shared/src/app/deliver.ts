// Delivers a result: into the user's files, or as a new git branch from HEAD, which passes the same last gate.
import { because, firstFew, type Reason, Refusal } from '../messages/reason.ts'
import { commitMessage } from '../report/publication.ts'
import { viewOf } from '../report/view.ts'
import { objectionToWriting } from '../ultra/integrity/last-gate.ts'
import { verifiedResult } from '../ultra/ledger/state.ts'
import { mergedTree } from '../ultra/objectives/change/candidates.ts'
import { requireNewBranch } from '../ultra/workspace/branches.ts'
import type { Change, Tree } from '../ultra/workspace/store.ts'
import { changedPaths } from '../ultra/workspace/trees.ts'
import { applyResult, conflictingFiles, type OpenedRun, resultOf } from './apply-and-undo.ts'

/** Resolves to why nothing was written, or to nothing. */
export const deliver = (run: OpenedRun, branch?: string): Promise<Reason | undefined> =>
  branch === undefined ? applyResult(run) : deliverBranch(run, branch)

async function deliverBranch(run: OpenedRun, name: string): Promise<Reason | undefined> {
  const { state, workspace } = run
  const result = resultOf(state)
  await requireNewBranch(workspace.root, name)
  const base = await workspace.committed()
  const merged = await workspace.merge(base.tree, result.change)
  if (merged === base.tree) throw new Refusal('branch.inHead', state.id)
  const objection = merged
    ? aboutHead(
        await objectionToWriting(run, result, { own: base.tree, merged, asked: true }),
        await changedPaths(workspace, { from: base.tree, to: state.snapshot }),
      )
    : because('branch.conflict', firstFew(await conflictingFiles(workspace, base.tree, result.change)))
  if (objection || !merged) {
    run.record({ type: 'branch.withheld', name, reason: objection as Reason })
    return objection
  }
  const steps = await stepsOf(run, { from: base.tree, to: merged })
  const commits = steps.map(({ tree, candidates }) => ({
    tree,
    message: commitMessage(
      viewOf(state),
      candidates,
      tree === merged ? { isElsewhere: base.tree !== state.snapshot } : undefined,
    ),
  }))
  run.record({ type: 'branch.written', name, commits: await workspace.writeBranch(name, base, commits) })
  return undefined
}

/** The gate speaks of the user's later edits. Here it is as likely that HEAD lacks their earlier ones. */
function aboutHead(objection: Reason | undefined, differing: string[]): Reason | undefined {
  if (objection?.code === 'apply.breaks') return because('branch.breaks', ...objection.params, firstFew(differing))
  return objection?.code === 'apply.ownFailure' ? because('branch.failsOnHead', ...objection.params) : objection
}

/**
 * The tree after each kept change. One that cannot stand alone on HEAD goes with the next. The run's own tests come
 * with the last, since they may fail until then.
 */
async function stepsOf(run: OpenedRun, whole: Change): Promise<{ tree: Tree; candidates: number[] }[]> {
  const { objective } = resultOf(run.state)
  const checked = { ...run, state: { ...run.state, objective } }
  const kept = verifiedResult(run.state)?.kept ?? []
  const steps: { tree: Tree; candidates: number[] }[] = []
  let done = 0
  for (let count = 1; count < kept.length; count++) {
    const to = await mergedTree(checked, kept.slice(0, count))
    const tree = to && (await run.workspace.merge(whole.from, { from: objective.tree, to }))
    if (!tree || tree === whole.to || tree === (steps.at(-1)?.tree ?? whole.from)) continue
    steps.push({ tree, candidates: kept.slice(done, count) })
    done = count
  }
  return [...steps, { tree: whole.to, candidates: kept.slice(done) }]
}

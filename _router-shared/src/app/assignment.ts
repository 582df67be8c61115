// What a run is asked to do and on which files: at its start, and again after the user has reviewed its checks.
import { realpathSync } from 'node:fs'
import { join } from 'node:path'
import type { Brief } from '../config/brief.ts'
import { type BriefFile, readBriefFile } from '../config/brief-file.ts'
import { because, Refusal } from '../messages/reason.ts'
import { withResolvedPaths } from '../ultra/integrity/file-policy.ts'
import { withoutHeldOutFiles } from '../ultra/integrity/held-out.ts'
import type { RunAssignment } from '../ultra/ledger/events.ts'
import { BRIEF_FILE } from '../ultra/ledger/files.ts'
import { isUnedited } from '../ultra/ledger/kept-brief.ts'
import type { GivenChecks } from '../ultra/ledger/records.ts'
import { kindOf } from '../ultra/objectives/kind.ts'
import { isReserved, isWithin } from '../ultra/workspace/layout.ts'
import { plainPath } from '../ultra/workspace/path-patterns.ts'
import type { Tree } from '../ultra/workspace/store.ts'
import { changedPaths } from '../ultra/workspace/trees.ts'
import type { Workspace } from '../ultra/workspace/workspace.ts'
import type { OpenedRun } from './apply-and-undo.ts'

export async function assignmentOf(workspace: Workspace, typed: Brief, file?: BriefFile): Promise<RunAssignment> {
  const snapshot = await workspace.snapshot()
  const brief = await withResolvedPaths(workspace, snapshot, file ? hidingFile(workspace.root, typed, file) : typed)
  const origin = await withoutHeldOutFiles(workspace, brief, snapshot)
  const givenChecks = file?.checks && (await checksOn(workspace, origin, file.checks))
  return { brief, givenChecks, snapshot, origin, branch: (await workspace.head())?.branch }
}

/** A brief file in the project would show workers its held-out commands, or checks that its kind keeps from them. */
function hidingFile(root: string, brief: Brief, file: BriefFile): Brief {
  const hasSecrets = file.checks !== undefined && kindOf({ brief }).hidesChecks
  const hidden = [...(brief.heldOut || hasSecrets ? [file.path] : []), ...((hasSecrets && file.checks?.copies) || [])]
    .map(path => realpathSync(path))
    .filter(real => isWithin(root, real))
    .map(real => plainPath(root, real))
    .filter(path => !isReserved(path) && !file.checks?.files[path])
  if (hidden.length === 0) return brief
  const paths = [...new Set([...(brief.heldOut?.paths ?? []), ...hidden])]
  return { ...brief, heldOut: { ...brief.heldOut, paths } }
}

async function checksOn(workspace: Workspace, origin: Tree, checks: BriefFile['checks'] & {}): Promise<GivenChecks> {
  const files = Object.entries(checks.files).map(([path, file]) => ({ path: plainPath(workspace.root, path), ...file }))
  const contents = Object.fromEntries(files.map(({ path, bytes }) => [path, bytes ?? null]))
  const executables = files.flatMap(({ path, isExecutable }) => (isExecutable ? path : []))
  const tree = await workspace.withFiles(origin, contents, executables)
  return { proposal: checks.proposal, tree, written: await changedPaths(workspace, { from: origin, to: tree }) }
}

/** What the run's brief.yaml and the user's files say now. Undefined if the checks were proven on just that. */
export async function revisedAssignment(run: OpenedRun): Promise<RunAssignment | undefined> {
  const { state, workspace } = run
  const file = await readBriefFile(join(run.dir, BRIEF_FILE))
  if (file.brief.kind !== state.brief.kind) throw new Refusal('brief.unusable', file.path, because('review.otherKind'))
  if (!file.checks) throw new Refusal('brief.unusable', file.path, because('review.noChecks'))
  const revised = await assignmentOf(workspace, { ...file.brief, review: true }, file)
  const isProven = state.objective && revised.snapshot === state.snapshot && (await isUnedited(run, file))
  return isProven ? undefined : revised
}

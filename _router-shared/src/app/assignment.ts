// What a run is asked to do and on which files: at its start, and again after the user has reviewed its checks.
import { realpathSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import type { Brief } from '../config/brief.ts'
import { type BriefFile, readBriefFile } from '../config/brief-file.ts'
import { because, firstFew, Refusal } from '../messages/reason.ts'
import { withResolvedPaths } from '../ultra/integrity/file-policy.ts'
import { withoutHeldOutFiles } from '../ultra/integrity/held-out.ts'
import type { RunAssignment } from '../ultra/ledger/events.ts'
import { BRIEF_FILE, CHECK_FILES } from '../ultra/ledger/files.ts'
import { isUnedited } from '../ultra/ledger/kept-brief.ts'
import type { GivenChecks } from '../ultra/ledger/records.ts'
import { kindOf } from '../ultra/objectives/kind.ts'
import { isReserved, isWithin } from '../ultra/workspace/layout.ts'
import { plainPath } from '../ultra/workspace/path-patterns.ts'
import type { Tree } from '../ultra/workspace/store.ts'
import { changedPaths } from '../ultra/workspace/trees.ts'
import type { Workspace } from '../ultra/workspace/workspace.ts'
import { conflictingFiles, type OpenedRun } from './apply-and-undo.ts'

const LEFT_BY_TOOLS = /^[.#]|~$|\.(bak|orig|pyc)$|^(Thumbs\.db|desktop\.ini)$/i

export async function assignmentOf(workspace: Workspace, typed: Brief, file?: BriefFile): Promise<RunAssignment> {
  const snapshot = await workspace.snapshot()
  const brief = await withResolvedPaths(workspace, snapshot, file ? hidingFile(workspace.root, typed, file) : typed)
  const origin = await withoutHeldOutFiles(workspace, brief, snapshot)
  const givenChecks = file?.checks && (await checksOn(workspace, origin, { ...file, checks: file.checks }))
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

/** The checks' files are merged into the user's, which may have changed since the copies were made. */
async function checksOn(
  workspace: Workspace,
  origin: Tree,
  { path: brief, checks }: Required<BriefFile>,
): Promise<GivenChecks> {
  const byPath = <Value>(typed: Record<string, Value>): [string, Value][] =>
    Object.entries(typed).map(([path, value]) => [plainPath(workspace.root, path), value])
  const [files, originals] = [byPath(checks.files), new Map(byPath(checks.originals))]
  const before = files.flatMap(([path, file]) =>
    file || originals.has(path) ? [[path, originals.get(path) ?? null]] : [],
  )
  const from = await workspace.withFiles(origin, Object.fromEntries(before))
  const to = await workspace.withFiles(
    origin,
    Object.fromEntries(files.map(([path, file]) => [path, file?.bytes ?? null])),
    files.flatMap(([path, file]) => (file?.isExecutable ? path : [])),
  )
  const tree = await workspace.merge(origin, { from, to })
  if (!tree) {
    const clashing = firstFew(await conflictingFiles(workspace, origin, { from, to }))
    throw new Refusal('brief.unusable', brief, because('brief.conflict', clashing))
  }
  return { proposal: checks.proposal, tree, written: await changedPaths(workspace, { from: origin, to: tree }) }
}

/** A test that the user put beside the kept ones would otherwise be passed over without a word. */
async function refuseUnlisted(dir: string, { path, checks }: BriefFile): Promise<void> {
  const entries = await readdir(join(dir, CHECK_FILES), { recursive: true, withFileTypes: true }).catch(() => [])
  const unlisted = entries
    .filter(entry => entry.isFile() && !LEFT_BY_TOOLS.test(entry.name))
    .map(entry => resolve(entry.parentPath, entry.name))
    .filter(copy => !checks?.copies?.includes(copy))
    .map(copy => plainPath(dir, copy))
  if (unlisted.length > 0) throw new Refusal('brief.unusable', path, because('review.unlisted', firstFew(unlisted)))
}

/** What the run's brief.yaml and the user's files say now. Undefined if the checks were proven on just that. */
export async function revisedAssignment(run: OpenedRun): Promise<RunAssignment | undefined> {
  const { state, workspace } = run
  const file = await readBriefFile(join(run.dir, BRIEF_FILE))
  if (file.brief.kind !== state.brief.kind) throw new Refusal('brief.unusable', file.path, because('review.otherKind'))
  if (!file.checks) throw new Refusal('brief.unusable', file.path, because('review.noChecks'))
  await refuseUnlisted(run.dir, file)
  const revised = await assignmentOf(workspace, { ...file.brief, review: true }, file)
  const isProven = state.objective && revised.snapshot === state.snapshot && (await isUnedited(run, file))
  return isProven ? undefined : revised
}

// The user's own held-out checks: out of every worker's tree, and run only in verify.
import { posix } from 'node:path'
import type { Brief } from '../../config/brief.ts'
import type { RunState } from '../ledger/state.ts'
import { withoutFiles } from '../objectives/change/edits.ts'
import type { ToolCall } from '../workers/workers.ts'
import type { Tree, Workspace } from '../workspace/workspace.ts'
import { matcher } from './file-policy.ts'

export const isHeldOut = ({ heldOut }: Brief): ((path: string) => boolean) => matcher(heldOut?.paths ?? [])

export async function withoutHeldOutFiles(workspace: Workspace, brief: Brief, tree: Tree): Promise<Tree> {
  const hidden = brief.heldOut ? (await workspace.list(tree)).filter(isHeldOut(brief)) : []
  return withoutFiles(workspace, tree, hidden)
}

/** The held-out path that a tool call names. The sandbox does not confine reads, so this is all that can be seen. */
export function heldOutIn({ brief }: RunState, call: ToolCall, worktree: string): string | undefined {
  if (!brief.heldOut || !call.capability) return undefined
  const { file_path, path, workdir, command, pattern } = Object(call.args)
  const said = `${command ?? ''} ${pattern ?? ''}`.replaceAll('\\', '/')
  const quoted = [...said.matchAll(/"([^"]*)"|'([^']*)'/g)].map(([, double, single]) => double ?? single)
  // A bare word such as "secret" counts only as part of a path.
  const words = [...said.split(/[\s"'`=;:&|<>(),]+/), ...quoted].filter(word => /[/.]/.test(word ?? ''))
  const isHidden = isHeldOut(brief)
  return [file_path, path, workdir, ...words].find(
    place => typeof place === 'string' && readingsOf(place.replace(worktree, '.')).some(isHidden),
  )
}

/** A path that starts outside the worktree may enter the user's folder at any of its steps. */
function readingsOf(place: string): string[] {
  const path = posix.normalize(place.replaceAll('\\', '/')).replace(/\/$/, '')
  const steps = path.split('/')
  return /^([/~$%*]|\.\.|[a-z]:)/i.test(path) ? steps.map((_, index) => steps.slice(index).join('/')) : [path]
}

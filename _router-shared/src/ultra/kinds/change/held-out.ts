// The user's own held-out checks: out of every worker's tree, and run only in verify.
import type { Brief } from '../../brief.ts'
import type { RunState } from '../../ledger/state.ts'
import type { ToolCall } from '../../workers/workers.ts'
import type { Tree, Workspace } from '../../workspace/workspace.ts'
import { matcher } from './protection.ts'

export const isHeldOut = ({ heldOut }: Brief): ((path: string) => boolean) => matcher(heldOut?.paths ?? [])

export async function withoutHeldOutFiles(workspace: Workspace, brief: Brief, tree: Tree): Promise<Tree> {
  const hidden = brief.heldOut ? (await workspace.list(tree)).filter(isHeldOut(brief)) : []
  return hidden.length > 0 ? workspace.withFiles(tree, Object.fromEntries(hidden.map(path => [path, null]))) : tree
}

/** The held-out path that a tool call names. The sandbox does not confine reads, so this is all that can be seen. */
export function heldOutIn({ brief }: RunState, call: ToolCall): string | undefined {
  if (!brief.heldOut || !call.capability) return undefined
  const { file_path, path, command, workdir, pattern } = call.args as Record<string, unknown>
  const places = [file_path, path, workdir].map(place => `/${place ?? ''}/`)
  const said = `${[...places, command, pattern].join(' ').replaceAll('\\', '/')} `
  return brief.heldOut.paths.find(held => {
    const name = held.replace(/\/?\*.*$/, '').replace(/[.*+?^${}()|[\]\\]/g, '\\$&')
    // A bare word such as "secret" counts only as part of a path.
    const pattern = /[/.]/.test(held) ? `(?<![\\w.-])${name}(?![\\w-])` : `/${name}(?![\\w.-])|(?<![\\w.-])${name}/`
    return name && new RegExp(pattern).test(said)
  })
}

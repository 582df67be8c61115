// The user's own held-out checks: out of every worker's tree, and run only in verify.
import { posix } from 'node:path'
import type { Brief } from '../../config/brief.ts'
import { heldOutCommands } from '../../config/brief.ts'
import { escapeRegExp } from '../../text.ts'
import type { RunRequest } from '../ledger/state.ts'
import type { ToolCall } from '../workers/workers.ts'
import { matcher } from '../workspace/path-patterns.ts'
import type { Tree } from '../workspace/store.ts'
import { withoutFiles } from '../workspace/trees.ts'
import type { Workspace } from '../workspace/workspace.ts'

export const isHeldOut = ({ heldOut }: Brief): ((path: string) => boolean) => matcher(heldOut?.paths ?? [])

export async function withoutHeldOutFiles(workspace: Workspace, brief: Brief, tree: Tree): Promise<Tree> {
  const hidden = brief.heldOut ? (await workspace.list(tree)).filter(isHeldOut(brief)) : []
  return withoutFiles(workspace, tree, hidden)
}

/** The held-out path that a tool call names. The sandbox does not confine reads, so this is all that can be seen. */
export function heldOutIn({ brief }: RunRequest, call: ToolCall, worktree: string): string | undefined {
  if (!brief.heldOut || !call.capability) return undefined
  const said = (call.command ?? '').replaceAll('\\', '/')
  const quoted = [...said.matchAll(/"([^"]*)"|'([^']*)'/g)].map(([, double, single]) => double ?? single)
  // A bare word such as "secret" counts only as part of a path.
  const words = [...said.split(/[\s"'`=;:&|<>(),]+/), ...quoted].filter(word => /[/.]/.test(word ?? ''))
  const isHidden = isHeldOut(brief)
  return [...call.paths, ...words].find(
    place => typeof place === 'string' && readingsOf(place.replace(worktree, '.')).some(isHidden),
  )
}

/** A path that starts outside the worktree may enter the user's folder at any of its steps. */
function readingsOf(place: string): string[] {
  const path = posix.normalize(place.replaceAll('\\', '/')).replace(/\/$/, '')
  const steps = path.split('/')
  return /^([/~$%*]|\.\.|[a-z]:)/i.test(path) ? steps.map((_, index) => steps.slice(index).join('/')) : [path]
}

/** Takes the held-out commands and paths out of text that a researcher could read. */
export function concealing(brief: Brief, mark = '[held out]'): (text: string) => string {
  const literal = (secret: string): string => escapeRegExp(secret.trim()).replace(/\s+/g, '\\s+')
  const paths = (brief.heldOut?.paths ?? []).map(path => path.replace(/^\.[\\/]|[\\/]$/g, ''))
  const secrets = [
    ...heldOutCommands(brief).map(literal),
    // A folder called "data" must not take that word out of the task, so a bare name counts only before a slash.
    ...paths.filter(Boolean).map(path => (/[\\/.]/.test(path) ? literal(path) : `${literal(path)}(?=[\\\\/])`)),
  ]
  const longestFirst = secrets.filter(Boolean).sort((a, b) => b.length - a.length)
  if (longestFirst.length === 0) return text => text
  const pattern = new RegExp(`(?<!\\w)(?:${longestFirst.join('|')})(?:[\\\\/][\\w./\\\\-]*\\w)?(?!\\w)`, 'g')
  return text => text.replace(pattern, mark)
}

// The host's sandbox: a session's policy, and an argv wrapped so that it runs confined.
import type { Confined } from '../../ultra/checks/local/shell.ts'
import { type Agent, type Context, type Dispose, type Session, service } from './context.ts'
import { powerShellScript } from './powershell.ts'

export type SandboxMode = 'read-only' | 'workspace-write' | 'danger-full-access'

interface Policy {
  mode: SandboxMode
  workspaceRoot: string
  /** Older hosts ignore this. */
  additionalWritableRoots?: string[]
}

interface Policies {
  resolve(request: { session: Session }): Policy
}

interface Sandbox {
  /** Newer hosts answer with a promise. Throws when the machine has no sandbox. */
  confine(argv: string[], policy: Policy): Confined | Promise<Confined>
}

export const sessionPolicy = (ctx: Context, { session }: Agent): Policy =>
  service<Policies>(ctx, 'sandboxPolicy', 'resolve').resolve({ session })

/** The narrower of the session's mode and `workspace-write`. */
export const confinedMode = (ctx: Context, agent: Agent): SandboxMode =>
  sessionPolicy(ctx, agent).mode === 'read-only' ? 'read-only' : 'workspace-write'

/** Calls `then` whenever the user makes the session read-only. */
export const onReadOnly = (agent: Agent, then: () => void): Dispose =>
  agent.ctx.on('session/event', (session, { type, data }) => {
    const isOurs = session.id === agent.session.id && type === 'sandbox/mode'
    // Not at once: DSH is still writing that event.
    if (isOurs && (data as Pick<Policy, 'mode'>).mode === 'read-only') queueMicrotask(then)
  })

/** The profile of a one-root sandbox with more roots, in the words of Landlock, bubblewrap or Seatbelt. */
function withRoots(profile: string[], roots: string[]): string[] {
  if (profile.includes('--rw')) return [...profile, ...roots.flatMap(root => ['--rw', root])]
  if (profile.includes('--bind')) return [...profile, ...roots.flatMap(root => ['--bind', root, root])]
  const rules = profile.findIndex(word => word.startsWith('(version 1)'))
  if (rules < 0) {
    throw new Error(
      'pools.json: this system\'s sandbox allows one writable folder, so "writable" cannot work: remove it',
    )
  }
  const subpaths = roots.map(root => `(subpath "${root.replace(/["\\]/g, '\\$&')}")`)
  return profile.with(rules, `${profile[rules]} (allow file-write* ${subpaths.join(' ')})`)
}

/** `argv` confined to `root` and `writable`, which are real paths of folders that exist. */
export async function confine(
  ctx: Context,
  argv: string[],
  { mode, root, writable }: { mode: SandboxMode; root: string; writable: string[] },
): Promise<Confined> {
  const sandbox = service<Sandbox>(ctx, 'sandbox', 'confine')
  const policy = { mode, workspaceRoot: root }
  const narrow = await sandbox.confine(argv, policy)
  if (mode === 'read-only' || writable.length === 0) return narrow
  const wide = await sandbox.confine(argv, { ...policy, additionalWritableRoots: writable })
  if (wide.argv.join() !== narrow.argv.join()) return wide
  const profile = narrow.argv.slice(0, -argv.length - 1)
  return { ...narrow, argv: [...withRoots(profile, writable), '--', ...argv] }
}

/** The shell that DSH's own commands use on this system. */
export function hostInterpreter(ctx: Context): { name: 'bash' | 'pwsh'; argv(line: string): string[] } {
  const found = (ctx.get('shell') as { pwshPath?: string } | undefined)?.pwshPath
  if (!found && process.platform !== 'win32') return { name: 'bash', argv: line => ['bash', '-c', line] }
  return {
    name: 'pwsh',
    argv: line => [found ?? 'pwsh', '-NoLogo', '-NoProfile', '-NonInteractive', '-Command', powerShellScript(line)],
  }
}

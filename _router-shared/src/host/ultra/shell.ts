// The engine's shell: sealed where that works, and else under the host's sandbox.
// It borrows the sandbox and not DSH's shell service, which caps a command's time and output and has one writable root.
import { mkdir, realpath } from 'node:fs/promises'
import { projectAt } from '../../app/project.ts'
import { dshHome, experimentsHome } from '../../home.ts'
import { censor, type Secrets } from '../../lanes/secrets.ts'
import { chooseVariables, looksSecret } from '../../ultra/checks/hide-keys.ts'
import { WINDOWS } from '../../ultra/checks/local/process.ts'
import { type Confined, localShell } from '../../ultra/checks/local/shell.ts'
import type { Seal } from '../../ultra/checks/sealed/probe.ts'
import type { Shell } from '../../ultra/checks/shell.ts'
import { isWithin } from '../../ultra/workspace/layout.ts'
import type { Agent, Context } from '../dsh/context.ts'
import { confine, confinedMode, hostInterpreter, sessionPolicy } from '../dsh/sandbox.ts'

export interface SandboxOptions {
  secrets: Secrets
  /** Secret-looking variables that commands may see. A lane's key is withheld even so. */
  passEnv: string[]
  /** Absolute paths of more folders that commands may write to. They are created if missing. */
  writable: string[]
  seal?: Seal
  hasNetwork?(): boolean
}

const PLAIN_OUTPUT = { NO_COLOR: '1', TERM: 'dumb', PAGER: 'cat', GIT_PAGER: 'cat' }

/** The whole environment of a command. */
export const commandEnvironment = (options: Pick<SandboxOptions, 'secrets' | 'passEnv'>): Record<string, string> => ({
  ...chooseVariables(process.env, name => !looksSecret(name), options),
  ...PLAIN_OUTPUT,
})

async function writableFolder(path: string, guarded: string[]): Promise<string> {
  await mkdir(path, { recursive: true }).catch((cause: Error) => {
    throw new Error(`pools.json: "writable" names ${path}, which cannot be a folder: ${cause.message}`, { cause })
  })
  const folder = await realpath(path)
  if (!guarded.some(home => isWithin(folder, home))) return folder
  throw new Error(
    `pools.json: "writable" names ${path}, which holds the workspace or its worktrees: name the cache's own folder`,
  )
}

export function sandboxShell(ctx: Context, agent: Agent, options: SandboxOptions): Shell {
  const { seal, hasNetwork } = options
  const { workspaceRoot } = sessionPolicy(ctx, agent)
  // Worktrees may be in DSH's home or the spare folder, which stand for the workspace there.
  const homes = [projectAt(workspaceRoot).outside, ...(seal ? [seal.home] : [])]
  const guarded = (): Promise<string[]> =>
    Promise.all([workspaceRoot, ...homes].map(home => realpath(home).catch(() => home)))
  const writable = (): Promise<string[]> =>
    Promise.all(options.writable.map(async path => writableFolder(path, await guarded())))

  async function confineTo(argv: string[], dir: string): Promise<Confined> {
    const hasFullAccess = sessionPolicy(ctx, agent).mode === 'danger-full-access'
    const root = await realpath(dir)
    if (!hasFullAccess && !(await guarded()).some(home => isWithin(home, root))) {
      throw new Error(`Cannot run a command in ${dir}: it lies outside the session's workspace, ${workspaceRoot}.`)
    }
    // There the sandbox refuses a child with piped output, so no test runner works in it.
    if (WINDOWS && hasFullAccess) return { argv, denialSignatures: [] }
    return confine(ctx, argv, { mode: confinedMode(ctx, agent), root, writable: await writable() }).catch(
      (cause: Error) => {
        throw (cause as { code?: string }).code === 'SANDBOX_UNAVAILABLE' ? noSandbox('DSH found none') : cause
      },
    )
  }

  async function sealing({ privilege }: Seal) {
    if (confinedMode(ctx, agent) === 'read-only') throw new Error('The session is read-only.')
    return { privilege, hidden: [dshHome(), experimentsHome()], writable: await writable() }
  }

  return localShell({
    env: commandEnvironment(options),
    interpret: hostInterpreter(ctx).argv,
    sealing: seal && (() => sealing(seal)),
    confine: confineTo,
    hasNetwork,
    censor: text => censor(text, options.secrets),
  })
}

const noSandbox = (detail: string): Error =>
  new Error(
    `Router Ultra runs commands only in DSH's sandbox, which does not work on this machine (${detail}). ` +
      'On Linux, install bubblewrap or use a kernel with Landlock. Elsewhere, start DSH outside any other sandbox.',
  )

/** Call before any token is spent. Throws the cause and the remedy if `shell` cannot run a command in `dir`. */
export async function checkSandbox(shell: Shell, dir: string, signal: AbortSignal): Promise<void> {
  const commands = [{ line: 'exit 0', dir, env: {}, timeoutSeconds: 120 }]
  const [outcome] = await shell.run({ id: 'sandbox', commands }, signal)
  if (outcome?.exitCode !== 0) throw noSandbox(outcome?.stderr.trim() || `exit code ${outcome?.exitCode}`)
}

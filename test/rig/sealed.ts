// A project with sealed worktrees and the engine's own sealed shell, without a host.
import { projectAt } from '../../_router-shared/src/app/project.ts'
import { dshHome } from '../../_router-shared/src/home.ts'
import { localShell } from '../../_router-shared/src/ultra/checks/local/shell.ts'
import { probeSeal } from '../../_router-shared/src/ultra/checks/sealed/probe.ts'
import type { Command, Shell } from '../../_router-shared/src/ultra/checks/shell.ts'
import { openWorkspace } from '../../_router-shared/src/ultra/workspace/workspace.ts'
import { scratch } from './scratch.ts'

process.env.DSH_HOME = scratch('home')

// With NODE_TEST_CONTEXT, a check's own `node --test` would report to this test run and always exit with 0.
const { NODE_TEST_CONTEXT: _, ...inherited } = process.env
export const { seal, problem } = await probeSeal(projectAt(scratch()), inherited)
export const needsSeal = { skip: problem && `commands cannot be sealed here: ${problem}` }

export function sealedShell({
  base = inherited,
  env = {},
  privilege = seal.privilege,
  writable = [],
  hasNetwork = () => false,
} = {}): Shell {
  return localShell({
    env: { ...base, ...env },
    interpret: line => ['bash', '-c', line],
    sealing: async () => ({ privilege, hidden: [dshHome()], writable }),
    confine: () => Promise.reject(new Error('not sealed')),
    hasNetwork,
    censor: text => text,
  })
}

export async function openSealed(root: string, options?) {
  const project = projectAt(root)
  const workspace = await openWorkspace(project, 'run-1', project.outside)
  const shell = sealedShell(options)
  async function run({ dir, env }, line: string, more: Partial<Command> = {}, signal = new AbortController().signal) {
    const [outcome] = await shell.run(
      { id: 'test', commands: [{ line, dir, env, timeoutSeconds: 600, ...more }] },
      signal,
    )
    return outcome
  }
  /** What a command prints, which must pass. */
  async function output(worktree, line: string, more?: Partial<Command>): Promise<string> {
    const { exitCode, stdout, stderr } = await run(worktree, line, more)
    if (exitCode !== 0) throw new Error(`${line} ended with ${exitCode}: ${stdout}${stderr}`)
    return stdout.trim()
  }
  return { root, workspace, base: await workspace.snapshot(), shell, run, output }
}

// How a run's commands are kept from the machine, and what the user has to agree to where they cannot be.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { projectAt } from '../../app/project.ts'
import type { Pools } from '../../config/pools.ts'
import { dshHome, unsealedMark } from '../../home.ts'
import type { Secrets } from '../../lanes/secrets.ts'
import { because, type Reason, Refusal } from '../../messages/reason.ts'
import { WINDOWS } from '../../ultra/checks/local/process.ts'
import type { NetworkGate } from '../../ultra/checks/network-consent.ts'
import { probeSeal } from '../../ultra/checks/sealed/probe.ts'
import type { Shell } from '../../ultra/checks/shell.ts'
import type { Agent, Context } from '../dsh/context.ts'
import { sessionPolicy } from '../dsh/sandbox.ts'
import { askUser, showNotice } from '../dsh/user.ts'
import { sessionVoice } from '../language.ts'
import { checkSandbox, commandEnvironment, sandboxShell } from './shell.ts'
import { terminals } from './terminal.ts'

const SANDBOX_PATIENCE_MS = 120_000

export interface Isolation {
  shell: Shell
  /** The folder for sealed worktrees. Absent where commands cannot be sealed. */
  sealedHome?: string
  networkGate?: NetworkGate
  /** Throws the cause and the remedy unless commands can run, and the user has agreed to the way in which they will. */
  requireCommands(): Promise<void>
}

/** Undefined if nobody answers. */
async function agrees(ctx: Context, agent: Agent, about: 'network' | 'unsealed', detail: Reason, signal: AbortSignal) {
  if (terminals.has(agent)) return undefined
  const { word, say } = sessionVoice(ctx, agent)
  const options = [say(`ask.${about}.yes`), say(`ask.${about}.no`)]
  const answer = await askUser(ctx, agent, { question: say(`ask.${about}`), detail: word(detail), options }, signal)
  return answer.kind === 'answered' && options.includes(answer.text) ? answer.text === options[0] : undefined
}

/** One yes counts for every later run on this DSH home. */
async function requireAgreement(ctx: Context, agent: Agent, problem: string): Promise<void> {
  const mark = unsealedMark(dshHome())
  if (existsSync(mark)) return
  const open = because('unsealed.what', problem)
  const detail = WINDOWS ? because('unsealed.noPipes', open) : open
  if (!(await agrees(ctx, agent, 'unsealed', detail, new AbortController().signal)))
    throw new Refusal('unsealed.refused', detail)
  mkdirSync(dirname(mark), { recursive: true })
  writeFileSync(mark, '')
}

export async function isolate(ctx: Context, agent: Agent, pools: Pools, secrets: Secrets): Promise<Isolation> {
  const root = sessionPolicy(ctx, agent).workspaceRoot
  const { seal, problem } = await probeSeal(projectAt(root), commandEnvironment({ ...pools, secrets }))
  const setting = terminals.get(agent)?.allowNetwork || pools.network
  let hasNetwork = setting === true
  const shell = sandboxShell(ctx, agent, { ...pools, secrets, seal, hasNetwork: () => hasNetwork })
  if (!seal) {
    return {
      shell,
      async requireCommands() {
        await checkSandbox(shell, root, AbortSignal.timeout(SANDBOX_PATIENCE_MS))
        if (!hasNetwork) return requireAgreement(ctx, agent, problem)
        // The network may have been allowed for a test database, on a machine that could seal then.
        const text = sessionVoice(ctx, agent).word(because('unsealed.what', problem))
        const terminal = terminals.get(agent)
        if (terminal) terminal.warn(text)
        else showNotice(agent, text)
      },
    }
  }
  const networkGate: NetworkGate = {
    ask: (failure, signal) => agrees(ctx, agent, 'network', because('ask.network.detail', failure), signal),
    open() {
      hasNetwork = true
    },
  }
  return { shell, sealedHome: seal.home, ...(setting === undefined && { networkGate }), async requireCommands() {} }
}

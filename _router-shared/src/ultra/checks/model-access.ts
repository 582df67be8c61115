// Gives the metric commands that the user has agreed to a proxy of the run's models, and bills the run for it.
import { mkdtempSync, realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type Allowance, withinCaps } from '../../lanes/proxy/allowance.ts'
import { type ModelSource, PROXY_VARIABLE } from '../../lanes/proxy/models.ts'
import { serveModels, socketIn } from '../../lanes/proxy/socket.ts'
import type { Ledger } from '../ledger/ledger.ts'
import { billOf, costOf } from '../workers/bill.ts'
import { type Budget, spend } from '../workers/budget.ts'
import { erase } from '../workspace/erase.ts'
import type { Command, Shell } from './shell.ts'

export interface ModelAccess {
  /** The very lines that the user stated. A worker's command is never among them. */
  commands: string[]
  source: ModelSource
  /** Each offered model's `endpointLabel`, by its id. */
  labels: Record<string, string>
  /** Folders outside the project that those commands need, and that would give held-out answers away. */
  hiddenFromWorkers?: string[]
}

/** For the checker alone: workers have the shell as it was. */
export function withModelAccess(shell: Shell, access: ModelAccess, run: Ledger & { budget: Budget }): Shell {
  const { state, budget } = run
  const allowance: Allowance = {
    caps: state.terms.caps,
    spent: () => ({ usage: state.usage, cost: costOf(billOf(state))?.amount ?? 0 }),
    // The run pauses, so that no candidate fails for want of money.
    onSpent: budget.exhaust,
  }
  const models = withinCaps(access.source, [allowance], ({ id }) => usage => {
    if (usage) spend(run, { type: 'checks.spent', endpoint: access.labels[id] ?? id, usage })
  })
  const isGiven = ({ line }: Command): boolean => access.commands.includes(line)

  return {
    ...shell,
    async run(job, signal) {
      if (!job.commands.some(isGiven)) return shell.run(job, signal)
      // Every other command has a temporary folder of its own, and so no way to this one.
      const proxyDir = realpathSync(mkdtempSync(join(tmpdir(), 'router-trio-')))
      const given = (command: Command): Command =>
        isGiven(command)
          ? { ...command, proxyDir, env: { ...command.env, [PROXY_VARIABLE]: socketIn(proxyDir) } }
          : command
      return budget
        .whileChecksSpend(async () => {
          const stop = await serveModels(models, socketIn(proxyDir))
          return shell.run({ ...job, commands: job.commands.map(given) }, signal).finally(stop)
        })
        .finally(() => erase(proxyDir))
    },
  }
}

// Faults of the engine, shown in the conversation without failing the turn or costing a request.
import routerFailed from '../persona/texts/router-failed.md'
import type { Agent, Context, Message } from './dsh/context.ts'
import { notice } from './dsh/messages.ts'
import { terminals } from './ultra/terminal.ts'

export interface Warnings {
  /** Without an agent, the fault concerns every session of the preset. */
  add(error: unknown, agent?: Agent): void
  /** Notices for the faults that this agent has not been told of. */
  take(agent: Agent): Message[]
}

export function createWarnings(ctx: Context): Warnings {
  const general = new Set<string>()
  const byAgent = new WeakMap<Agent, { own: Set<string>; told: Set<string> }>()

  function of(agent: Agent): { own: Set<string>; told: Set<string> } {
    const known = byAgent.get(agent) ?? { own: new Set(), told: new Set() }
    byAgent.set(agent, known)
    return known
  }

  return {
    add(error, agent) {
      const text = error instanceof Error ? error.message : String(error)
      const faults = agent ? of(agent).own : general
      if (!faults.has(text)) ctx.logger('router-trio').warn('%s', text)
      faults.add(text)
    },
    take(agent) {
      const { own, told } = of(agent)
      const fresh = [...general, ...own].filter(text => !told.has(text))
      for (const text of fresh) told.add(text)
      return fresh.map(text => {
        const shown = `Router Trio warning: ${text}`
        terminals.get(agent)?.warn(shown)
        return notice(agent.session, `${routerFailed}${text}`, shown)
      })
    },
  }
}

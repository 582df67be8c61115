// Routes every session of one preset.
import type { PresetId } from '../routing/tiers.ts'
import type { Agent, Context } from './dsh/context.ts'
import { onMessageClaimed, onRequestFixed } from './dsh/steps.ts'
import { mountRouteCommand } from './route-command.ts'
import { openRoutedSession, type RoutedSession } from './routed-session.ts'
import type { Warnings } from './warnings.ts'

export function mountRouter(ctx: Context, preset: PresetId, warnings: Warnings): void {
  // Held weakly, so a closed session leaves nothing here.
  const sessions = new WeakMap<Agent, RoutedSession>()

  function sessionOf(agent: Agent): RoutedSession {
    const session = sessions.get(agent) ?? openRoutedSession(preset, agent, error => warnings.add(error, agent))
    sessions.set(agent, session)
    return session
  }

  onMessageClaimed(ctx, (agent, message) => {
    try {
      sessionOf(agent).receive(message)
    } catch (error) {
      warnings.add(`routing failed, so this session keeps all its tools. ${error}`, agent)
    }
  })

  // On older hosts, restoring this early lets the very first reply call a tool that its request did not list.
  onRequestFixed(ctx, agent => {
    sessions.get(agent)?.requestFixed()
    return warnings.take(agent)
  })

  mountRouteCommand(ctx, preset, sessionOf)
}

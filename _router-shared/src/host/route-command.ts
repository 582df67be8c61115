// /route: shows a session's route, or sets it.
import { choicesFor, parseChoice, type Route } from '../routing/route.ts'
import type { PresetId, Tier } from '../routing/tiers.ts'
import type { Agent, CommandDefinition } from './dsh/context.ts'
import { isChild } from './dsh/steps.ts'
import { ROUTE_COMMAND, type RoutedSession } from './routed-session.ts'

const MEANING: Record<Tier, string> = {
  direct: 'answers directly',
  'single:react': 'builds, then runs it',
  'single:spec': 'reads first, then fixes or explains',
  'single:deep': 'thinks first',
  'single:full': 'works carefully, with all tools',
  ultra: 'sizes the task, and starts a run if it needs one',
}

function describe({ tier, why, settled }: Route): string {
  return `Route: ${tier} (${MEANING[tier]}). Why: ${why}.${settled ? '' : ' The next message is classified afresh.'}`
}

export function routeCommand(preset: PresetId, sessionOf: (agent: Agent) => RoutedSession): CommandDefinition {
  const choices = choicesFor(preset)
  return {
    name: ROUTE_COMMAND,
    description: "Show this session's route, or set it",
    input: { hint: `[${choices.join('|')}]` },
    handler({ agent, rawInput }) {
      if (isChild(agent)) return { kind: 'error', text: 'Child sessions are not routed.' }
      const typed = rawInput.trim()
      if (typed && !parseChoice(preset, typed)) {
        const elsewhere = parseChoice('router-ultra', typed) ? ' For ultra, start a session on router-ultra.' : ''
        return { kind: 'error', text: `${preset} has no tier "${typed}". Choose ${choices.join(', ')}.${elsewhere}` }
      }
      const session = sessionOf(agent)
      session.override(typed)
      return { kind: 'success', text: describe(session.route()) }
    },
  }
}

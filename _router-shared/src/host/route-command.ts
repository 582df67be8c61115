// /route: shows a session's route, or sets it.
import type { Voice } from '../messages/voice.ts'
import { choicesFor, parseChoice, type Route } from '../routing/route.ts'
import type { PresetId } from '../routing/tiers.ts'
import { registerCommand } from './command.ts'
import type { Agent, Context } from './dsh/context.ts'
import { isChild } from './dsh/steps.ts'
import { ROUTE_COMMAND, type RoutedSession } from './routed-session.ts'

/** A reason is a reading and, after a colon, its cues. */
function whyText({ say, phrase }: Voice, why: string): string {
  const [reading = '', ...cues] = why.split(/: |, /).map(phrase)
  return cues.length > 0 ? say('withDetail', reading, cues.join(say('comma'))) : reading
}

function describe(voice: Voice, { tier, why, settled }: Route): string {
  const { say } = voice
  const sentences = [say('route.is', tier, say(`tier.${tier}`)), say('route.why', whyText(voice, why))]
  return [...sentences, ...(settled ? [] : [say('route.open')])].join(say('space'))
}

export function mountRouteCommand(ctx: Context, preset: PresetId, sessionOf: (agent: Agent) => RoutedSession): void {
  const choices = choicesFor(preset)
  registerCommand(ctx, {
    name: ROUTE_COMMAND,
    description: "Show this session's route, or set it",
    hint: `[${choices.join('|')}]`,
    answer({ agent, input, voice }) {
      const { say } = voice
      if (isChild(agent)) throw new Error(say('route.child'))
      if (input && !parseChoice(preset, input)) {
        const elsewhere = parseChoice('router-ultra', input) ? say('space') + say('route.elsewhere') : ''
        throw new Error(say('route.unknown', preset, input, choices.join(say('comma'))) + elsewhere)
      }
      const session = sessionOf(agent)
      session.override(input)
      return describe(voice, session.route())
    },
  })
}

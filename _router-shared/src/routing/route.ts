// A session's route, as the result of what its user has said and commanded so far.
import { classify } from './classify.ts'
import { PRESETS, type PresetId, TIERS, type Tier } from './tiers.ts'

export interface Route {
  tier: Tier
  why: string
  /** False while the next message may still change the tier. */
  settled: boolean
  sure: boolean
}

/** A message from the user, or what they typed after `/route`. */
export type Input = { kind: 'message'; text: string } | { kind: 'override'; argument: string }

export const UNROUTED: Route = { tier: 'direct', why: 'no message classified yet', settled: false, sure: false }

export type Choice = Tier | 'auto'

export const choicesFor = (preset: PresetId): Choice[] => [
  ...TIERS.filter(tier => tier !== 'ultra' || preset === 'router-ultra'),
  'auto',
]

/** `single:` may be left out. */
export function parseChoice(preset: PresetId, argument: string): Choice | undefined {
  const typed = argument.normalize('NFKC').trim().toLowerCase()
  return choicesFor(preset).find(choice => choice === typed || choice === `single:${typed}`)
}

export function nextRoute(preset: PresetId, route: Route, input: Input): Route {
  if (input.kind === 'override') {
    const choice = parseChoice(preset, input.argument)
    if (!choice) return route
    return choice === 'auto' ? UNROUTED : { tier: choice, why: 'set with /route', settled: true, sure: true }
  }
  if (route.settled) return route
  const found = classify(input.text)
  return { tier: PRESETS[preset][found.class], why: found.why, settled: found.class !== 'direct', sure: found.sure }
}

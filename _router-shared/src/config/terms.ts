// What a run may do and spend: the user's configuration, lowered by the lead if it wishes.
import type { Ports } from '../app/ports.ts'
import { endpointLabel, mapLanes } from '../lanes/endpoint.ts'
import { requirePrices } from '../lanes/price.ts'
import type { Reason } from '../messages/reason.ts'
import { because, inEnglish, Refusal } from '../messages/reason.ts'
import { argumentParser } from '../schema.ts'
import { readingProblem } from '../ultra/checks/reading/read-number.ts'
import type { Terms } from '../ultra/ledger/events.ts'
import type { RunState } from '../ultra/ledger/state.ts'
import { KINDS, kindOf } from '../ultra/objectives/kind.ts'
import { type Brief, BriefSchema } from './brief.ts'
import type { Caps } from './pools.ts'
import { type ChosenCaps, optionFor } from './run-options.ts'

const parseBrief = argumentParser(BriefSchema)

export function checkedBrief(given: unknown): Brief {
  const brief = parseBrief(given)
  const { guards = [], heldOut } = brief
  const own = kindOf({ brief })
  for (const [name, { briefFields = {} }] of Object.entries(KINDS).filter(([, kind]) => kind !== own)) {
    const field = Object.keys(briefFields).find(key => key in brief)
    if (field) throw new Error(`"${field}" goes with kind "${name}"; give a command that must come to pass in "task"`)
  }
  if (!own.checks && (guards.length > 0 || heldOut))
    throw new Error(`a ${brief.kind} runs no checks: leave out "guards" and "heldOut"`)
  for (const { read } of [...(own.checks?.stated?.(brief) ?? []), ...guards.flatMap(guard => guard.limit ?? [])]) {
    const problem = read && readingProblem(read)
    if (problem) throw new Error(inEnglish(problem))
  }
  if (heldOut && !heldOut.commands?.length && !heldOut.metric && !own.hidesChecks)
    throw new Error('"heldOut" needs "commands" or "metric"')
  if (heldOut?.metric && !own.briefFields?.metric)
    throw new Error('"heldOut.metric" needs a run that improves a number; use "heldOut.commands"')
  return brief
}

export function termsOf(
  { pools, workers, lanes, cluster, network, noCommands, chosenCaps, roles, modelAccess }: Ports,
  lowered: Partial<Caps> = {},
  chosenBefore?: ChosenCaps,
): Terms {
  const caps = { ...pools.caps }
  for (const [key, value] of Object.entries(lowered) as [keyof Caps, number][])
    caps[key] = Math.min(caps[key] ?? value, value)
  const chosen = { ...chosenBefore, ...chosenCaps }
  Object.assign(caps, chosen)
  requirePrices(caps, lanes.prices)
  const served = lanes.describe()
  return {
    caps,
    ...(Object.keys(chosen).length > 0 && { chosen }),
    apply: pools.apply,
    web: network ? 'fetch' : workers.web,
    noCommands,
    prices: lanes.prices,
    roles,
    checksUseModel: modelAccess && true,
    runner: cluster ? 'slurm' : 'local',
    lanes: mapLanes(lane => ({ source: served[lane].source, endpoints: served[lane].endpoints.map(endpointLabel) })),
  }
}

/** A resume after a cap is the user asking for more of that one thing. What else the lead lowered still holds. */
export function resumedTerms(ports: Ports, state: RunState): Terms {
  const { status, pause } = state
  const spent = pause?.detail.code === 'paused.cap' ? pause.detail.params[0] : undefined
  return termsAgain(ports, state, status === 'ended' ? requireCutShort(state) : spent)
}

/** Today's terms for a run that began earlier. The caps that the user chose for it hold until they choose others. */
export function termsAgain(ports: Ports, { brief, terms }: RunState, lifted?: unknown): Terms {
  const stillLowered = Object.entries(brief.caps ?? {}).filter(
    ([key, value]) => key !== lifted && terms.caps[key as keyof Caps] === value,
  )
  return termsOf(ports, Object.fromEntries(stillLowered), terms.chosen)
}

/** Ends that a resume undoes with no cap raised. */
const WITHOUT_A_CAP = ['failures', 'planner', 'usualCost', 'blocked'] as const

/** What ended a run that may go on. */
type EarlyEnd = keyof Caps | (typeof WITHOUT_A_CAP)[number]

const isCap = (end: EarlyEnd): end is keyof Caps => !WITHOUT_A_CAP.some(each => each === end)

function cutShortBy({ stop }: RunState): EarlyEnd | undefined {
  const key = stop?.reason === 'plateau' ? 'plateauRounds' : stop?.reason
  const reasons = [...WITHOUT_A_CAP, 'plateauRounds', 'maxRounds', 'maxTokens', 'maxCost', 'maxHours'] as const
  return reasons.find(reason => reason === key)
}

function requireCutShort(state: RunState): EarlyEnd {
  const key = cutShortBy(state)
  if (!key) throw new Refusal('error.finished', state.id)
  return key
}

const isHigher = ({ terms }: RunState, caps: Caps, key: keyof Caps): boolean =>
  (caps[key] ?? Infinity) > (terms.caps[key] ?? 0)

export const capsNow = ({ terms }: RunState, caps: Caps, chosen?: ChosenCaps): Caps => ({
  ...caps,
  ...terms.chosen,
  ...chosen,
})

/** Whether the user has raised, in pools.json or for this resume, a cap of their own that ended the run. */
export function isCapRaised(state: RunState, caps: Caps, chosen: ChosenCaps = {}): boolean {
  const key = cutShortBy(state)
  if (!key || !isCap(key)) return false
  if (key in chosen || key in (state.terms.chosen ?? {})) return isHigher(state, capsNow(state, caps, chosen), key)
  return state.terms.caps[key] !== state.brief.caps?.[key] && isHigher(state, caps, key)
}

/** Why an ended run may climb again under these terms. Throws if it may not. */
export function reasonToReopen(state: RunState, { caps }: Pick<Terms, 'caps'>): Reason {
  const key = requireCutShort(state)
  if (!isCap(key)) return because(`reopened.${key}`)
  if (isHigher(state, caps, key)) return because('reopened.cap', key, `${caps[key] ?? '∞'}`)
  const [reached, option] = [`${state.terms.caps[key]}`, optionFor(key)]
  throw option
    ? new Refusal('error.cappedAt', state.id, key, reached, option)
    : new Refusal('error.capped', state.id, key, reached)
}

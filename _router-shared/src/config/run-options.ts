// What a user may set for one run, after `router-trio run` or `/ultra run` and the like.
import { Refusal } from '../messages/reason.ts'
import { type Caps, LONGEST_HOURS } from './pools-schema.ts'

/** Caps that the user set for one run. They take the place of those in pools.json, higher or lower. */
export type ChosenCaps = Partial<Pick<Caps, 'maxRounds' | 'maxHours' | 'maxCost'>>

export interface RunOptions {
  caps?: ChosenCaps
  review?: boolean
}

export const CAP_OPTIONS = {
  rounds: { type: 'string', value: 'N', help: 'the most rounds of the whole run', cap: 'maxRounds' },
  hours: { type: 'string', value: 'H', help: 'the most hours of the whole run', cap: 'maxHours' },
  'max-cost': {
    type: 'string',
    value: 'C',
    help: 'the most that the whole run may cost, at the prices in pools.json',
    cap: 'maxCost',
  },
} as const

export const RUN_OPTIONS = {
  brief: { type: 'string', value: 'FILE', help: "start from this brief, such as a run's brief.yaml, with no TASK" },
  review: { type: 'boolean', help: 'pause after the survey, so that you can read and edit the checks' },
  ...CAP_OPTIONS,
} as const

export const RESUME_OPTIONS = {
  answer: { type: 'string', value: 'TEXT', help: 'tell the workers this, for example what they asked for' },
  unlock: { type: 'string', value: 'PATHS', help: 'let them change these protected files, separated by commas' },
  ...CAP_OPTIONS,
} as const

export const APPLY_OPTIONS = {
  branch: { type: 'string', value: 'NAME', help: 'write a new git branch from HEAD, and leave your files alone' },
  candidate: { type: 'string', value: 'N', help: 'verify this candidate, and deliver it in place of the result' },
} as const

/** Reports write a candidate as `#2`. */
export function candidateNumber(typed?: string): number | undefined {
  if (typed === undefined) return undefined
  if (!/^#?[1-9]\d{0,8}$/.test(typed)) throw new Refusal('option.candidate', typed)
  return Number(typed.replace('#', ''))
}

const ACCEPTS: Record<keyof ChosenCaps, (value: number) => boolean> = {
  maxRounds: Number.isSafeInteger,
  maxHours: hours => hours <= LONGEST_HOURS,
  maxCost: Number.isFinite,
}

export function chosenCaps(typed: { [Name in keyof typeof CAP_OPTIONS]?: string }): ChosenCaps {
  const caps: ChosenCaps = {}
  for (const [name, { cap }] of Object.entries(CAP_OPTIONS)) {
    const text = typed[name as keyof typeof CAP_OPTIONS]
    if (text === undefined) continue
    const value = /^\d*\.?\d+$/.test(text) ? Number(text) : 0
    if (value <= 0 || !ACCEPTS[cap](value)) throw new Refusal(`option.${cap}`, text, `${LONGEST_HOURS}`)
    caps[cap] = value
  }
  return caps
}

/** The option that sets a cap, as in `--rounds N`. */
export function optionFor(cap: string): string | undefined {
  const [name, option] = Object.entries(CAP_OPTIONS).find(([, each]) => each.cap === cap) ?? []
  return option && `--${name} ${option.value}`
}

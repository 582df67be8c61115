// A role as one run has it: built in, with what the user's roles folder changes. Tools and rules are not theirs to change.
import type { Caps } from '../../config/pools.ts'
import { withBuiltIn } from '../../config/prompt-file.ts'
import type { Lane } from '../../lanes/endpoint.ts'
import { escapeRegExp } from '../../text.ts'
import type { Role } from '../ledger/records.ts'
import type { RunRequest } from '../ledger/state.ts'
import { BUILT_IN_PROMPTS } from './prompt-names.ts'
import { ROLES } from './roles.ts'

type WorkerCaps = Pick<Caps, 'maxToolCalls' | 'workerMinutes'>

export const laneOf = ({ terms }: RunRequest, role: Role): Lane => terms.roles?.settings[role]?.lane ?? ROLES[role].lane

/** A cap that was lowered for this run holds for every role. */
export function workerCapsOf({ terms, brief }: RunRequest, role: Role): WorkerCaps {
  const capOf = (key: keyof WorkerCaps): number => {
    const own = terms.roles?.settings[role]?.[key]
    return own === undefined ? terms.caps[key] : Math.min(own, brief.caps?.[key] ?? own)
  }
  return { maxToolCalls: capOf('maxToolCalls'), workerMinutes: capOf('workerMinutes') }
}

/** Puts the user's prompts where their built-in ones stand in a worker's system prompt. */
export function withUsersPrompts({ terms }: RunRequest, persona: string): string {
  const own = new Map(
    Object.entries(terms.roles?.prompts ?? {}).flatMap(([name, prompt]) => {
      const builtIn = BUILT_IN_PROMPTS[name]
      return builtIn ? [[builtIn, withBuiltIn(prompt, builtIn)] as const] : []
    }),
  )
  if (own.size === 0) return persona
  return persona.replace(
    new RegExp([...own.keys()].map(escapeRegExp).join('|'), 'g'),
    builtIn => own.get(builtIn) ?? builtIn,
  )
}

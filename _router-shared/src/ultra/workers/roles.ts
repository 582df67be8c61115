// The role registry, checked and joined with the prompts.
import { type Static, Type } from '@sinclair/typebox'
import { parse } from 'yaml'
import type { Brief } from '../../config/brief.ts'
import { LANES } from '../../lanes/endpoint.ts'
import { parser } from '../../schema.ts'
import { closed, oneOfText, text } from '../../shape.ts'
import type { Role } from '../ledger/records.ts'
import { type DutyName, PREFACE, PROMPTS, WITH_TOOLS } from './prompts/prompts.ts'
import rolesYaml from './roles.yaml'

const DutySchema = closed({
  objective: text(),
  tools: Type.Array(oneOfText(['read', 'write', 'shell', 'web'])),
  stop: text(),
})

const RoleSchema = closed({
  lane: oneOfText(LANES),
  independence: oneOfText(['context', 'direction', 'model']),
  spawn: text(),
  forbidden: text(),
  duties: Type.Record(Type.String(), DutySchema),
})

export const ROLES: Record<Role, Static<typeof RoleSchema>> = parser(
  closed({
    librarian: RoleSchema,
    researcher: RoleSchema,
    monitor: RoleSchema,
    skeptic: RoleSchema,
    verifier: RoleSchema,
    judge: RoleSchema,
  }),
)(parse(rolesYaml))

export type Duty = Static<typeof DutySchema> & Omit<Static<typeof RoleSchema>, 'duties'>

export function dutyOf(role: Role, name: DutyName): Duty {
  const { duties, ...rest } = ROLES[role]
  const duty = duties[name]
  if (!duty) throw new Error(`roles.yaml: ${role} has no duty "${name}"`)
  return { ...rest, ...duty }
}

const ONLY_FOR = { metric: 'For a metric: ', criteria: 'For criteria: ' }

/** The system prompt, without the paragraphs that would not apply. */
export function personaOf(name: DutyName, kind: Brief['kind'], hasTools: boolean): string {
  const foreign = Object.entries(ONLY_FOR).flatMap(([other, opening]) => (other === kind ? [] : opening))
  const paragraphs = PROMPTS[name].trim().split(/\r?\n\r?\n/)
  const own = paragraphs.filter(paragraph => !foreign.some(opening => paragraph.startsWith(opening)))
  return [...own, ...(hasTools ? [WITH_TOOLS.trim()] : []), PREFACE.trim()].join('\n\n')
}

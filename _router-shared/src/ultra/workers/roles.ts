// The role registry, checked and joined with the prompts.
import { type Static, Type } from '@sinclair/typebox'
import { parse } from 'yaml'
import { LANES } from '../../lanes/endpoint.ts'
import { parser } from '../../schema.ts'
import { closed, oneOfText, text } from '../../shape.ts'
import type { Role } from '../ledger/records.ts'
import { type DutyName, PREFACE, PROMPTS } from './prompts/prompts.ts'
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

export type Duty = Static<typeof DutySchema> & Omit<Static<typeof RoleSchema>, 'duties'> & { persona: string }

export function dutyOf(role: Role, name: DutyName): Duty {
  const { duties, ...rest } = ROLES[role]
  const duty = duties[name]
  if (!duty) throw new Error(`roles.yaml: ${role} has no duty "${name}"`)
  return { ...rest, ...duty, persona: `${PROMPTS[name].trim()}\n\n${PREFACE.trim()}` }
}

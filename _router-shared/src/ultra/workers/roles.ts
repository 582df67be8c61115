// The roles, and the duties that they are given.
import { type Static, Type } from '@sinclair/typebox'
import { parse } from 'yaml'
import { LANES } from '../../lanes/endpoint.ts'
import { parser } from '../../schema.ts'
import { closed, oneOfText, text } from '../../shape.ts'
import type { Role } from '../ledger/records.ts'
import preface from './prompts/preface.md'
import withTools from './prompts/tools.md'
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
})

export const ROLES: Record<Role, Static<typeof RoleSchema>> = parser(
  closed({
    librarian: RoleSchema,
    planner: RoleSchema,
    researcher: RoleSchema,
    monitor: RoleSchema,
    skeptic: RoleSchema,
    verifier: RoleSchema,
    judge: RoleSchema,
  }),
)(parse(rolesYaml))

export type Duty = Static<typeof DutySchema> & Static<typeof RoleSchema> & { prompt: string }

const parseDuty = parser(DutySchema)

/** `file` is the text of a duty's Markdown file. */
export function dutyOf(role: Role, file: string): Duty {
  const [, head = '', ...prompt] = file.split(/^---\r?\n/m)
  return { ...ROLES[role], ...parseDuty(parse(head)), prompt: prompt.join('---\n') }
}

/** The system prompt. `note` is what the kind of objective adds to a shared duty. */
export const personaOf = ({ prompt, tools }: Duty, note = ''): string =>
  [prompt, note, tools.length > 0 ? withTools : '', preface]
    .map(part => part.trim())
    .filter(Boolean)
    .join('\n\n')

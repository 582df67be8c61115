// A roles folder: the prompts, lanes, budgets and widths that the user has put in place of the built-in ones.
import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Static, type TOptional, Type } from '@sinclair/typebox'
import { dshHome, rolesDir } from '../home.ts'
import { LANES } from '../lanes/endpoint.ts'
import { parser, suggestion } from '../schema.ts'
import { closed, oneOfText } from '../shape.ts'
import type { Role } from '../ultra/ledger/records.ts'
import { BUILT_IN_PROMPTS } from '../ultra/workers/prompt-names.ts'
import { ROLES } from '../ultra/workers/roles.ts'
import { LONGEST_HOURS } from './pools-schema.ts'
import { readPrompt } from './prompt-file.ts'
import { readYamlFile } from './yaml-file.ts'

export const ROLES_FILE = 'roles.yaml'
/** A librarian gives no more approaches than this. */
const WIDEST = 12
/** What editors, file managers and people leave beside the files that count. */
const PASSED_OVER = /^[.#]|~$|\.(bak|orig|swp)$|^(readme(\..*)?|thumbs\.db|desktop\.ini)$/i

const RoleChangeSchema = closed({
  lane: Type.Optional(oneOfText(LANES)),
  maxToolCalls: Type.Optional(Type.Integer({ minimum: 1 })),
  workerMinutes: Type.Optional(Type.Number({ exclusiveMinimum: 0, maximum: LONGEST_HOURS * 60 })),
})
const width = Type.Optional(Type.Integer({ minimum: 1, maximum: WIDEST }))
const SettingsSchema = closed({
  widths: Type.Optional(closed({ first: width, most: width })),
  ...(Object.fromEntries(Object.keys(ROLES).map(role => [role, Type.Optional(RoleChangeSchema)])) as Record<
    Role,
    TOptional<typeof RoleChangeSchema>
  >),
})
const parseSettings = parser(SettingsSchema)

/** Each run's log holds these whole. */
export interface UserRoles {
  settings: Static<typeof SettingsSchema>
  /** By the names of `BUILT_IN_PROMPTS`. */
  prompts: Record<string, string>
  /** The user named the folder for this run. */
  isNamed?: true
}

function readSettings(file: string): UserRoles['settings'] {
  return readYamlFile(file, value => {
    const settings = parseSettings(value)
    const { first = 1, most = WIDEST } = settings.widths ?? {}
    if (first > most) throw new Error(`widths.first is ${first}, which is more than widths.most`)
    return Object.fromEntries(Object.entries(settings).filter(([, own]) => Object.keys(own).length > 0))
  })
}

function readRoles(dir: string): UserRoles {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`there is no roles folder at ${dir}`)
  const known = [ROLES_FILE, ...Object.keys(BUILT_IN_PROMPTS).map(name => `${name}.md`)]
  const roles: UserRoles = { settings: {}, prompts: {} }
  const seen = new Map<string, string>()
  for (const typed of readdirSync(dir)
    .filter(name => !PASSED_OVER.test(name))
    .sort()) {
    const [name, file] = [typed.toLowerCase(), join(dir, typed)]
    if (!known.includes(name)) {
      const hint = suggestion(typed, known).replace(/ \(known: .*/, '')
      throw new Error(`${file} is no file of a roles folder${hint}. "router-trio roles" lists them`)
    }
    if (seen.has(name)) throw new Error(`${dir} holds both ${seen.get(name)} and ${typed}: keep one`)
    seen.set(name, typed)
    if (name === ROLES_FILE) roles.settings = readSettings(file)
    else roles.prompts[name.replace(/\.md$/, '')] = readPrompt(file)
  }
  return roles
}

export function writeRoles(dir: string, { settings, prompts }: UserRoles): void {
  mkdirSync(dir, { recursive: true })
  writeFileSync(join(dir, ROLES_FILE), JSON.stringify(settings))
  for (const [name, prompt] of Object.entries(prompts)) writeFileSync(join(dir, `${name}.md`), prompt)
}

/** What differs from the built-in roles, such as `researcher.md` and `widths.first: 4`. */
export const changesIn = ({ settings, prompts }: UserRoles): string[] => [
  ...Object.keys(prompts).map(name => `${name}.md`),
  ...Object.entries(settings).flatMap(([name, own]) =>
    Object.entries(own).map(([key, value]) => `${name}.${key}: ${value}`),
  ),
]

/** For a folder that may come from someone else, or from a researcher: what a link leads to would go to a model. */
export function readOthersRoles(dir: string): UserRoles {
  const roles = readRoles(dir)
  const link = readdirSync(dir, { withFileTypes: true }).find(
    each => each.isSymbolicLink() && !PASSED_OVER.test(each.name),
  )
  if (link) throw new Error(`${join(dir, link.name)} is a link. Put the file itself there`)
  return roles
}

/** From the folder that the user named, or else the one beside pools.json. A workspace's is never looked for. */
export function userRoles(named?: string): UserRoles | undefined {
  if (named !== undefined) return { ...readOthersRoles(named), isNamed: true }
  return existsSync(rolesDir(dshHome())) ? readRoles(rolesDir(dshHome())) : undefined
}

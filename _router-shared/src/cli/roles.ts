// router-trio roles: checks a roles folder and shows what it changes, or copies built-in prompts into it.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { changesIn, ROLES_FILE, userRoles } from '../config/roles.ts'
import template from '../config/roles-template.yaml'
import { dshHome, rolesDir } from '../home.ts'
import { suggestion } from '../schema.ts'
import { oneLine } from '../text.ts'
import { BUILT_IN_PROMPTS } from '../ultra/workers/prompt-names.ts'
import { columns, defineCommand } from './command.ts'
import { UsageError } from './exit.ts'

const NAMES = Object.keys(BUILT_IN_PROMPTS)

function copyInto(dir: string, typed: string): void {
  const names = typed.split(/[,，]/).map(name => name.trim().toLowerCase().replace(/\.md$/, ''))
  const unknown = names.find(name => !NAMES.includes(name))
  if (unknown !== undefined)
    throw new UsageError(`--copy: there is no prompt "${unknown}"${suggestion(unknown, NAMES)}`)
  mkdirSync(dir, { recursive: true })
  const present = readdirSync(dir).map(name => name.toLowerCase())
  const taken = names.find(name => present.includes(`${name}.md`))
  if (taken) throw new Error(`${join(dir, `${taken}.md`)} exists. Move it away to get the built-in text`)
  for (const name of names) writeFileSync(join(dir, `${name}.md`), `${BUILT_IN_PROMPTS[name]}\n`)
  if (!present.includes(ROLES_FILE)) writeFileSync(join(dir, ROLES_FILE), template)
}

export default defineCommand({
  operands: '[DIR]',
  details: 'DIR is by default the roles folder beside pools.json. It exits 1 if a run would refuse the folder.',
  options: {
    copy: { type: 'string', value: 'NAMES', help: 'write these built-in prompts into DIR, with commas between them' },
  },
  run({ options, operands, print }) {
    if (operands.length > 1) throw new UsageError('give one folder at most')
    const [named] = operands
    const dir = resolve(named ?? rolesDir(dshHome()))
    if (options.copy !== undefined) copyInto(dir, options.copy)
    const roles = userRoles(named && dir)
    const changes = roles ? changesIn(roles) : []
    const prompts = columns(Object.entries(BUILT_IN_PROMPTS).map(([name, text]) => [name, oneLine(text, 80)]))
    const found = changes.length > 0 ? `${dir} changes: ${changes.join(', ')}` : `${dir} changes nothing.`
    const isListed = named === undefined && options.copy === undefined
    print(
      { folder: dir, changes, prompts: NAMES },
      isListed ? `Prompts, each as NAME.md:\n${prompts}\n\n${found}` : found,
    )
  },
})

// The persona files: the constitution, and a marked block in AGENTS.md. A text that the user has edited is theirs.
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { constitutionFile, constitutionInUse } from '../../home.ts'
import { packagePath } from '../../package-path.ts'
import { type InstallPlan, planAddition, planRemoval, removeIfEmpty } from './plan.ts'
import { fingerprint, isEdited } from './receipt.ts'
import { lineEnding, readTextFile, type TextFile, writeWhole } from './text-file.ts'

const BEGIN = '<!-- router-trio:begin -->'
const END = '<!-- router-trio:end -->'

export const agentsFile = (home: string): string => join(home, 'AGENTS.md')

const readShipped = (name: string): string => readFileSync(packagePath('persona', name), 'utf8')

/** The shipped rules as they read inside `file`. */
function rulesFor(file: TextFile): string {
  const rules = readShipped('AGENTS.md').trim().replace(/\r?\n/g, lineEnding(file.text))
  return Buffer.from(rules).toString(file.encoding)
}

function findBlock({ path, text }: TextFile): { before: string; rules: string; after: string } | undefined {
  const begin = text.indexOf(BEGIN)
  const end = text.indexOf(END)
  if (begin < 0 && end < 0) return undefined
  if (begin < 0 || end < begin) {
    throw new Error(`${path} must have ${BEGIN} and then ${END}, or neither. Nothing was changed`)
  }
  return {
    before: text.slice(0, begin),
    rules: text.slice(begin + BEGIN.length, end),
    after: text.slice(end + END.length),
  }
}

export const hasRules = (file: TextFile): boolean => file.text.includes(BEGIN) || file.text.includes(rulesFor(file))

/** Whether the constitution there is the user's own. */
function constitutionEdited(plan: InstallPlan): boolean {
  const file = constitutionFile(plan.home)
  plan.receipt.shipped.push(fingerprint(readShipped('constitution.md')))
  const edited = existsSync(file) && isEdited(plan.receipt, readFileSync(file, 'utf8'))
  if (edited) plan.notes.push(`Kept your edited ${file}.`)
  return edited
}

function openRules(plan: InstallPlan) {
  const file = readTextFile(agentsFile(plan.home))
  const block = findBlock(file)
  plan.receipt.shipped.push(fingerprint(rulesFor(file)))
  const edited = block !== undefined && isEdited(plan.receipt, block.rules)
  if (edited) plan.notes.push(`Kept the Router Trio block in ${file.path}, which you have edited.`)
  return { file, block, edited }
}

export function planPersona(plan: InstallPlan): void {
  const inUse = constitutionInUse(plan.home)
  if (inUse !== constitutionFile(plan.home)) plan.notes.push(`The constitution is your own ${inUse}.`)
  else if (!constitutionEdited(plan)) {
    plan.steps.push(() => writeWhole(constitutionFile(plan.home), readShipped('constitution.md')))
    plan.notes.push(`The constitution is ${constitutionFile(plan.home)}; upgrades keep your edits to it.`)
  }
  const { file, block, edited } = openRules(plan)
  if (edited || (!block && hasRules(file))) return
  const eol = lineEnding(file.text)
  const { before, after } = block ?? { before: file.text && file.text + eol, after: eol }
  planAddition(plan, file, before + [BEGIN, rulesFor(file), END].join(eol) + after)
  plan.notes.push(`A marked block of rules is in ${file.path}, which reaches every preset, not only these three.`)
}

export function planPersonaRemoval(plan: InstallPlan): void {
  if (!constitutionEdited(plan)) {
    plan.steps.push(() => {
      rmSync(constitutionFile(plan.home), { force: true })
      removeIfEmpty(dirname(constitutionFile(plan.home)))
    })
  }
  const { file, block, edited } = openRules(plan)
  if (!block || edited) return
  const after = block.after.replace(/^\r?\n/, '')
  // The line break that came with the block goes too, unless it now parts two lines of the user's.
  const before = block.before.replace(after ? /(?<=\n)\r?\n$/ : /\r?\n$/, '')
  planRemoval(plan, file, before + after)
}

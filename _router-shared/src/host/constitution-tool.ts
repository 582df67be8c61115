// The user's constitution file, and the tool that opens one section of it.
import { statSync } from 'node:fs'
import { constitutionInUse, dshHome } from '../home.ts'
import { type ConstitutionSection, findSection, parseConstitution } from '../persona/constitution.ts'
import { readUserText } from '../user-text.ts'
import type { ToolDefinition } from './dsh/context.ts'
import { textBlocks } from './dsh/messages.ts'

const MAX_BYTES = 1_000_000

/** A missing or empty file has no sections. */
export function readConstitution(): ConstitutionSection[] {
  const file = constitutionInUse(dshHome())
  try {
    if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_BYTES) throw new Error('it is larger than 1 MB')
    const text = readUserText(file)
    if (text.includes('\ufffd')) throw new Error('it is not saved as UTF-8')
    const sections = parseConstitution(text)
    if (sections.length === 0 && text.trim()) throw new Error('no line starts with [LABEL: name]')
    return sections
  } catch (cause) {
    throw new Error(`cannot use ${file}: ${(cause as Error).message}. Fix it or delete it.`, { cause })
  }
}

/** The engine reads the file itself, so neither the sandbox, the shell nor the home's name gets in the way. */
export const constitutionTool: ToolDefinition<string> = {
  name: 'constitution',
  description: 'Read the section with this label.',
  parameters: { type: 'object', properties: { label: { type: 'string' } }, required: ['label'] },
  output: { schema: { type: 'string' }, render: (_args, text) => textBlocks(text) },
  execute: async args => findSection(readConstitution(), `${(args as { label?: unknown } | null)?.label ?? ''}`).text,
}

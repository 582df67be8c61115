// The user's constitution file, and the tool that opens one section of it.
import { readFileSync, statSync } from 'node:fs'
import { constitutionFile, dshHome } from '../home.ts'
import { findSection, parseConstitution, type Section } from '../persona/constitution.ts'
import type { ToolDefinition } from './dsh/context.ts'
import { textBlocks } from './dsh/messages.ts'

const MAX_BYTES = 1_000_000

/** A missing file has no sections. */
export function readConstitution(): Section[] {
  const file = constitutionFile(dshHome())
  try {
    const size = statSync(file, { throwIfNoEntry: false })?.size
    if (size === undefined) return []
    if (size > MAX_BYTES) throw new Error('it is larger than 1 MB')
    return parseConstitution(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)))
  } catch (cause) {
    throw new Error(`cannot use ${file}: ${(cause as Error).message}. Fix it or delete it.`, { cause })
  }
}

/** The engine reads the file itself, so neither the sandbox, the shell nor the home's name gets in the way. */
export const constitutionTool: ToolDefinition<string> = {
  name: 'constitution',
  description: 'Read one section.',
  parameters: { type: 'object', properties: { label: { type: 'string' } }, required: ['label'] },
  output: { schema: { type: 'string' }, render: (_args, text) => textBlocks(text) },
  execute: async args => findSection(readConstitution(), `${(args as { label?: unknown } | null)?.label ?? ''}`).text,
}

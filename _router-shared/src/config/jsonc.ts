// Reads a JSON file as people save it: with comments, trailing commas, a BOM, or in UTF-16.
import { type DocumentNode, evaluate, iterator, type ObjectNode, parse, tokenize } from '@humanwhocodes/momoa'
import { readUserText } from '../user-text.ts'

const SYNTAX = { mode: 'jsonc', allowTrailingCommas: true } as const
const NOT_UTF8 = 'save the file as UTF-8'

/** Undefined for a file that is missing or holds nothing but comments. */
export function readJsonc(file: string): unknown {
  const document = parseText(readUserText(file))
  if (!document) return undefined
  for (const { node, phase } of iterator(document)) {
    if (phase === 'enter' && node.type === 'Object') refuseRepeatedKeys(node as ObjectNode)
  }
  const value = evaluate(document)
  if (JSON.stringify(value).includes('\uFFFD')) throw new Error(`some characters cannot be read: ${NOT_UTF8}`)
  return value
}

function parseText(text: string): DocumentNode | undefined {
  try {
    return tokenize(text, SYNTAX).every(token => token.type.endsWith('Comment')) ? undefined : parse(text, SYNTAX)
  } catch (error) {
    const { line, column, offset } = error as { line?: number; column: number; offset: number }
    if (!line) throw error
    // The parser's own message quotes the text, which may be a key.
    throw new Error(`not valid JSON at line ${line}, column ${column}: ${adviceAt(text, offset)}`)
  }
}

function adviceAt(text: string, offset: number): string {
  const found = text.charAt(offset)
  if (text.includes('\0')) return NOT_UTF8
  if (text.slice(offset - 2, offset + 1).includes('\\')) return 'write each backslash twice, or use /'
  if (found > '~') return 'replace the curly, full-width or invisible character with its plain ASCII form'
  if (found === "'") return 'use double quotes'
  if (found === '`') return 'remove the Markdown fence'
  if (found === '#') return 'start a comment with //'
  return 'look for a missing comma, bracket or double quote just before it'
}

function refuseRepeatedKeys({ members }: ObjectNode): void {
  const lines = new Map<unknown, number>()
  for (const { name } of members) {
    const key = evaluate(name)
    const { line } = name.loc.start
    if (lines.has(key)) throw new Error(`"${key}" is given twice, on lines ${lines.get(key)} and ${line}: keep one`)
    lines.set(key, line)
  }
}

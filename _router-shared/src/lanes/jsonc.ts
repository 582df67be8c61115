// Reads a JSON file as people save it: with comments, trailing commas, a BOM, or in UTF-16.
import { evaluate, iterator, type ObjectNode, parse, tokenize } from '@humanwhocodes/momoa'
import { readUserText } from '../user-text.ts'

const SYNTAX = { mode: 'jsonc', allowTrailingCommas: true } as const

/** Undefined for a file that is missing or holds nothing but comments. */
export function readJsonc(file: string): unknown {
  const text = readUserText(file)
  if (tokenize(text, SYNTAX).every(token => token.type.endsWith('Comment'))) return undefined
  const document = parse(text, SYNTAX)
  for (const { node, phase } of iterator(document)) {
    if (phase === 'enter' && node.type === 'Object') refuseRepeatedKeys(node as ObjectNode)
  }
  return evaluate(document)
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

// Reads the training examples. A line such as `[react spec]` labels those below it: the best class, then others that
// are defensible. Every other line is one message, with ⏎ for a line break.
import { readdirSync, readFileSync } from 'node:fs'
import { CLASSES, type MessageClass } from '../_router-shared/src/routing/tiers.ts'

export interface Example {
  text: string
  label: MessageClass
  ok: MessageClass[]
}

const FOLDER = new URL('examples/', import.meta.url)
const HEADING = /^\[([a-z ]+)\]$/

export const readLines = (file: URL): string[] =>
  readFileSync(file, 'utf8')
    .split('\n')
    .map(line => line.trim())
    .filter(line => line && !line.startsWith('# '))

export const isChinese = (text: string): boolean => /[\u4e00-\u9fff]/.test(text)

function readFile(name: string): Example[] {
  const examples: Example[] = []
  let ok: MessageClass[] = []
  for (const line of readLines(new URL(name, FOLDER))) {
    const heading = HEADING.exec(line)?.[1]
    if (heading) ok = heading.split(' ') as MessageClass[]
    const [label] = ok
    if (!label || !ok.every(known => CLASSES.includes(known))) {
      throw new Error(`training/examples/${name}: expected a heading of ${CLASSES.join(', ')} at: ${line}`)
    }
    if (!heading) examples.push({ text: line.replaceAll('⏎', '\n'), label, ok })
  }
  return examples
}

export const readExamples = (): Example[] =>
  readdirSync(FOLDER)
    .filter(name => name.endsWith('.txt'))
    .sort()
    .flatMap(readFile)

// npm run bench:routing [-- FILE]: the classifier's speed and, given lines of {"text", "label", "ok"}, its accuracy.
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { classify } from '../_router-shared/src/routing/classify.ts'
import { bundle } from '../scripts/bundle.ts'
import { type Example, readExamples } from '../training/examples.ts'
import { isRight, printFigures, share, summarise } from '../training/score.ts'

const CLI = fileURLToPath(new URL('../_router-shared/dist/cli.mjs', import.meta.url))
const PASTE_LENGTH = 5_000_000
const REPEATS = 21
const PASTES = ['at run (src/job.ts:10:3)\n', '这是一段很长的中文，', 'plain words ', 'a', '"', ' ', 'a.b/', '```\n']

function time(work: () => unknown): number {
  const start = performance.now()
  work()
  return performance.now() - start
}

const quantile = (values: number[], q: number): number =>
  values.toSorted((a, b) => a - b)[Math.floor(q * (values.length - 1))] ?? Number.NaN
const ms = (value: number): string => `${value.toFixed(2)} ms`

function readLabelled(file: string): Example[] {
  const lines = readFileSync(file, 'utf8').trim().split('\n')
  return lines.map(line => JSON.parse(line)).map(row => ({ ok: [row.label], ...row }))
}

function accuracy(rows: Example[]): Record<string, string> {
  const judged = rows.map(row => ({ ...row, decision: classify(row.text) }))
  const half = (parity: number): string =>
    share(
      judged.filter((_, i) => i % 2 === parity),
      isRight,
    )
  return { ...summarise(judged), 'accuracy, rows 0, 2, 4…': half(0), 'accuracy, rows 1, 3, 5…': half(1) }
}

function latency(rows: Example[]): Record<string, string> {
  const once = rows.map(({ text }) => time(() => classify(text)))
  const pastes = PASTES.map(unit => {
    const paste = Buffer.from(`${unit.repeat(PASTE_LENGTH / unit.length)}fix this`).toString()
    return quantile(
      Array.from({ length: REPEATS }, () => time(() => classify(paste))),
      0.5,
    )
  })
  return {
    'first message of a process': ms(once[0] ?? Number.NaN),
    'next ten messages, median': ms(quantile(once.slice(1, 11), 0.5)),
    'every message once, median': ms(quantile(once, 0.5)),
    'every message once, 99th centile': ms(quantile(once, 0.99)),
    '5 MB paste, slowest kind': ms(Math.max(...pastes)),
  }
}

function start(): Record<string, string> {
  const node = (...args: string[]): number => time(() => execFileSync(process.execPath, args))
  const pairs = Array.from({ length: REPEATS }, () => ({
    bare: node('-e', ''),
    cli: node(CLI, 'classify', 'fix the login'),
  }))
  const median = (side: 'bare' | 'cli'): number =>
    quantile(
      pairs.map(pair => pair[side]),
      0.5,
    )
  const ratio = (median('cli') / median('bare')).toFixed(2)
  return { 'classify, start to exit': `${ms(median('cli'))}, ${ratio} times bare node (${ms(median('bare'))})` }
}

const [file] = process.argv.slice(2)
const rows = file ? readLabelled(file) : readExamples()
printFigures(latency(rows))
if (file) printFigures(accuracy(rows))
await bundle()
printFigures(start())

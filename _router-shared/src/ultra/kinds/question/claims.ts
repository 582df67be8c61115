// Whether a claim's quotation is really in its source, and whether the claim is already known.
import { readFile, stat } from 'node:fs/promises'
import { relative, resolve } from 'node:path'
import type { Claim } from '../../ledger/records.ts'
import type { ClaimState, RunState } from '../../ledger/state.ts'
import { lineOfQuote, quotes } from '../../quotation.ts'
import { line } from '../../workers/briefing.ts'
import type { WebText } from '../../workers/workers.ts'
import { isReserved, isWithin } from '../../workspace/layout.ts'

const MAX_SOURCE_BYTES = 32 * 2 ** 20
const SAME_CLAIM = 0.85

export const questionsOf = ({ objective }: RunState): string[] =>
  objective?.kind === 'question' ? objective.questions : []

export const acceptedClaims = (state: RunState): ClaimState[] => state.claims.filter(claim => claim.accepted)

type Located = Pick<Claim, 'source' | 'evidence' | 'line'>

const address = (url: string): string => url.trim().replace(/#.*$/, '').replace(/\/$/, '')

/** `dir` is the researcher's worktree, which it cannot write to; `seen` is what its own web tools returned. */
export async function locate(
  { source, quote }: Pick<Claim, 'source' | 'quote'>,
  dir: string,
  seen: WebText[],
): Promise<Located> {
  if (/^https?:\/\//i.test(source.trim())) {
    const holding = seen.filter(({ url, text }) => address(url) === address(source) && quotes(text, quote))
    if (holding.length === 0) return { source }
    return { source: holding[0]?.url ?? source, evidence: holding.every(({ snippet }) => snippet) ? 'snippet' : 'page' }
  }
  const file = resolve(dir, source.trim().replace(/(:\d+(-\d+)?|#L\d+(-L?\d+)?)$/, ''))
  const path = relative(dir, file).replaceAll('\\', '/')
  const found = isWithin(dir, file) && !isReserved(path) ? await stat(file).catch(() => undefined) : undefined
  if (!found?.isFile() || found.size > MAX_SOURCE_BYTES) return { source }
  const at = lineOfQuote(await readFile(file, 'utf8'), quote)
  return at ? { source: path, evidence: 'file', line: at } : { source: path }
}

const pairsOf = (text: string): Set<string> => {
  const letters = [...text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '')]
  return new Set(letters.slice(1).map((letter, index) => letters[index] + letter))
}

function likeness(a: string, b: string): number {
  const [left, right] = [pairsOf(a), pairsOf(b)]
  const shared = [...left].filter(pair => right.has(pair)).length
  return shared / Math.max(1, left.size + right.size - shared)
}

/** The same thing from a second source is corroboration, and stays. */
export function isDuplicate(a: Claim, b: Claim): boolean {
  if (a.source !== b.source) return false
  const samePassage = quotes(a.quote, b.quote) || quotes(b.quote, a.quote)
  const numbers = (claim: Claim): string => `${claim.text.match(/\d+/g)}`
  return numbers(a) === numbers(b) && likeness(a.text, b.text) >= (samePassage ? SAME_CLAIM / 2 : SAME_CLAIM)
}

export const claimLine = ({ id, question, text, source, quote, evidence }: Claim): string =>
  `[${id}] (question ${question + 1}) ${line(text, 600)}\n    ${source}${evidence === 'snippet' ? ' (search snippet)' : ''}: ${JSON.stringify(line(quote, 800))}`

export const numberedQuestions = (state: RunState): string =>
  questionsOf(state)
    .map((question, index) => `${index + 1}. ${question}`)
    .join('\n')

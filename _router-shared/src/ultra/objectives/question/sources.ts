// Whether a claim's quotation is really in its source. The text in which it was found is stored, for its citation to open.
import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { because, inEnglish } from '../../../messages/reason.ts'
import { readUserText } from '../../../user-text.ts'
import { type StoredQuote, sourceFile } from '../../ledger/files.ts'
import type { Ledger } from '../../ledger/ledger.ts'
import type { RunRequest } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { addressKey } from '../../web/addresses.ts'
import type { WebText } from '../../workers/workers.ts'
import { isReserved } from '../../workspace/layout.ts'
import { fileIn, projectPath } from '../../workspace/view.ts'
import { findQuote, quotes } from '../quotation.ts'
import type { Claim, FoundClaim } from './claims.ts'
import { numbersOf, unsourcedNumbers } from './unsourced-facts.ts'

const MAX_SOURCE_BYTES = 32 * 2 ** 20

const WEB = {
  none: 'The web is off.',
  search: 'Web search. Pages cannot be opened, so quote the snippets that a search returns.',
  fetch: 'Web search, and whole pages and PDFs.',
}

export type Cited = Pick<Claim, 'text' | 'source' | 'quote'>
export type Located = Partial<Claim>

/** For workers. */
export function sourcesOnOffer({ terms: { web, noCommands } }: RunRequest): string {
  const experiments = noCommands ? `No command can run: ${inEnglish(noCommands)}.` : 'Experiments on it.'
  return `The workspace. ${experiments} ${WEB[web]}`
}

/** Stores the text if the quotation is in it. */
export function storeAround(
  { dir, save }: Ledger,
  text: string,
  quote: string,
): { stored: StoredQuote; line: number } | undefined {
  const found = findQuote(text, quote)
  if (!found) return undefined
  const file = sourceFile(text)
  if (!existsSync(join(dir, file))) save(file, text)
  return { stored: { file, start: found.start, end: found.end }, line: found.line }
}

/** The whole text that holds a claim's quotation. */
export const storedText = (dir: string, { stored, quote }: Pick<Claim, 'stored' | 'quote'>): string =>
  (stored && readUserText(join(dir, stored.file))) || quote

/** A page counts whoever fetched it. `snippets` are those of the researcher's own searches. */
export function locateOnWeb(run: Run, { source, quote }: Cited, snippets: WebText[]): Located {
  const page = run.pages?.stored(source)
  const found = page && findQuote(page.text, quote)
  if (found) {
    const { url, title, date, fetched, file, pages, text } = page
    const { start, end } = found
    const marker = pages
      ? text
          .slice(0, start)
          .match(/(?<=^\[page )\d+(?=\]$)/gm)
          ?.at(-1)
      : undefined
    const number = marker ? Number(marker) : undefined
    return { source: url, evidence: 'page', stored: { file, start, end }, title, date, fetched, page: number }
  }
  const shown = snippets.filter(({ url }) => addressKey(url) === addressKey(source))
  const snippet = shown.find(({ text }) => quotes(text, quote))
  if (!snippet) return page ? {} : { problem: because('claim.unread') }
  return { source: snippet.url, evidence: 'snippet', stored: storeAround(run, snippet.text, quote)?.stored }
}

/** A number that a claim states and that is nowhere in its source. A small one may stand there as a word or a month. */
export function inventedNumber({ dir, state }: Ledger, claim: FoundClaim): string | undefined {
  const { text, quote, source, title, date, line, page } = claim
  const nearby = numbersOf([state.brief.task, quote, source, title, date, line, page].join(' '))
  const doubtful = unsourcedNumbers(text, nearby).filter(number => !/^(0?\d|1[0-2])$/.test(number))
  return doubtful.length > 0 ? unsourcedNumbers(doubtful.join(' '), numbersOf(storedText(dir, claim)))[0] : undefined
}

/** `dir` is the researcher's worktree, which it cannot write to. */
export function locateInFile(run: Run, { source, quote }: Cited, dir: string): Located {
  const path = projectPath(dir, source.trim().replace(/(:\d+(-\d+)?|#L\d+(-L?\d+)?)$/, ''))
  if (path === undefined || isReserved(path)) return {}
  const file = fileIn(dir, path)
  const stats = existsSync(file) ? statSync(file) : undefined
  if (!stats?.isFile() || stats.size > MAX_SOURCE_BYTES) return {}
  const text = readUserText(file)
  const found = storeAround(run, run.workerPool.workers.censor?.(text) ?? text, quote)
  return { source: path, ...(found && { evidence: 'file', ...found }) }
}

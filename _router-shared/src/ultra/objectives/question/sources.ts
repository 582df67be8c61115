// Whether a claim's quotation is really in its source. The text in which it was found is stored, for its citation to open.
import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { inEnglish } from '../../../messages/reason.ts'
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
import type { Claim } from './claims.ts'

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
export const storedText = (dir: string, { stored, quote }: Claim): string =>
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
  const snippet = snippets.find(({ url, text }) => addressKey(url) === addressKey(source) && quotes(text, quote))
  return snippet
    ? { source: snippet.url, evidence: 'snippet', stored: storeAround(run, snippet.text, quote)?.stored }
    : {}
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

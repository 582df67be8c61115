// Whether a claim's quotation is really in its source.
import { stat } from 'node:fs/promises'
import { relative, resolve } from 'node:path'
import { readUserText } from '../../../user-text.ts'
import type { WebText } from '../../workers/workers.ts'
import { isReserved, isWithin } from '../../workspace/layout.ts'
import { lineOfQuote, quotes } from '../quotation.ts'
import type { Claim } from './claims.ts'

const MAX_SOURCE_BYTES = 32 * 2 ** 20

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
    return { source: holding[0]?.url ?? source, evidence: 'snippet' }
  }
  const file = resolve(dir, source.trim().replace(/(:\d+(-\d+)?|#L\d+(-L?\d+)?)$/, ''))
  const path = relative(dir, file).replaceAll('\\', '/')
  const found = isWithin(dir, file) && !isReserved(path) ? await stat(file).catch(() => undefined) : undefined
  if (!found?.isFile() || found.size > MAX_SOURCE_BYTES) return { source }
  const at = lineOfQuote(readUserText(file), quote)
  return at ? { source: path, evidence: 'file', line: at } : { source: path }
}

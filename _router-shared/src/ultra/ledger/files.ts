// The names inside a run folder.
import { createHash } from 'node:crypto'

export const RESULT_PATCH = 'result.patch'
/** The same for reading, where the patch holds a secret. */
export const BLANKED_PATCH = 'result-blanked.diff'
export const BRIEF_FILE = 'brief.yaml'
export const BRIEF_STAMP = '.brief-stamp'
export const CHECK_FILES = 'check-files'
export const PULL_REQUEST = 'PULL_REQUEST.md'
export const SOURCES = 'sources'

export const paperFile = (candidate: number): string => `candidates/${candidate}/paper.md`
export const diffFile = (candidate: number): string => `candidates/${candidate}/change.diff`

/** The stored text of a source. `key` is a page's address, or else the text itself. */
export const sourceFile = (key: string): string =>
  `${SOURCES}/${createHash('sha256').update(key).digest('hex').slice(0, 16)}.txt`

/** Where a quotation stands in a text of the run folder, in UTF-16 units. */
export interface StoredQuote {
  file: string
  start: number
  end: number
}

/** The checks of one candidate alone have ids that start with `c<id>.`, and their logs lie beside its diff. */
export function checkLogFile(checkId: string): string {
  const [, candidate, rest] = /^c(\d+)\.(.*)$/.exec(checkId) ?? []
  return candidate ? `candidates/${candidate}/${rest}.log` : `checks/${checkId}.log`
}

/** The tests that a check's output named. */
export const testsFile = (log: string): string => log.replace(/\.log$/, '.tests.json')

// The names inside a run folder.

export const RESULT_PATCH = 'result.patch'

export const paperFile = (candidate: number): string => `candidates/${candidate}/paper.md`
export const diffFile = (candidate: number): string => `candidates/${candidate}/change.diff`

/** The checks of one candidate alone have ids that start with `c<id>.`, and their logs lie beside its diff. */
export function checkLogFile(checkId: string): string {
  const [, candidate, rest] = /^c(\d+)\.(.*)$/.exec(checkId) ?? []
  return candidate ? `candidates/${candidate}/${rest}.log` : `checks/${checkId}.log`
}

/** The tests that a check's output named. */
export const testsFile = (log: string): string => log.replace(/\.log$/, '.tests.json')

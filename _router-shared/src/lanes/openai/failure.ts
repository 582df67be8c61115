// Why a request to an OpenAI-compatible server failed, under the codes that DSH's own adapters use.

const DETAIL_LIMIT = 400
const OVERFLOW =
  /maximum (context|model) (length|window)|context[ _](length|window|size)[ _](has been )?exceed|exceeds?\b.{0,40}\bcontext/i
/** Refusals that would meet any worker's request, so that the endpoint is at fault. */
const UNFIT_MODEL = /model not exist|does not support tools|--enable-auto-tool-choice|--jinja/i
const QUOTA = /insufficient[ _](quota|balance|credit)|exceeded your current quota/i

export interface Failure {
  message: string
  code: string
  status?: number
  providerRetryAfterMs?: number
}

export class RequestFailed extends Error {
  readonly failure: Failure
  constructor(failure: Failure) {
    super(failure.message)
    this.failure = failure
  }
}

/** Servers word an error as `{error: {message}}`, `{error}`, `{message}`, `{detail}` or plain text. */
export function detailOf(body: string): string {
  try {
    const parsed = JSON.parse(body)
    const detail = parsed.error?.message ?? parsed.error ?? parsed.message ?? parsed.detail ?? parsed
    return typeof detail === 'string' ? detail : JSON.stringify(detail)
  } catch {
    return body
  }
}

/** One line that is safe to print on a terminal. */
export const shortLine = (text: string): string =>
  text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .slice(0, DETAIL_LIMIT)

/** `status` is absent for an error that arrived inside the stream. */
export function codeOf(detail: string, status?: number): string {
  if (status === 401 || status === 403) return 'AUTH'
  if (status === 402 || QUOTA.test(detail)) return 'QUOTA'
  if (status === 429) return 'RATE_LIMIT'
  if (OVERFLOW.test(detail)) return 'CONTEXT_WINDOW_EXCEEDED'
  if (status === 404 || UNFIT_MODEL.test(detail)) return 'UNKNOWN_MODEL'
  if (status === undefined || status >= 500) return 'SERVER'
  if (status === 408) return 'TIMEOUT'
  // Anything else, such as a redirect, means that no model is served at this address.
  return [400, 413, 422].includes(status) ? 'INVALID_REQUEST' : 'MALFORMED_RESPONSE'
}

/** Retry-After is a number of seconds or a date. */
export function retryAfterMs(header: string): number | undefined {
  const delay = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()
  return Number.isFinite(delay) && delay > 0 ? delay : undefined
}

// Why a request to an OpenAI-compatible server failed, under the codes that DSH's own adapters use.

const DETAIL_LIMIT = 400
/** Servers share no code for a full context, only a family of wordings. */
const OVERFLOW = [
  /max(imum)?[ _](allowed |supported )?(context|model|prompt|input|sequence)[ _](len|window|size|tokens)/i,
  /context[ _](length|window|size|limit)[ _](has been |is |was )?(exceed|full|overflow|reached)/i,
  /(exceed|overflow|longer than|greater than|larger than|too (long|large) for).{0,60}\bcontext(?! (cancel|deadline))/i,
  /(prompt|input|request|messages?|conversation|history)( length)?[ _](is |are |was )?too[ _](long|large)/i,
  /(prompt|input|total)[ _](token|length).{0,60}(exceed|must be <=|should be \[)/i,
  /exceed.{0,30}token limit|token limit.{0,20}exceed|too many (input |prompt )?tokens/i,
  /reduce the length of|but the configured context size|must have less than \d+ tokens|max_new_tokens` must be <=/i,
  /(上下文|输入|prompt|tokens?).{0,12}(超长|过长|超过|超出|超限)|(超过|超出).{0,12}(上下文|最大长度)/i,
]
/** A limit for each minute is worded much like one for each request. */
const THROTTLED = /rate.?limit|throttl|too many requests|per (min|day)/i

export const isOverflow = (detail: string): boolean =>
  !THROTTLED.test(detail) && OVERFLOW.some(wording => wording.test(detail))

/** Refusals that would meet any worker's request, so that the endpoint is at fault. */
const UNFIT_MODEL = /model not exist|does not support tools|--enable-auto-tool-choice|--jinja/i
const QUOTA = /insufficient[ _](quota|balance|credit)|exceeded your current quota|credit balance is too low/i

export interface Failure {
  message: string
  code: string
  status?: number
  providerRetryAfterMs?: number
}

export class RequestFailed extends Error {
  readonly failure: Failure
  /** All that the server said, which may hold a key: to be matched, and never shown. */
  readonly said: string
  constructor(failure: Failure, said = '') {
    super(failure.message)
    this.failure = failure
    this.said = said
  }
}

/** Servers word an error as `{error: {message}}`, `{error}`, `{message}`, `{detail}`, a list of these, or plain text. */
export function detailOf(body: string): string {
  try {
    const [parsed] = [JSON.parse(body)].flat()
    const detail = parsed.error?.message ?? parsed.error ?? parsed.message ?? parsed.detail ?? parsed
    // A gateway keeps the words of the server behind it apart from its own.
    const behind = parsed.error?.metadata?.raw
    const text = typeof detail === 'string' ? detail : JSON.stringify(detail)
    return typeof behind === 'string' ? `${text}: ${detailOf(behind)}` : text
  } catch {
    return body
  }
}

/** A proxy answers with a web page, of which the title says enough. */
export function withoutWebPage(text: string): string {
  const start = text.search(/<(?:!doctype html|html|head|body)\b/i)
  if (start < 0) return text
  const [, title = ''] = /<(?:title|h1)\b[^<>]*>([^<]*)/i.exec(text.slice(start)) ?? []
  return text.slice(0, start) + (title.trim() || 'HTML')
}

/** One line that is safe to print on a terminal. */
export const shortLine = (text: string): string =>
  withoutWebPage(text)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .slice(0, DETAIL_LIMIT)

/** `status` is absent for an error that arrived inside the stream. */
export function codeOf(detail: string, status?: number): string {
  if (status === 401 || status === 403) return 'AUTH'
  // A quota for each minute is worded like one that is spent.
  if (status === 429 && /(retry|try again) in|per minute/i.test(detail)) return 'RATE_LIMIT'
  if (status === 402 || QUOTA.test(detail)) return 'QUOTA'
  if (status === 429) return 'RATE_LIMIT'
  if ((status === 413 && !THROTTLED.test(detail)) || isOverflow(detail)) return 'CONTEXT_WINDOW_EXCEEDED'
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

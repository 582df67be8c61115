// One streaming request to an OpenAI-compatible URL. The key goes to that URL alone, and into no error.
import { createParser } from 'eventsource-parser'
import { getProxyForUrl } from 'proxy-from-env'
import { Agent, type Dispatcher, ProxyAgent, request } from 'undici'
import { isJsonObject, jsonIn } from '../../coerce.ts'
import type { Environment } from '../../home.ts'
import type { UrlEndpoint } from '../endpoint.ts'
import { PING_TOOL } from '../probe.ts'
import { keyOf, withoutKeys } from '../secrets.ts'
import { type Adaptation, adaptationFor, type RequestBody } from './adapt.ts'
import { codeOf, detailOf, type Failure, RequestFailed, retryAfterMs, shortLine } from './failure.ts'
import { type ChatRequest, type Chunk, readChunk } from './wire.ts'

const ERROR_BODY_LIMIT = 64_000
const EVENT_LIMIT = 16_000_000
const BLANK_LINE = '\n\n'
const LOOPBACK = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/
const MOST_ADAPTATIONS = 12
/** llama.cpp reports a template's objection as its own error. */
const ADAPTABLE = ['INVALID_REQUEST', 'SERVER']

/** What each endpoint turned out to need, so that it is refused once and not at every request. */
const learned = new WeakMap<UrlEndpoint, Adaptation[]>()

/** Throws `RequestFailed`, also when the stream ends before the answer does. */
export async function* streamChat(
  endpoint: UrlEndpoint,
  env: Environment,
  chat: ChatRequest,
  signal?: AbortSignal,
): AsyncGenerator<Chunk> {
  const key = keyOf(endpoint, env)
  const url = new URL(endpoint.baseUrl)
  url.pathname = `${url.pathname.replace(/\/$/, '')}/chat/completions`
  let dispatcher: Dispatcher | undefined
  // undici does not follow redirects unless told to.
  const post = async (body: RequestBody): Promise<Dispatcher.ResponseData> => {
    dispatcher ??= dispatcherFor(url, signal)
    const response = await request(url, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        accept: 'text/event-stream',
        'user-agent': 'router-trio',
        ...(key && { authorization: `Bearer ${key}` }),
        // Azure's deployment URLs take a key under this name.
        ...(key && url.searchParams.has('api-version') && { 'api-key': key }),
      },
      body: JSON.stringify(body),
      dispatcher,
      signal,
    })
    if (response.statusCode >= 300) throw await refusalOf(response)
    return response
  }

  try {
    yield* chunksOf((await postAdapting(endpoint, chat, post)).body)
  } catch (error) {
    const failure = error instanceof RequestFailed ? error.failure : lostConnection(error as NodeJS.ErrnoException)
    throw new RequestFailed({ ...failure, message: shortLine(withoutKeys(failure.message, key ? [key] : [])) })
  } finally {
    await dispatcher?.destroy()
  }
}

/** A change is remembered only once the server has taken the changed request. */
async function postAdapting(
  endpoint: UrlEndpoint,
  chat: ChatRequest,
  post: (body: RequestBody) => Promise<Dispatcher.ResponseData>,
): Promise<Dispatcher.ResponseData> {
  const plain = { model: endpoint.model, ...chat, stream: true, stream_options: { include_usage: true } }
  const known = learned.get(endpoint) ?? []
  for (let changes = known; ; ) {
    const body = changes.reduce<RequestBody>((last, adapt) => adapt(last), plain)
    try {
      const response = await post(body)
      if (changes !== known) learned.set(endpoint, changes)
      return response
    } catch (error) {
      const mayHelp = error instanceof RequestFailed && ADAPTABLE.includes(error.failure.code)
      const change = mayHelp && changes.length < MOST_ADAPTATIONS && adaptationFor(body, error.said)
      if (!change) throw error
      changes = [...changes, change]
    }
  }
}

/** Resolves at the first token. The headers, and the empty delta that opens a stream, are sent before any work is done. */
export async function pingUrl(endpoint: UrlEndpoint, env: Environment, signal: AbortSignal): Promise<void> {
  const tools: ChatRequest['tools'] = [{ type: 'function', function: PING_TOOL }]
  const chat: ChatRequest = { messages: [{ role: 'user', content: 'ping' }], tools, max_tokens: 1 }
  // A copy, or a server that refuses so low a limit would get none from workers either.
  for await (const { choices } of streamChat({ ...endpoint }, env, chat, signal)) {
    const [{ delta, finish_reason }] = choices
    const words = delta.content || delta.thinking || delta.reasoning_content || delta.reasoning
    // The one token may be an invisible one, such as the mark that opens the reasoning.
    if (words || delta.tool_calls.length > 0 || finish_reason) return
  }
  throw new Error('the answer held no token')
}

/** A proxy's own loopback is not this machine's, so a local model is always reached directly. */
function dispatcherFor(url: URL, signal?: AbortSignal): Dispatcher {
  const proxy = LOOPBACK.test(url.hostname) ? '' : getProxyForUrl(url.href)
  // With the signal, an abort also ends a connection that is still being made.
  const connect: object = { signal }
  if (!proxy) return new Agent({ connect })
  if (!/^https?:\/\//i.test(proxy)) {
    throw new Error(
      `only HTTP proxies are supported: set HTTP_PROXY and HTTPS_PROXY, or add ${url.hostname} to NO_PROXY`,
    )
  }
  return new ProxyAgent({ uri: proxy, proxyTunnel: false, proxyTls: connect, requestTls: connect })
}

async function refusalOf({ statusCode: status, headers, body }: Dispatcher.ResponseData): Promise<RequestFailed> {
  let text = ''
  for await (const piece of decoded(body)) {
    text += piece
    if (text.length > ERROR_BODY_LIMIT) break
  }
  const detail = headers.location
    ? `redirects are not followed; if you trust ${headers.location}, point baseUrl there`
    : detailOf(text)
  const hint = status === 404 ? ' (check the model, and whether baseUrl should end in /v1)' : ''
  const delay = retryAfterMs(String(headers['retry-after']))
  const failure = { message: `HTTP ${status}${hint}: ${detail}`, code: codeOf(withCodes(detail, text), status), status }
  return new RequestFailed({ ...failure, ...(delay && { providerRetryAfterMs: delay }) }, withCodes(detail, text))
}

/** The words of an error, with the code and the field that it names beside them. */
const withCodes = (detail: string, body: string): string =>
  [detail, ...(body.match(/(?<="(?:code|param)":\s?")[\w.[\]]+/g) ?? [])].join(' ')

const lostConnection = ({ message, code }: NodeJS.ErrnoException): Failure => ({
  message: `connection failed: ${message || code}`,
  code: /TIMEOUT/.test(`${code}`) ? 'TIMEOUT' : 'TRANSPORT',
})

async function* decoded(body: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder()
  for await (const bytes of body) yield decoder.decode(bytes, { stream: true })
}

async function* chunksOf(body: AsyncIterable<Uint8Array>): AsyncGenerator<Chunk> {
  const events: string[] = []
  const sse = createParser({ onEvent: ({ data }) => events.push(data), maxBufferSize: EVENT_LIMIT })
  let unstreamed = ''
  let started = false
  let finished = false
  for await (const piece of withBlankLine(decoded(body))) {
    if (!started && unstreamed.length < EVENT_LIMIT) unstreamed += piece
    sse.feed(piece)
    for (const data of events.splice(0).filter(Boolean)) {
      if (data.trim() === '[DONE]') return
      // Half an event at the very end is a lost connection.
      if (piece === BLANK_LINE && started && jsonIn(data) === undefined) break
      const chunk = chunkOf(data, !started)
      started = true
      finished ||= Boolean(chunk.choices[0].finish_reason)
      yield chunk
    }
  }
  if (finished) return
  if (started) throw new Error('the answer broke off')
  if (!unstreamed.trimStart().startsWith('{')) {
    throw new RequestFailed({ message: 'the answer was no chat completion: check baseUrl', code: 'MALFORMED_RESPONSE' })
  }
  // Some servers do not stream when they are given tools.
  const whole = chunkOf(unstreamed, true)
  if (!unstreamed.includes('"choices"')) throw notACompletion(unstreamed)
  yield whole
}

/** Some servers leave out the one that ends their last event. */
async function* withBlankLine(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  yield* pieces
  yield BLANK_LINE
}

const notACompletion = (data: string): RequestFailed =>
  new RequestFailed({ message: `not a chat completion: ${data}`, code: 'MALFORMED_RESPONSE' })

function chunkOf(data: string, isFirst: boolean): Chunk {
  const chunk = jsonIn(data)
  if (!isJsonObject(chunk)) throw notACompletion(data)
  if (!chunk.error && chunk.object !== 'error') return readChunk(chunk, isFirst)
  const detail = detailOf(data)
  // The headers said 200, so the real status, if any, is in the error.
  const { code } = isJsonObject(chunk.error) ? chunk.error : chunk
  const status = /^[45]\d\d$/.test(`${code}`) ? Number(code) : undefined
  const failure = { message: `the server reported: ${detail}`, code: codeOf(withCodes(detail, data), status) }
  throw new RequestFailed({ ...failure, ...(status && { status }) })
}

// One streaming request to an OpenAI-compatible URL. The key goes to that URL alone, and into no error.
import { createParser } from 'eventsource-parser'
import { getProxyForUrl } from 'proxy-from-env'
import { Agent, type Dispatcher, ProxyAgent, request } from 'undici'
import type { Environment } from '../../home.ts'
import type { UrlEndpoint } from '../endpoint.ts'
import { keyOf, withoutKeys } from '../secrets.ts'
import { codeOf, detailOf, type Failure, RequestFailed, retryAfterMs, shortLine } from './failure.ts'
import { type ChatRequest, type Chunk, parseChunk } from './wire.ts'

const ERROR_BODY_LIMIT = 64_000
const EVENT_LIMIT = 16_000_000
const LOOPBACK = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/

/** Throws `RequestFailed`, also when the stream ends before the answer does. */
export async function* streamChat(
  endpoint: UrlEndpoint,
  env: Environment,
  chat: ChatRequest,
  signal?: AbortSignal,
): AsyncGenerator<Chunk> {
  const key = keyOf(endpoint, env)
  const url = new URL(`${endpoint.baseUrl}/chat/completions`)
  let dispatcher: Dispatcher | undefined
  // undici does not follow redirects unless told to.
  const post = async (fields: object): Promise<Dispatcher.ResponseData> => {
    dispatcher ??= dispatcherFor(url, signal)
    const response = await request(url, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        accept: 'text/event-stream',
        'user-agent': 'router-trio',
        ...(key && { authorization: `Bearer ${key}` }),
      },
      body: JSON.stringify({ model: endpoint.model, ...fields, stream: true, stream_options: { include_usage: true } }),
      dispatcher,
      signal,
    })
    if (response.statusCode >= 300) throw await refusalOf(response)
    return response
  }

  try {
    const { max_tokens, ...rest } = chat
    const response = await post(chat).catch((error: Error) => {
      // OpenAI's reasoning models know the limit only by a name that other servers ignore.
      if (!max_tokens || !/use 'max_completion_tokens'/i.test(error.message)) throw error
      return post({ ...rest, max_completion_tokens: max_tokens })
    })
    yield* chunksOf(response.body)
  } catch (error) {
    const failure = error instanceof RequestFailed ? error.failure : lostConnection(error as NodeJS.ErrnoException)
    throw new RequestFailed({ ...failure, message: shortLine(withoutKeys(failure.message, key ? [key] : [])) })
  } finally {
    await dispatcher?.destroy()
  }
}

/** Resolves at the first token. The headers, and the empty delta that opens a stream, are sent before any work is done. */
export async function pingUrl(endpoint: UrlEndpoint, env: Environment, signal: AbortSignal): Promise<void> {
  const chat: ChatRequest = { messages: [{ role: 'user', content: 'ping' }], max_tokens: 1 }
  for await (const { choices } of streamChat(endpoint, env, chat, signal)) {
    const { delta, finish_reason } = choices?.[0] ?? {}
    // The one token may be an invisible one, such as the mark that opens the reasoning.
    if (delta?.content || delta?.reasoning_content || delta?.reasoning || finish_reason) return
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
  return new RequestFailed({
    message: `HTTP ${status}${hint}: ${detail}`,
    code: codeOf(detail, status),
    status,
    ...(delay && { providerRetryAfterMs: delay }),
  })
}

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
  let started = false
  let finished = false
  for await (const piece of decoded(body)) {
    sse.feed(piece)
    for (const data of events.splice(0).filter(Boolean)) {
      if (data.trim() === '[DONE]') return
      const chunk = chunkOf(data)
      started = true
      finished ||= Boolean(chunk.choices?.[0]?.finish_reason)
      yield chunk
    }
  }
  if (finished) return
  if (started) throw new Error('the answer broke off')
  throw new RequestFailed({ message: 'the answer was not an event stream: check baseUrl', code: 'MALFORMED_RESPONSE' })
}

function chunkOf(data: string): Chunk {
  let chunk: Chunk
  try {
    chunk = parseChunk(JSON.parse(data))
  } catch {
    // The parser's own message could quote part of a key, which would escape being blanked.
    throw new RequestFailed({ message: `not a chat completion: ${data}`, code: 'MALFORMED_RESPONSE' })
  }
  if (!chunk.error) return chunk
  const detail = detailOf(data)
  throw new RequestFailed({ message: `the server reported: ${detail}`, code: codeOf(detail) })
}

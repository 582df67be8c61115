import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setImmediate as breathe } from 'node:timers/promises'
import { pingUrl, streamChat } from '../../_router-shared/src/lanes/openai/client.ts'
import { isOverflow } from '../../_router-shared/src/lanes/openai/failure.ts'
import { seeded } from '../../scripts/random.ts'
import { delta, events, openStream, refuse, saying, stalling, startServer, stream } from './servers.ts'

const env = { LLM_AUTH: 'sk/0123456789+abcdef' }
const endpointAt = baseUrl => ({ kind: 'url', baseUrl, model: 'm', apiKeyEnv: 'LLM_AUTH' })
const { signal } = new AbortController()

async function serve(t, handle) {
  const server = await startServer(handle)
  t.after(server.stop)
  return server
}

async function ask({ url }) {
  let text = ''
  for await (const { choices } of streamChat(endpointAt(url), env, { messages: [] })) text += choices[0].delta.content
  return text
}

const failureOf = async (t, handle) => ask(await serve(t, handle)).then(assert.fail, error => error.failure)

function setVariables(t, variables) {
  const { env: before } = process
  process.env = variables
  t.after(() => (process.env = before))
}

test('an answer is the same wherever the network splits it, with CRLF, comments and no closing mark', async t => {
  const random = seeded(3)
  const text = `: keep-alive\n\n${events([delta({ content: '你好' }), delta({ content: '，🌍' }, 'stop')])}`
  const bytes = Buffer.from(text.replaceAll('\n', '\r\n'))
  const server = await serve(t, async response => {
    openStream(response)
    for (let start = 0, end = 0; start < bytes.length; start = end) {
      end = start + 1 + Math.floor(random() * 6)
      response.write(bytes.subarray(start, end))
      await breathe()
    }
    response.end()
  })
  for (let round = 0; round < 10; round++) assert.equal(await ask(server), '你好，🌍')
})

test("refusals get the host's codes", async t => {
  const cases = [
    [401, 'bad key', 'AUTH'],
    [402, 'Insufficient Balance', 'QUOTA'],
    [429, 'You exceeded your current quota', 'QUOTA'],
    [429, 'You exceeded your current quota. Please retry in 37s.', 'RATE_LIMIT'],
    [500, 'Client.Timeout exceeded or context cancellation while reading body', 'SERVER'],
    [429, 'slow down', 'RATE_LIMIT'],
    [503, 'Loading model', 'SERVER'],
    [404, 'model "m" not found, try pulling it first', 'UNKNOWN_MODEL'],
    [400, 'm does not support tools', 'UNKNOWN_MODEL'],
    [400, "This model's maximum context length is 8192 tokens.", 'CONTEXT_WINDOW_EXCEEDED'],
    [400, 'request (9000 tokens) exceeds the available context size (8192 tokens)', 'CONTEXT_WINDOW_EXCEEDED'],
    [400, 'Your credit balance is too low to access the API', 'QUOTA'],
    [413, 'Payload Too Large', 'CONTEXT_WINDOW_EXCEEDED'],
    [413, 'Request too large on tokens per minute (TPM)', 'INVALID_REQUEST'],
    [400, 'something else', 'INVALID_REQUEST'],
  ]
  for (const [status, message, code] of cases) {
    const failure = await failureOf(t, response => refuse(response, status, message))
    assert.deepEqual([failure.status, failure.code, failure.message.endsWith(message)], [status, code, true])
  }
})

test('Retry-After may be a date', async t => {
  const headers = { 'retry-after': new Date(Date.now() + 600_000).toUTCString() }
  const { providerRetryAfterMs } = await failureOf(t, response => refuse(response, 503, 'later', headers))
  assert.ok(providerRetryAfterMs > 500_000 && providerRetryAfterMs <= 600_000)
})

test('an answer that breaks off, a web page and an error inside the stream are failures', async t => {
  const half = delta({ content: 'half' })
  assert.equal((await failureOf(t, response => openStream(response).end(events([half])))).code, 'TRANSPORT')
  assert.match((await failureOf(t, response => response.end('<html></html>'))).message, /check baseUrl/)
  const inside = await failureOf(t, response => stream(response, [half, { error: { message: 'out of memory' } }]))
  assert.deepEqual(inside, { code: 'SERVER', message: 'the server reported: out of memory' })
})

test('an endless error body is cut short', async t => {
  const { message } = await failureOf(t, response => response.writeHead(500).write('\x1b[31mx'.repeat(100_000)))
  assert.ok(message.length <= 400 && !message.includes('\x1b'))
})

test('no error holds the key, however the server echoes it', async t => {
  const key = env.LLM_AUTH
  const echoes = [
    response => refuse(response, 401, `${'x'.repeat(372)} ${key}`),
    response => response.writeHead(401).end(`{"sent": "${key.replace('/', '\\/')}"}`),
    response => response.writeHead(502).end(`<p>${key}</p>`),
    response => response.writeHead(302, { location: `/login?key=${encodeURIComponent(key)}` }).end(),
    response => stream(response, [{ error: key }]),
    response => stream(response, [`${key} is no JSON`]),
  ]
  for (const echo of echoes) assert.match((await failureOf(t, echo)).message, /^[^+%]*\[key\][^+%]*$/)
})

test('a redirect is not followed', async t => {
  const other = await serve(t, saying('elsewhere'))
  const { message } = await failureOf(t, response => response.writeHead(307, { location: other.url }).end())
  assert.match(message, /HTTP 307: redirects are not followed/)
  assert.equal(other.requests.length, 0)
})

test('a ping offers a tool, asks for one token and waits for it, not for the headers or the opening delta', async t => {
  let tokenSent = false
  const server = await serve(t, response => {
    stalling(response)
    setTimeout(() => {
      tokenSent = true
      response.write(events([delta({ reasoning: 'Hm' })]))
    }, 150)
  })
  await pingUrl(endpointAt(server.url), env, signal)
  assert.ok(tokenSent)
  const [{ body, closed }] = server.requests
  assert.deepEqual([body.max_tokens, body.stream, body.tools.length], [1, true, 1])
  await closed
})

test('an abort closes the connection of a stalled request', async t => {
  const stop = new AbortController()
  const server = await serve(t, () => stop.abort())
  await assert.rejects(pingUrl(endpointAt(server.url), env, stop.signal))
  await server.requests[0].closed
  await assert.rejects(pingUrl(endpointAt(server.url), env, stop.signal))
  assert.equal(server.requests.length, 1)
})

test('a server that knows the limit only as max_completion_tokens is asked again that way', async t => {
  const server = await serve(t, (response, { body }) =>
    body.max_tokens
      ? refuse(response, 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
      : stream(response, [delta({}, 'length')]),
  )
  await pingUrl(endpointAt(server.url), env, signal)
  assert.equal(server.requests[1].body.max_completion_tokens, 1)
})

test('the proxy variables hold for a remote address, and never for one on this machine', async t => {
  const proxy = await serve(t, saying('by proxy'))
  const local = await serve(t, saying('direct'))
  setVariables(t, { HTTP_PROXY: proxy.origin })
  assert.equal(await ask({ url: 'http://model.invalid/v1' }), 'by proxy')
  assert.equal(proxy.requests[0].url, 'http://model.invalid/v1/chat/completions')
  assert.equal(await ask(local), 'direct')
})

test("the query of a URL stays at its end, and Azure's gets the key under its own name too", async t => {
  const server = await serve(t, saying('ok'))
  await ask({ url: `${server.url}?api-version=2024-10-21` })
  await ask({ url: server.origin })
  assert.deepEqual(
    server.requests.map(({ url, headers }) => [url, headers['api-key']]),
    [
      ['/v1/chat/completions?api-version=2024-10-21', env.LLM_AUTH],
      ['/chat/completions', undefined],
    ],
  )
})

test('an unstreamed answer and a last event without its blank line are read, and other JSON is not', async t => {
  const answering = async text => ask(await serve(t, response => response.end(text)))
  const whole = { choices: [{ message: { role: 'assistant', content: 'whole' } }] }
  assert.equal(await answering(JSON.stringify(whole, null, 2)), 'whole')
  assert.equal(await answering(events([delta({ content: 'last' }, 'stop')]).trimEnd()), 'last')
  await assert.rejects(answering(`${events([delta({ content: 'a' })])}data: {"choi`), /broke off/)
  await assert.rejects(answering('{"status": "ok"}'), /not a chat completion/)
  await assert.rejects(answering('{"error": {"code": 429, "message": "later"}}'), e => e.failure.code === 'RATE_LIMIT')
})

test('a full context is known by its common wordings, and a rate limit is not taken for one', () => {
  const full = [
    'Invalid request: Your request exceeded model token limit: 10000 (requested: 11000)',
    'prompt is too long: 213462 tokens > 200000 maximum',
    'Input is too long for requested model.',
    'Your input exceeds the context window of this model',
    'The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)',
    "This model's maximum prompt length is 131072 but the request contains 537812 tokens",
    'Please reduce the length of the messages or completion',
    'Input length 9 exceeds the maximum allowed input length of 8 tokens.',
    "The input (9 tokens) is longer than the model's context length (8 tokens).",
    'tokens to keep from the initial prompt is greater than the context length',
    'prompt token count of 9 exceeds the limit of 8',
    'invalid params, context window exceeds limit',
    'Prompt has 9 tokens, but the configured context size is 8 tokens',
    'Range of input length should be [1, 30720]',
    'context_length_exceeded',
    'request_too_large',
    'Prompt 超长',
  ]
  const others = ['ThrottlingException: Too many tokens, please wait', 'Rate limit: token limit exceeded', 'bad tool']
  assert.deepEqual([...full, ...others].filter(isOverflow), full)
})

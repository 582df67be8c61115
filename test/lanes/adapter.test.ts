// The adapter between the host's blocks and a server's dialect, against loopback servers and without a host.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { urlAdapter } from '../../_router-shared/src/host/lanes/adapter.ts'
import { mended, metered } from '../../_router-shared/src/host/ultra/requests.ts'
import { delta, events, openStream, refuse, saying, startServer, stream } from './servers.ts'

const said = text => ({ role: 'user', content: [{ type: 'text', text }] })
const parameters = {
  type: 'object',
  properties: { path: { type: 'string', minLength: 1 }, minLength: { type: 'number' } },
}
const REQUEST = { system: 'Be brief.', messages: [said('go')], tools: [{ name: 'read', description: '', parameters }] }
const call = (fields, name, args) => delta({ tool_calls: [{ ...fields, function: { name, arguments: args } }] })

async function collect(chunks) {
  const all = []
  for await (const chunk of chunks) all.push(chunk)
  const blocks = all.flatMap(chunk => chunk.block ?? [])
  const calls = blocks.filter(block => block.type === 'tool-call')
  return { blocks, calls, usage: all.find(chunk => chunk.usage)?.usage, ...all.at(-1) }
}

async function connect(t, handle) {
  const server = await startServer(handle)
  t.after(server.stop)
  const adapter = urlAdapter({ kind: 'url', baseUrl: server.url, model: 'm' }, {})
  return { ...server, ask: (request = REQUEST) => collect(mended(adapter.stream(request), request)) }
}
const answerTo = async (t, ...chunks) => (await connect(t, response => stream(response, chunks))).ask()

/** The next request, as the host makes it. */
function after({ blocks, calls, replayState }, ...more) {
  const results = calls.map(({ id }) => ({ type: 'tool-result', toolCallId: id, content: said('text').content }))
  const turn = [
    { role: 'assistant', content: blocks, source: { replayState } },
    { role: 'user', content: results },
  ]
  return { ...REQUEST, temperature: 0, messages: [...REQUEST.messages, ...turn, ...more] }
}

test('content in parts is read as reasoning and text', async t => {
  const thought = { type: 'thinking', thinking: [{ type: 'text', text: 'Hm.' }] }
  const { blocks } = await answerTo(
    t,
    delta({ content: [thought, { type: 'text', text: 'A' }] }),
    delta({ content: 'B' }),
  )
  assert.deepEqual(blocks, [
    { type: 'reasoning', text: 'Hm.' },
    { type: 'text', text: 'AB' },
  ])
})

const [A, B] = ['{"path":"a"}', '{"path":"b"}']
const TWO_CALLS = {
  'as objects': [call({ index: 0 }, 'read', { path: 'a' }), call({ index: 1 }, 'read', { path: 'b' })],
  'glued together': [call({ index: 0, id: 'x' }, 'read', A + B)],
  'without index or id': [call({}, 'read', A), call({}, 'read', B)],
  'under one id': [call({ index: 0, id: 'x' }, 'read', A), call({ index: 1, id: 'x' }, 'read', B)],
  'with a new id for each piece': ['{"path"', ':"a"}', B].map((piece, id) => call({ index: 0, id }, 'read', piece)),
  'with a new index for each piece': [
    call({ index: 0 }, 'read', '{}'),
    call({ index: 1 }, null, A),
    call({ index: 2 }, 'read', B),
  ],
  'as all there is so far': [
    call({ index: 0 }, 'read', '{"pa'),
    call({ index: 0 }, null, A),
    call({ index: 1 }, 'read', B),
  ],
  'with null for an optional': [
    call({ index: 0 }, 'read', '{"path":"a","minLength":null}'),
    call({ index: 1 }, 'read', B),
  ],
}
for (const [how, chunks] of Object.entries(TWO_CALLS)) {
  test(`two calls whose arguments come ${how} are two calls`, async t => {
    const { calls, reason } = await answerTo(t, ...chunks, delta({}, 'stop'))
    assert.deepEqual([calls.map(each => each.arguments), reason.kind], [[A, B], 'tool-calls'])
    assert.notEqual(calls[0].id, calls[1].id)
  })
}

test('an unknown finish reason is a failure, and other words for an ordinary end are not', async t => {
  const ends = {
    eos: 'stop',
    STOP: 'stop',
    model_length: 'max-tokens',
    network_error: 'SERVER',
    sensitive: 'CONTENT_FILTER',
  }
  for (const [finish, expected] of Object.entries({
    ...ends,
    model_context_window_exceeded: 'CONTEXT_WINDOW_EXCEEDED',
  })) {
    const { reason } = await answerTo(t, delta({ content: 'x' }, finish))
    assert.equal(reason.failure?.code ?? reason.kind, expected)
  }
})

test("a server's own fields go back on the message and the call that they came with, put together", async t => {
  const detail = fields => delta({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }], channel: 'x' })
  const extra_content = { google: { thought_signature: 'c2ln' } }
  const pieces = [{ text: 'ha', signature: null }, { text: 'ha' }, { signature: 'sig' }].map(detail)
  const chunks = [
    ...pieces,
    call({ index: 0, id: 'a', extra_content }, 'read', A),
    call({ index: 1, id: 'b' }, 'read', B),
  ]
  const { ask, requests } = await connect(t, response => stream(response, chunks))
  await ask(after(await ask()))
  assert.deepEqual(requests[1].body.messages[2], {
    role: 'assistant',
    content: '',
    reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'haha', signature: 'sig' }],
    tool_calls: [
      { id: 'a', type: 'function', function: { name: 'read', arguments: A }, extra_content },
      { id: 'b', type: 'function', function: { name: 'read', arguments: B } },
    ],
  })
})

const anyMessage = fits => body => body.messages.some(fits)
const OBJECTIONS = [
  [
    { detail: [{ loc: ['body', 'stream_options', 'include_usage'], msg: 'Extra inputs are not permitted' }] },
    body => body.stream_options,
  ],
  [{ error: { message: 'This value is not supported.', param: 'temperature' } }, body => 'temperature' in body],
  [{ message: "'stream' is not supported with tools" }, body => body.stream || body.stream_options],
  [{ message: "messages.2: property 'reasoning' is unsupported" }, anyMessage(message => 'reasoning' in message)],
  [
    [{ error: { message: 'Unknown name "minLength" at tools[0]' } }],
    body => body.tools[0].function.parameters.properties.path.minLength,
  ],
  [
    { message: "Unexpected role 'user' after role 'tool'" },
    anyMessage(({ role }, at, all) => role === 'user' && all[at - 1]?.role === 'tool'),
  ],
  [{ message: 'System role not supported' }, anyMessage(({ role }) => role === 'system')],
  [
    { message: 'Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9.' },
    anyMessage(({ tool_call_id: id }) => id && id.length !== 9),
  ],
  [{ message: 'text content blocks must be non-empty' }, anyMessage(({ content }) => content === '')],
  [
    { message: 'function_response.name: Name cannot be empty.' },
    anyMessage(({ role, name }) => role === 'tool' && name !== 'read'),
  ],
]

test('a server with every objection gets what it asks for, loses nothing else, and refuses each thing once', async t => {
  let refusals = 0
  const { ask, requests } = await connect(t, (response, { body }) => {
    const [objection] = OBJECTIONS.find(([, applies]) => applies(body)) ?? []
    if (!objection) return stream(response, [delta({ reasoning: 'Hm.' }), call({ id: 'call_1' }, 'read', A)])
    refusals++
    response.writeHead(400).end(JSON.stringify(objection))
  })
  const next = after(await ask(), said('Hurry.'))
  for (const _ of [1, 2]) assert.equal((await ask(next)).reason.kind, 'tool-calls')
  assert.equal(refusals, OBJECTIONS.length)
  const { messages, tools } = requests.at(-1).body
  assert.deepEqual(
    messages.map(({ content }) => content),
    ['Be brief.\n\ngo', null, 'text', 'I have the results.', 'Hurry.'],
  )
  assert.equal(messages[1].tool_calls[0].id, messages[2].tool_call_id)
  assert.deepEqual(Object.keys(tools[0].function.parameters.properties), ['path', 'minLength'])
})

test('tools are never dropped, and a change that did not help is not kept', async t => {
  const message = 'tools are not supported with stream_options'
  const { ask, requests } = await connect(t, response =>
    requests.length > 2 ? saying('ok')(response) : refuse(response, 400, message),
  )
  assert.equal((await ask()).reason.failure.message, `HTTP 400: ${message}`)
  await ask()
  assert.deepEqual(
    requests.map(({ body }) => [body.tools.length, 'stream_options' in body]),
    [
      [1, true],
      [1, false],
      [1, true],
    ],
  )
})

test('thinking is counted once, whether it is in the completion, beside it or only in the total', async t => {
  const details = reasoning_tokens => ({ completion_tokens_details: { reasoning_tokens } })
  for (const counts of [
    { completion_tokens: 510, ...details(500) },
    details(500),
    { total_tokens: 610 },
    { completion_tokens: '510' },
  ]) {
    const usage = { prompt_tokens: 100, completion_tokens: 10, ...counts }
    assert.equal((await answerTo(t, { ...delta({ content: 'x' }, 'stop'), usage })).usage.outputTokens, 510)
  }
})

test('a stream that breaks off in a tool call is counted, and a refusal is not', async t => {
  const half = events([call({ index: 0 }, 'read', 'x'.repeat(4000))])
  const { usage, reason } = await (await connect(t, response => openStream(response).end(half))).ask()
  assert.ok(reason.kind === 'error' && usage.outputTokens >= 1000 && usage.inputTokens > 0)
  assert.equal((await (await connect(t, response => refuse(response, 503, 'later'))).ask()).usage, undefined)
})

test("on any provider, a cut-off or cancelled answer is estimated, and a full context gets the host's code", async () => {
  const failed = message => ({
    type: 'finish',
    reason: { kind: 'error', failure: { code: 'INVALID_REQUEST', message } },
  })
  const text = { type: 'text-delta', index: 0, text: 'x'.repeat(398) }
  const spent = []
  const meter = chunks => metered(chunks, REQUEST, ({ output }, brokeOff) => spent.push([output, brokeOff]))
  await collect(meter([failed('refused')]))
  await collect(meter([text, { type: 'usage', usage: { inputTokens: 0, outputTokens: 0 } }, failed('lost')]))
  for await (const _ of meter([text, text])) break
  await collect(
    meter([
      { type: 'usage', usage: { outputTokens: 7 } },
      { type: 'finish', reason: { kind: 'stop' } },
    ]),
  )
  assert.deepEqual(spent, [
    [100, true],
    [100, true],
    [7, false],
  ])
  const { reason } = await collect(mended([failed('exceeded model token limit: 8')], REQUEST))
  assert.equal(reason.failure.code, 'CONTEXT_WINDOW_EXCEEDED')
})

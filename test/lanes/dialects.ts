// Scripted servers in four dialects. Each asks for two tool calls, then answers, and refuses what the real one refuses.
import { delta, refuse, stream } from './servers.ts'

const COMMON_FIELDS = ['model', 'messages', 'tools', 'stream', 'stream_options', 'max_tokens', 'temperature', 'stop']
const call = (index, fields) => delta({ tool_calls: [{ index, ...fields }] })
const opening = (id, args = '') => ({ id, type: 'function', function: { name: 'read', arguments: args } })
const more = args => ({ function: { arguments: args } })
const ARGS = ['{"file_path":"a.txt"}', '{"file_path":"b.txt"}']

function parses(text) {
  try {
    return typeof JSON.parse(text) === 'object'
  } catch {
    return false
  }
}
const garbledCall = ({ messages }) =>
  messages.flatMap(message => message.tool_calls ?? []).some(({ function: { arguments: args } }) => !parses(args))

export const DIALECTS = {
  DeepSeek: {
    reasoningField: 'reasoning_content',
    cached: 60,
    refusal: ({ messages }) =>
      messages.some(message => message.tool_calls && message.reasoning_content === undefined) &&
      'The `reasoning_content` in the thinking mode must be passed back to the API.',
    calls: [
      delta({ role: 'assistant', content: null, reasoning_content: '' }),
      delta({ content: null, reasoning_content: '先读' }),
      delta({ content: null, reasoning_content: '文件' }),
      ...ARGS.flatMap((args, index) => [
        call(index, opening(`call_0${index}`)),
        call(index, more(args.slice(0, 7))),
        call(index, more(args.slice(7))),
      ]),
    ],
    end: finish => [
      {
        ...delta({ content: '', reasoning_content: null }, finish),
        usage: { prompt_tokens: 100, completion_tokens: 9, prompt_cache_hit_tokens: 60, prompt_cache_miss_tokens: 40 },
      },
    ],
  },
  vLLM: {
    reasoningField: 'reasoning',
    cached: 48,
    refusal: body =>
      (body.tools?.length === 0 && '`tools` must not be empty') || (garbledCall(body) && 'JSONDecodeError'),
    calls: [
      delta({ role: 'assistant', content: '' }),
      delta({ reasoning: '先读文件', tool_calls: [] }),
      ...ARGS.flatMap((args, index) => [
        call(index, { id: `chatcmpl-tool-${index}`, type: 'function', function: { name: 'read' } }),
        call(index, { id: null, function: { name: null, arguments: args } }),
      ]),
    ],
    end: finish => [
      delta({ content: '' }, finish),
      {
        choices: [],
        usage: { prompt_tokens: 100, completion_tokens: 9, prompt_tokens_details: { cached_tokens: 48 } },
      },
    ],
  },
  'llama.cpp': {
    reasoningField: 'reasoning_content',
    cached: 30,
    refusal: body =>
      (garbledCall(body) && 'Failed to parse tool call arguments as JSON') ||
      (body.messages.some(({ role }, index) => role === 'user' && body.messages[index - 1]?.role === 'user') &&
        'Conversation roles must alternate user/assistant/user/assistant/...'),
    calls: [
      delta({ role: 'assistant', content: null }),
      delta({ reasoning_content: '先读文件' }),
      ...ARGS.flatMap((args, index) => [call(index, opening(`Xq${index}`, '{')), call(index, more(args.slice(1)))]),
    ],
    end: finish => [
      delta({}, finish),
      { choices: [], usage: { prompt_tokens: 100, completion_tokens: 9 }, timings: { cache_n: 30, prompt_n: 70 } },
    ],
  },
  Ollama: {
    reasoningField: 'reasoning',
    cached: 0,
    refusal: body =>
      (garbledCall(body) && 'invalid tool call arguments') ||
      (body.messages.some(message => message.content === null && !message.tool_calls) &&
        'invalid message content type'),
    // Whole calls, which some versions all number 0 and end with "stop".
    calls: [
      delta({ role: 'assistant', content: '', reasoning: '先读文件' }),
      ...ARGS.map((args, index) => call(0, opening(`call_x${index}`, args))),
    ],
    end: () => [
      delta({ role: 'assistant', content: '' }, 'stop'),
      { choices: [], usage: { prompt_tokens: 100, completion_tokens: 9 } },
    ],
  },
}

export const speaking =
  ({ refusal, calls, end }) =>
  (response, { body }) => {
    const foreign = Object.keys(body).find(field => !COMMON_FIELDS.includes(field))
    const problem = foreign ? `unknown field ${foreign}` : refusal(body)
    if (problem) return refuse(response, 400, problem)
    const results = body.messages.filter(message => message.role === 'tool').map(message => message.content)
    const chunks =
      results.length === 0 ? [...calls, ...end('tool_calls')] : [delta({ content: results.join('|') }), ...end('stop')]
    stream(response, chunks)
  }

// A chat-completions server on loopback, which answers from a script and keeps what it was sent.
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text as readText } from 'node:stream/consumers'

export interface OfferedSchema {
  type?: string
  enum?: unknown[]
  required?: string[]
  properties?: Record<string, OfferedSchema>
}

interface ReceivedChat {
  model: string
  messages: { role: string; content?: string | { text?: string }[] | null; tool_call_id?: string }[]
  tools?: { function: { name: string; parameters: OfferedSchema } }[]
}

export interface SeenRequest {
  model: string
  /** All that its messages say. */
  text: string
  /** The parameters of each tool that it offers. */
  tools: Map<string, OfferedSchema>
  /** How many replies its conversation has had. */
  step: number
  /** `tool` is undefined for a result that names no call of ours. */
  results: { tool?: string; text: string }[]
}

export type ScriptedCall = [tool: string, args: object]

export interface ModelServer {
  url: string
  requests: SeenRequest[]
  close(): void
}

const contentOf = ({ content }: ReceivedChat['messages'][number]): string =>
  Array.isArray(content) ? content.map(part => part.text ?? '').join('') : (content ?? '')

/** When `script` gives no calls, the reply is a word of text. */
export async function serveModel(script: (request: SeenRequest) => ScriptedCall[]): Promise<ModelServer> {
  const requests: SeenRequest[] = []
  const toolOfCall = new Map<string | undefined, string>()

  function see({ model, messages, tools = [] }: ReceivedChat): SeenRequest {
    return {
      model,
      text: messages.map(contentOf).join('\n'),
      tools: new Map(tools.map(tool => [tool.function.name, tool.function.parameters])),
      step: messages.filter(({ role }) => role === 'assistant').length,
      results: messages
        .filter(({ role }) => role === 'tool')
        .map(message => ({ tool: toolOfCall.get(message.tool_call_id), text: contentOf(message) })),
    }
  }

  async function answer(req: IncomingMessage, res: ServerResponse): Promise<void> {
    const request = see(JSON.parse(await readText(req)))
    requests.push(request)
    if (request.results.some(({ tool }) => !tool)) throw new Error('a tool result came without its tool_call_id')
    const calls = script(request).map(([name, args], index) => {
      const id = `call_${toolOfCall.size}`
      toolOfCall.set(id, name)
      return { index, id, type: 'function', function: { name, arguments: JSON.stringify(args) } }
    })
    const delta = { role: 'assistant', ...(calls.length > 0 ? { tool_calls: calls } : { content: 'Done.' }) }
    const chunks = [
      { choices: [{ index: 0, delta }] },
      {
        choices: [{ index: 0, delta: {}, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }],
        usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
      },
    ]
    res.writeHead(200, { 'content-type': 'text/event-stream' })
    res.end([...chunks.map(chunk => JSON.stringify(chunk)), '[DONE]'].map(data => `data: ${data}\n\n`).join(''))
  }

  const server = createServer((req, res) =>
    answer(req, res).catch(({ message }: Error) => {
      res.writeHead(400, { 'content-type': 'application/json' }).end(JSON.stringify({ error: { message } }))
    }),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
  return { url, requests, close: () => server.close().closeAllConnections() }
}

// Offers models on a local socket, and uses those of one. GET gives the offer; POST answers with a JSON line a chunk.
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse, request as send } from 'node:http'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'
import { parser } from '../../schema.ts'
import { estimateTokens } from '../price.ts'
import { type ModelOffer, type ModelSource, type ProxyAnswer, ProxyRequestSchema } from './models.ts'

const MOST_REQUEST_BYTES = 32 * 2 ** 20

type ProxyLine = { chunk: object } | { answer: ProxyAnswer }

const parseRequest = parser(ProxyRequestSchema)

/** Not named `.sock`: commands that have the network are shown every such file. */
export const socketIn = (folder: string): string =>
  join(process.platform === 'win32' ? '\\\\.\\pipe' : '', folder, 'model')

/** The returned function ends the requests under way, and resolves once each has been accounted for. */
export async function serveModels(source: ModelSource, socket: string): Promise<() => Promise<void>> {
  const underWay = new Set<Promise<void>>()

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method === 'GET') return void response.end(JSON.stringify(source.offer))
    if (!(Number(request.headers['content-length']) <= MOST_REQUEST_BYTES))
      throw new Error(`a request must state its length, and may have ${MOST_REQUEST_BYTES / 2 ** 20} MB`)
    const hungUp = new AbortController()
    response.once('close', () => hungUp.abort())
    const write = (line: ProxyLine): void => void response.write(`${JSON.stringify(line)}\n`)
    write({ answer: await source.ask(parseRequest(await json(request)), chunk => write({ chunk }), hungUp.signal) })
    response.end()
  }

  const server = createServer((request, response) => {
    const answering: Promise<void> = answer(request, response)
      .catch(({ message }: Error) => {
        const refusal: ProxyLine = { answer: { failure: { code: 'INVALID_REQUEST', message } } }
        response.end(`${JSON.stringify(refusal)}\n`)
      })
      .finally(() => underWay.delete(answering))
    underWay.add(answering)
  })
  await once(server.listen(socket), 'listening')
  return async () => {
    server.close().closeAllConnections()
    await Promise.all(underWay)
  }
}

async function call(socketPath: string, body?: string, signal?: AbortSignal): Promise<IncomingMessage> {
  const request = send({ socketPath, method: body ? 'POST' : 'GET', agent: false, signal })
  // Once the response has begun, it reports the same error.
  const [response] = await once(request.on('error', () => {}).end(body), 'response')
  return response
}

export async function connectModels(socket: string): Promise<ModelSource> {
  return {
    offer: (await json(await call(socket))) as ModelOffer,
    async ask(request, onChunk, signal) {
      if (signal.aborted) return {}
      let written = ''
      let message = 'the answer broke off'
      try {
        for await (const text of createInterface({ input: await call(socket, JSON.stringify(request), signal) })) {
          const line: ProxyLine = JSON.parse(text)
          if ('answer' in line) return line.answer
          const { text: words, argumentsDelta } = line.chunk as Record<string, string>
          written += words ?? argumentsDelta ?? ''
          onChunk(line.chunk)
        }
      } catch (error) {
        message = (error as Error).message
      }
      return {
        usage: { input: estimateTokens(request), cached: 0, output: estimateTokens(written), estimated: true },
        failure: signal.aborted ? undefined : { code: 'TRANSPORT', message: `the model's proxy failed: ${message}` },
      }
    },
  }
}

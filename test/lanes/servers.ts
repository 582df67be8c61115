// Loopback servers that answer chat requests byte by byte as a test tells them to.
import { once } from 'node:events'
import { createServer } from 'node:http'

/** `handle(response, {body, headers, url})` writes the answer, or leaves the request hanging. */
export async function startServer(handle) {
  const requests = []
  const server = createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString())
    const seen = { body, headers: request.headers, url: request.url, closed: once(response, 'close') }
    requests.push(seen)
    await handle(response, seen)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const origin = `http://127.0.0.1:${server.address().port}`
  async function stop() {
    server.closeAllConnections()
    await new Promise(done => server.close(done))
  }
  return { origin, url: `${origin}/v1`, requests, stop }
}

export const delta = (fields, finish_reason = null) => ({ choices: [{ index: 0, delta: fields, finish_reason }] })

export const events = chunks =>
  chunks.map(chunk => `data: ${typeof chunk === 'string' ? chunk : JSON.stringify(chunk)}\n\n`).join('')

export const openStream = response => response.writeHead(200, { 'content-type': 'text/event-stream' })

export const stream = (response, chunks) => openStream(response).end(events([...chunks, '[DONE]']))

export const refuse = (response, status, message, headers = {}) =>
  response.writeHead(status, headers).end(JSON.stringify({ error: { message } }))

export const saying = text => response => stream(response, [delta({ content: text }, 'stop')])

/** Sends the headers and the empty opening delta, as a busy server does, and then nothing. */
export const stalling = response => openStream(response).write(events([delta({ role: 'assistant', content: '' })]))

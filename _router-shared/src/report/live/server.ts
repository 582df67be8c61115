// Serves this process's live pages: read-only, on loopback, and only to those who have the token in the path.
import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'

/** It is never stored in a workspace or put into an environment, where workers would find it. */
export const PAGE_TOKEN = randomBytes(16).toString('hex')

export const withoutPageToken = (text: string): string => text.replaceAll(PAGE_TOKEN, '…')

/** Answers a request for `path`, which is what follows the page's own address. */
export type PageHandler = (path: string, response: ServerResponse) => Promise<void>

/** A site whose name was pointed at 127.0.0.1 sends that name. The port may differ, as through an SSH tunnel. */
const LOOPBACK = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/i

const HEADERS = {
  'cache-control': 'no-store',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
  'cross-origin-resource-policy': 'same-origin',
}

const pages: PageHandler[] = []
let origin: Promise<string> | undefined

export function send(response: ServerResponse, status: number, body: string, type = 'text/plain'): void {
  response.writeHead(status, { 'content-type': `${type}; charset=utf-8` }).end(body)
}

async function answer({ method, url = '', headers }: IncomingMessage, response: ServerResponse): Promise<void> {
  for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value)
  if (!LOOPBACK.test(headers.host ?? '')) return send(response, 403, 'This page is served only to localhost.')
  if (method !== 'GET') return send(response.setHeader('allow', 'GET'), 405, 'This page is read-only.')
  const [, token, number, path] = /^\/([\da-f]{32})\/(\d+)(\/[^?]*)?(?:\?|$)/.exec(url) ?? []
  const page = token && timingSafeEqual(Buffer.from(token), Buffer.from(PAGE_TOKEN)) && pages[Number(number) - 1]
  if (!page) return send(response, 404, 'There is no such page. "/ultra open" gives a new link.')
  if (path) return page(decodeURIComponent(path.slice(1)), response)
  response.writeHead(308, { location: `${number}/` }).end()
}

async function listen(): Promise<string> {
  const server = createServer((request, response) =>
    answer(request, response).catch((error: Error) =>
      response.headersSent ? response.end() : send(response, error instanceof URIError ? 400 : 500, error.message),
    ),
  )
  // Neither the server nor an open page keeps the host from ending.
  server.unref().on('connection', socket => socket.unref())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`
}

/** Resolves to the page's address, which works until this process ends. */
export async function serve(page: PageHandler): Promise<string> {
  origin ??= listen()
  const number = pages.push(page)
  return `${await origin}/${PAGE_TOKEN}/${number}/`
}

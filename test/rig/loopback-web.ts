// A web of the test's own on loopback, and the network that leads to it and nowhere else.
import { once } from 'node:events'
import { readdirSync, writeFileSync } from 'node:fs'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { presetsDir } from '../../_router-shared/src/home.ts'
import type { Network } from '../../_router-shared/src/ultra/web/network.ts'

/** Text is served as HTML, and bytes without a type. */
export type Resource = string | Uint8Array | ((response: ServerResponse, request: IncomingMessage) => void)

export interface LoopbackWeb {
  port: number
  /** By whole address. May be changed at any time. */
  resources: Record<string, Resource>
  requests: string[]
  /** Has the server as its proxy, so that any address leads there. */
  network: Network
  /** Puts `network` in the place of the internet, in the copy of the engine that a scratch home holds. */
  injectInto(home: string): void
  stop(): void
}

export async function startWeb(resources: LoopbackWeb['resources'] = {}): Promise<LoopbackWeb> {
  const requests: string[] = []
  const server = createServer((request, response) => {
    const { href } = new URL(request.url ?? '', `http://${request.headers.host}`)
    requests.push(href)
    const resource = resources[href]
    if (typeof resource === 'function') return resource(response, request)
    response.writeHead(resource ? 200 : 404, typeof resource === 'string' ? { 'content-type': 'text/html' } : {})
    response.end(resource)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address() as AddressInfo
  const proxy = `http://127.0.0.1:${port}`
  return {
    port,
    resources,
    requests,
    network: { resolve: async () => ['127.0.0.1'], isPublic: () => true, proxyFor: () => proxy },
    injectInto(home) {
      const chunks = join(presetsDir(home), '_router-shared', 'dist', 'chunks')
      const [chunk, other] = readdirSync(chunks).filter(name => /^network-\w+\.mjs$/.test(name))
      if (!chunk || other) throw new Error(`${chunks} should hold one chunk for network.ts`)
      const network = `{ resolve: async () => ['127.0.0.1'], isPublic: () => true, proxyFor: () => '${proxy}' }`
      writeFileSync(join(chunks, chunk), `export const INTERNET = ${network}\n`)
    },
    stop() {
      server.close()
      server.closeAllConnections()
    },
  }
}

const HELVETICA = '/Subtype /Type1 /BaseFont /Helvetica'

/** A PDF whose pages each show these lines. `filter` names how their streams are packed, if `pack` does so. */
export function pdfOf(
  pages: string[][],
  { pack = (content: string) => Buffer.from(content, 'latin1'), filter = '', font = HELVETICA } = {},
): Buffer {
  const streams = pages.map(lines =>
    pack(`BT /F 12 Tf 14 TL 50 700 Td ${lines.map(line => `(${line}) '`).join(' ')} ET`),
  )
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, index) => `${5 + 2 * index} 0 R`).join(' ')}] >>`,
    `<< /Type /Font ${font} >>`,
    '<< /Title (Manual) /CreationDate (D:20190304000000Z) >>',
    ...streams.flatMap((stream, index) => [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >> /Contents ${6 + 2 * index} 0 R >>`,
      `<< /Length ${stream.length} ${filter} >>\nstream\n${stream.toString('latin1')}\nendstream`,
    ]),
  ]
  let file = '%PDF-1.4\n'
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`
  for (const [index, object] of objects.entries()) {
    table += `${`${file.length}`.padStart(10, '0')} 00000 n \n`
    file += `${index + 1} 0 obj\n${object}\nendobj\n`
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R /Info 4 0 R >>\nstartxref\n${file.length}\n%%EOF\n`
  return Buffer.from(file + table + trailer, 'latin1')
}

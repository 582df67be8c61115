// A proxy on loopback that lets a package manager reach the user's registries and nothing else. A manifest is checked
// before an install, but what a registry's packages depend on in turn shows only while it runs.
import { once } from 'node:events'
import * as http from 'node:http'
import * as https from 'node:https'
import { type AddressInfo, connect } from 'node:net'
import type { Duplex } from 'node:stream'
import { urlToHttpOptions } from 'node:url'
import { getDomain } from 'tldts'
import type { RegistrySettings } from './settings.ts'

export interface RegistryProxy {
  /** Variables that send a manager here. */
  env: Record<string, string>
  /** Hosts that were asked for and are no registry. */
  refused: Set<string>
  /** Registries that did not answer. */
  unreachable: Set<string>
  close(): void
}

/** Registries that keep their files under another domain. */
const FILE_HOSTS: Record<string, string> = {
  'pypi.org': 'files.pythonhosted.org',
  'npm.pkg.github.com': 'pkg-npm.githubusercontent.com',
}
/** Anyone can publish under these. */
const SHARED_DOMAINS = ['github.com', 'gitlab.com', 'amazonaws.com', 'jfrog.io']

export function belongsTo(registry: URL, { host, hostname, port }: URL): boolean {
  if (host === registry.host) return true
  const domain = getDomain(registry.hostname, { allowPrivateDomains: true })
  const isSibling = domain && !SHARED_DOMAINS.includes(domain) && hostname.endsWith(`.${domain}`)
  return !port && (isSibling || FILE_HOSTS[registry.hostname] === hostname)
}

/** A request to the user's own proxy. */
function through(proxy: string, { headers, ...options }: http.RequestOptions): http.ClientRequest {
  const { auth, ...address } = urlToHttpOptions(new URL(proxy))
  const login = auth && { 'proxy-authorization': `Basic ${Buffer.from(auth).toString('base64')}` }
  return (proxy.startsWith('https') ? https : http).request({
    ...address,
    ...options,
    headers: { ...headers, ...login },
  })
}

async function tunnelTo(url: URL, proxy: string): Promise<Duplex> {
  const port = Number(url.port || (url.protocol === 'http:' ? 80 : 443))
  if (!proxy) {
    const socket = connect(port, urlToHttpOptions(url).hostname ?? '')
    return once(socket, 'connect').then(() => socket)
  }
  const [answer, socket] = await once(
    through(proxy, { method: 'CONNECT', path: `${url.hostname}:${port}` }).end(),
    'connect',
  )
  if (answer.statusCode === 200) return socket
  socket.destroy()
  throw new Error(`the proxy answered ${answer.statusCode}`)
}

export async function openRegistryProxy({ registries, proxyFor }: RegistrySettings): Promise<RegistryProxy> {
  const [refused, unreachable, sockets] = [new Set<string>(), new Set<string>(), new Set<Duplex>()]
  const httpProxyFor = (url: URL): string => /^https?:.*/.exec(proxyFor(url))?.[0] ?? ''

  function allowed(address = ''): URL | undefined {
    const url = URL.canParse(address) ? new URL(address) : undefined
    if (url && registries.some(registry => belongsTo(registry, url))) return url
    refused.add(url?.host ?? address)
    return undefined
  }

  const server = http.createServer((request, response) => {
    const url = allowed(request.url)
    if (!url) return void response.writeHead(403).end()
    const { method, headers } = request
    const proxy = httpProxyFor(url)
    const onward = proxy
      ? through(proxy, { method, headers, path: url.href })
      : (url.protocol === 'https:' ? https : http).request(url, { method, headers })
    onward.on('response', answer => answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)))
    onward.on('error', () => {
      unreachable.add(url.host)
      response.destroy()
    })
    request.pipe(onward)
  })
  server.on('connection', socket => sockets.add(socket.on('error', () => {})))
  server.on('connect', async (request, client: Duplex, head: Buffer) => {
    // Some managers tunnel plain HTTP too.
    const url = allowed(`${request.url?.endsWith(':80') ? 'http' : 'https'}://${request.url}`)
    if (!url) return void client.end('HTTP/1.1 403 Forbidden\r\n\r\n')
    const far = await tunnelTo(url, httpProxyFor(url)).catch(() => void unreachable.add(url.host))
    if (!far) return void client.end('HTTP/1.1 502 Bad Gateway\r\n\r\n')
    sockets.add(far.on('error', () => client.destroy()))
    client.write('HTTP/1.1 200 Connection established\r\n\r\n')
    far.write(head)
    client.pipe(far).pipe(client)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const names = ['http_proxy', 'https_proxy', 'all_proxy'].flatMap(name => [name, name.toUpperCase()])
  return {
    env: {
      ...Object.fromEntries([...names, 'npm_config_proxy', 'npm_config_https_proxy'].map(name => [name, address])),
      no_proxy: '',
      NO_PROXY: '',
      // Git over ssh would pass by the proxy.
      GIT_ALLOW_PROTOCOL: 'none',
    },
    refused,
    unreachable,
    close() {
      server.close()
      for (const socket of sockets) socket.destroy()
    },
  }
}

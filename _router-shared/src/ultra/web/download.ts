// One GET from the public web: each hop is checked, and the connection goes to the very addresses that were checked.
import { once } from 'node:events'
import { isIP, type LookupFunction } from 'node:net'
import { parse as parseHost } from 'tldts'
import { Agent, type Dispatcher, fetch, ProxyAgent, type Response } from 'undici'
import { addressOf } from './addresses.ts'
import type { Network } from './network.ts'

export const DOWNLOAD_LIMITS = { megabytes: 20, seconds: 60, redirects: 5 }

const READABLE = /^text\/|^application\/(pdf|x-pdf|octet-stream|json|xml|.*\+(json|xml))$/
/** Local proxies such as Clash answer every name with an address in this range, and resolve the name themselves. */
const PROXY_PLACEHOLDER = /^198\.1[89]\./

export interface Download {
  /** After redirects. */
  url: string
  /** Such as `text/html`. */
  type: string
  charset?: string
  bytes: Uint8Array
}

export async function download(
  network: Network,
  first: string,
  stop: AbortSignal,
  limits = DOWNLOAD_LIMITS,
): Promise<Download> {
  const timeout = AbortSignal.timeout(1000 * limits.seconds)
  const signal = AbortSignal.any([stop, timeout])
  let dispatcher: Dispatcher | undefined
  let url = first
  try {
    for (let hop = 0; hop <= limits.redirects; hop++) {
      signal.throwIfAborted()
      await dispatcher?.destroy()
      // A lookup cannot be aborted.
      const aborted = once(signal, 'abort').then(() => undefined)
      dispatcher = await Promise.race([dispatcherFor(network, new URL(url)), aborted])
      signal.throwIfAborted()
      const headers = { 'user-agent': 'router-trio', accept: 'text/html, application/pdf, text/*;q=0.9, */*;q=0.1' }
      const response = await fetch(url, { dispatcher, signal, headers, redirect: 'manual' })
      const location = response.status >= 300 && response.status < 400 && response.headers.get('location')
      if (!location) return { url, ...(await contentOf(response, limits.megabytes)) }
      const next = addressOf(location, url)
      if (!next) throw new Error('it redirects to something that is not a plain http or https address')
      url = next
    }
    throw new Error(`it redirects more than ${limits.redirects} times`)
  } catch (error) {
    if (timeout.aborted) throw new Error(`it took more than ${limits.seconds} seconds`)
    // undici's own message is only "fetch failed".
    const { cause } = error as { cause?: NodeJS.ErrnoException }
    throw cause ? new Error(cause.message || cause.code) : error
  } finally {
    await dispatcher?.destroy()
  }
}

async function dispatcherFor({ resolve, isPublic, proxyFor }: Network, url: URL): Promise<Dispatcher> {
  const host = url.hostname.replace(/^\[|\]$/g, '')
  const proxy = proxyFor(url.href)
  if (proxy && !/^https?:/i.test(proxy))
    throw new Error('only HTTP proxies are supported: set HTTP_PROXY and HTTPS_PROXY')
  const addresses = isIP(host) ? [host] : await (proxy ? resolveBehindProxy(resolve, host) : resolve(host))
  if (!addresses.every(isPublic)) throw new Error(`${host} is not a public address`)
  if (proxy) return new ProxyAgent({ uri: proxy, proxyTunnel: false })
  const checked = addresses.map(address => ({ address, family: isIP(address) }))
  const lookup: LookupFunction = (_host, _options, found) => found(null, checked)
  return new Agent({ connect: { lookup, autoSelectFamily: true } })
}

/** Behind a proxy this machine may know no public name. One under a public suffix is then left to the proxy. */
async function resolveBehindProxy(resolve: Network['resolve'], host: string): Promise<string[]> {
  const known = (await resolve(host).catch(() => [])).filter(address => !PROXY_PLACEHOLDER.test(address))
  const { isIcann, domain } = parseHost(host)
  if (known.length === 0 && !(isIcann && domain)) throw new Error(`${host} is not a public address`)
  return known
}

async function contentOf({ ok, status, headers, body }: Response, megabytes: number): Promise<Omit<Download, 'url'>> {
  if (!ok) throw new Error(`the server answered HTTP ${status}`)
  // Servers repeat this header or garble it, which a strict parser would refuse.
  const declared = headers.get('content-type')?.toLowerCase() ?? ''
  const type = /[\w.+-]+\/[\w.+-]+/.exec(declared)?.[0] ?? 'application/octet-stream'
  if (!READABLE.test(type)) throw new Error(`it is ${type}, and only pages, text and PDFs can be read`)
  const requireFits = (size: number): void => {
    if (size > megabytes * 2 ** 20) throw new Error(`it is larger than ${megabytes} MB`)
  }
  requireFits(Number(headers.get('content-length')))
  const chunks: Uint8Array[] = []
  let size = 0
  // These are the bytes after decompression.
  for await (const chunk of body ?? []) {
    size += chunk.length
    requireFits(size)
    chunks.push(chunk)
  }
  return { type, charset: /charset="?([\w-]+)/.exec(declared)?.[1], bytes: Buffer.concat(chunks) }
}

// The network as the fetcher sees it. Tests put their own in its place; no setting can.
import { lookup } from 'node:dns/promises'
import ipaddr from 'ipaddr.js'
import { getProxyForUrl } from 'proxy-from-env'

export interface Network {
  /** A host's IP addresses. */
  resolve(host: string): Promise<string[]>
  isPublic(address: string): boolean
  /** Empty for a direct connection. */
  proxyFor(url: string): string
}

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3')

export const INTERNET: Network = {
  resolve: async host => (await lookup(host, { all: true })).map(({ address }) => address),
  isPublic(address) {
    const parsed = ipaddr.process(address)
    return parsed.range() === 'unicast' && (parsed.kind() === 'ipv4' || parsed.match(GLOBAL_IPV6))
  },
  proxyFor: getProxyForUrl,
}

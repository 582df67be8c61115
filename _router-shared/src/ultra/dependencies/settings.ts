// The user's own settings for package managers: the registries that they name, the way to those, and the credentials.
import { dirname, join } from 'node:path'
import { getProxyForUrl } from 'proxy-from-env'
import { readUserText } from '../../user-text.ts'
import { captures, type SettingsPlaces } from './ecosystem.ts'

export interface RegistrySettings {
  registries: URL[]
  /** The user's proxy for this address, or "". */
  proxyFor(url: URL): string
  /** Variables for the manager, also those that other commands do not get. */
  variables: Record<string, string>
}

const ADDRESS = /(https?:\/\/[^\s"',\]]+)/g
const PROXY_LINE = /^[\s"]*(?:https?[-_]?)?proxy\b.*/gim

const withFoldersAbove = (dir: string): string[] =>
  dirname(dir) === dir ? [dir] : [dir, ...withFoldersAbove(dirname(dir))]

/** `dir` is the user's folder in which the manager runs. `named` is text from their manifests and lock files. */
export function registrySettings(places: SettingsPlaces, dir: string, named: string[]): RegistrySettings {
  const { env } = process
  const files = [
    ...withFoldersAbove(dir).flatMap(folder => places.inProject.map(name => join(folder, name))),
    ...places.elsewhere(env),
  ]
  const written = files
    .flatMap(file => (file ? readUserText(file) : []))
    .join('\n')
    .replace(/^\s*[#;].*/gm, '')
  const mentioned = captures([written, ...named].join('\n'), /\$\{(\w+)/g)
  const variables = Object.entries(env).filter(([name]) => places.variables.test(name) || mentioned.includes(name))
  const ofVariables = variables.map(([name, value]) => `${name.replace(places.variables, '')}=${value}`)
  const text = [...ofVariables, written, ...named].join('\n').replace(/\$\{(\w+)[^}]*\}/g, (_, name) => env[name] ?? '')
  const addresses = [...(places.registries ?? []), ...captures(text.replace(PROXY_LINE, ''), ADDRESS)]
  const more = (env.ROUTER_TRIO_REGISTRIES ?? '').split(/[\s,]+/)
  const [proxy = ''] = captures((text.match(PROXY_LINE) ?? []).join('\n'), ADDRESS)
  const direct = captures(text, /^\s*no[-_]?proxy\b(.*)/gim).flatMap(line => line.match(/[\w.-]+/g) ?? [])
  return {
    registries: [...new Set([...addresses, ...more])].flatMap(address =>
      URL.canParse(address) ? new URL(address) : [],
    ),
    proxyFor: url => (direct.some(host => url.hostname.endsWith(host)) ? '' : proxy || getProxyForUrl(url.href)),
    variables: Object.fromEntries(variables) as Record<string, string>,
  }
}

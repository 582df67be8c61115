// The licence notices of the libraries that end up in the bundle, which must ship with it.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

const PACKAGE_DIR = /^.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/

function notice(dir: string): string {
  const { name, version, license, author } = JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'))
  const texts = readdirSync(dir)
    .filter(file => /^(licen[cs]e|copying|notice)/i.test(file))
    .map(file => readFileSync(join(dir, file), 'utf8').trim())
  const credit = `Its package has no licence file, and names its author as: ${author?.name ?? author ?? 'not given'}`
  return [`${name} ${version} (${license})`, ...(texts.length > 0 ? texts : [credit])].join('\n\n')
}

/** `sources` are the paths of all bundled files. */
export function licenceNotices(sources: string[]): string {
  const packages = [...new Set(sources.flatMap(path => path.match(PACKAGE_DIR) ?? []))].sort()
  return `${["Router Trio's bundle includes these libraries.", ...packages.map(notice)].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`
}

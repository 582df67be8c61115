// Packages that the tests make themselves, and a registry on loopback that serves them to npm's kin, pip and uv.
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { after } from 'node:test'
import { crc32 } from 'node:zlib'
import { scratch } from '../rig/scratch.ts'
import { write } from '../workspace/fixtures.ts'

export function tarball(top: string, files: Record<string, string>): Buffer {
  const dir = scratch('pack')
  write(join(dir, top), files)
  execFileSync('tar', ['czf', 'packed', top], { cwd: dir })
  return readFileSync(join(dir, 'packed'))
}

/** Its files are stored, not compressed. */
export function zip(files: Record<string, string>): Buffer {
  const numbers = (...pairs) =>
    Buffer.concat(pairs.map(([size, value]) => Buffer.from(Uint32Array.of(value).buffer, 0, size)))
  const [bodies, index] = [[], []]
  for (const [name, text] of Object.entries(files)) {
    const common = numbers(
      [2, 20],
      [4, 0],
      [4, 0x210000],
      [4, crc32(text)],
      [4, text.length],
      [4, text.length],
      [4, name.length],
    )
    index.push(
      numbers([4, 0x02014b50], [2, 20]),
      common,
      numbers([2, 0], [4, 0], [4, 0], [4, Buffer.concat(bodies).length]),
      Buffer.from(name),
    )
    bodies.push(numbers([4, 0x04034b50]), common, Buffer.from(name + text))
  }
  const [body, list, count] = [Buffer.concat(bodies), Buffer.concat(index), Object.keys(files).length]
  return Buffer.concat([
    body,
    list,
    numbers([4, 0x06054b50], [4, 0], [2, count], [2, count], [4, list.length], [4, body.length], [2, 0]),
  ])
}

export const npmPackage = (name: string, version: string, more = {}): Buffer =>
  tarball('package', {
    'package.json': JSON.stringify({ name, version, ...more }),
    'index.js': `module.exports = '${name} ${version}'\n`,
  })

export function wheel(name: string, version: string, needs = ''): Buffer {
  const info = `${name}-${version}.dist-info`
  const files = {
    [`${name}.py`]: `NAME = '${name} ${version}'\n`,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n${needs && `Requires-Dist: ${needs}\n`}`,
    [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
  }
  return zip({
    ...files,
    [`${info}/RECORD`]: [...Object.keys(files), `${info}/RECORD`].map(path => `${path},,\n`).join(''),
  })
}

/** With a `token`, it answers npm's kin only if they send that. */
export async function startRegistry(token?: string) {
  const files = new Map<string, Buffer | string>()
  const requests: string[] = []
  const server = createServer(({ url, headers }, response) => {
    const path = new URL(url, origin).pathname
    requests.push(path)
    const isOpen = !token || path.startsWith('/simple') || headers.authorization === `Bearer ${token}`
    const type = path.endsWith('/') ? 'text/html' : path.includes('.') ? 'application/octet-stream' : 'application/json'
    response
      .writeHead(!isOpen ? 401 : files.has(path) ? 200 : 404, { 'content-type': type })
      .end(isOpen ? (files.get(path) ?? '{}') : '{}')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const origin = `http://127.0.0.1:${server.address().port}`
  const close = () => server.close().closeAllConnections()
  after(close)
  return {
    origin,
    requests,
    close,
    publish(name: string, version: string, more = {}) {
      const [bytes, path] = [npmPackage(name, version, more), `/${name}/-/${name}-${version}.tgz`]
      const digest = (kind, form) => createHash(kind).update(bytes).digest(form)
      const dist = {
        tarball: origin + path,
        shasum: digest('sha1', 'hex'),
        integrity: `sha512-${digest('sha512', 'base64')}`,
      }
      const { versions, time } = JSON.parse(`${files.get(`/${name}`) ?? '{}'}`)
      const all = {
        versions: { ...versions, [version]: { name, version, dist, ...more } },
        time: { ...time, [version]: '2020-01-01T00:00:00Z' },
      }
      files.set(path, bytes).set(`/${name}`, JSON.stringify({ name, 'dist-tags': { latest: version }, ...all }))
    },
    withdraw(name: string, version: string) {
      const page = JSON.parse(`${files.get(`/${name}`)}`)
      delete page.versions[version]
      files.set(`/${name}`, JSON.stringify({ ...page, 'dist-tags': { latest: Object.keys(page.versions).at(-1) } }))
    },
    upload(file: string, bytes: Buffer) {
      const page = `/simple/${file.split('-')[0]}/`
      files.set(page + file, bytes).set(page, `${files.get(page) ?? ''}<a href="${file}">${file}</a>\n`)
    },
  }
}

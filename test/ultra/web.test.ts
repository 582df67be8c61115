// The workers' fetcher: what it refuses, and what it makes of pages and PDFs. It only ever reaches this test's server.
import assert from 'node:assert/strict'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { deflateSync, gzipSync } from 'node:zlib'
import { openLedger } from '../../_router-shared/src/ultra/ledger/ledger.ts'
import { addressesIn } from '../../_router-shared/src/ultra/web/addresses.ts'
import { DOWNLOAD_LIMITS, download } from '../../_router-shared/src/ultra/web/download.ts'
import { INTERNET } from '../../_router-shared/src/ultra/web/network.ts'
import { openPages } from '../../_router-shared/src/ultra/web/pages.ts'
import { readPageTool } from '../../_router-shared/src/ultra/web/read-page.ts'
import { READING_LIMITS, readableText } from '../../_router-shared/src/ultra/web/readable.ts'
import { pdfOf, startWeb } from '../rig/loopback-web.ts'
import { scratch } from '../rig/scratch.ts'

const NEVER = new AbortController().signal
const QUEUE_IN_GBK = '\xb6\xd3\xc1\xd0'
const web = await startWeb()
after(web.stop)

const redirect = location => response => response.writeHead(302, { location }).end()
const typed =
  (type, body, more = {}) =>
  response =>
    response.writeHead(200, { 'content-type': type, ...more }).end(body)
const read = (bytes, type, limits = {}) =>
  readableText({ url: 'http://a.test/', type, bytes: Buffer.from(bytes) }, NEVER, { ...READING_LIMITS, ...limits })

test('only global addresses are public, however one is written', () => {
  const inner = '127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1'
  const inner6 = ':: ::1 fe80::1 fd00::1 ::ffff:7f00:1 ::7f00:1 64:ff9b::a00:1 2002:a00:1:: fec0::1'
  assert.deepEqual(`${inner} ${inner6}`.split(' ').filter(INTERNET.isPublic), [])
  assert.ok(['93.184.215.14', '2606:2800::1', '::ffff:93.184.215.14'].every(INTERNET.isPublic))
})

test('a private address gets no request: by name, as a number, among public ones, or behind a proxy', async () => {
  const before = web.requests.length
  for (const proxyFor of [() => '', web.network.proxyFor]) {
    const network = { ...INTERNET, resolve: async () => ['127.0.0.1'], proxyFor }
    for (const host of ['inner.test', '127.0.0.1', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]']) {
      await assert.rejects(download(network, `http://${host}:${web.port}/`, NEVER), /is not a public address/)
    }
    const mixed = { resolve: async () => ['127.0.0.1', 'private'], isPublic: each => each !== 'private', proxyFor }
    await assert.rejects(download(mixed, `http://mixed.test:${web.port}/`, NEVER), /is not a public address/)
  }
  assert.equal(web.requests.length, before)
})

test('each redirect is checked, and the connection goes to the address that was checked', async () => {
  const at = (host, path = '') => `http://${host}.test:${web.port}/${path}`
  Object.assign(web.resources, {
    [at('outer')]: redirect('/page#top'),
    [at('outer', 'page')]: 'Here.',
    [at('outer', 'in')]: redirect(at('inner')),
    [at('outer', 'file')]: redirect('file:///etc/hostname'),
    [at('outer', 'loop')]: redirect('/loop'),
  })
  // Both names lead to this test's server, and only the injected resolver knows them.
  const asked = []
  const resolve = async host => asked.push(host) && ['127.0.0.1']
  const network = { resolve, isPublic: () => asked.at(-1) === 'outer.test', proxyFor: () => '' }
  assert.equal((await download(network, at('outer'), NEVER)).url, at('outer', 'page'))
  assert.equal(asked.length, 2, 'one lookup for each hop leaves no room for a second, different answer')
  await assert.rejects(download(network, at('outer', 'in'), NEVER), /inner.test is not a public address/)
  assert.ok(!web.requests.includes(at('inner')))
  await assert.rejects(download(network, at('outer', 'file'), NEVER), /not a plain http/)
  await assert.rejects(download(network, at('outer', 'loop'), NEVER), /more than 5 times/)
})

test('a name that only the proxy can resolve must be under a public suffix', async () => {
  web.resources['http://example.org/'] = 'Here.'
  for (const resolve of [() => Promise.reject(new Error('ENOTFOUND')), async () => ['198.18.0.7']]) {
    const network = { ...INTERNET, resolve, proxyFor: web.network.proxyFor }
    assert.equal(`${(await download(network, 'http://example.org/', NEVER)).bytes}`, 'Here.')
    await assert.rejects(download(network, 'http://wiki.test/', NEVER), /is not a public address/)
  }
})

test('a type that is given twice or garbled is no obstacle', async () => {
  const given = {
    'Text/HTML; charset="GBK", text/html': ['text/html', 'gbk'],
    html: ['application/octet-stream', undefined],
  }
  for (const [header, expected] of Object.entries(given)) {
    web.resources['http://odd.test/'] = typed(header, 'Here.')
    const { type, charset } = await download(web.network, 'http://odd.test/', NEVER)
    assert.deepEqual([type, charset], expected)
  }
})

test('a download that is too large, too slow or no document is refused, with the cause', async () => {
  function endless(response) {
    const more = () => response.write(Buffer.alloc(2 ** 16, 'a'), error => error || more())
    more()
  }
  const refused = [
    [response => response.writeHead(200, { 'content-length': 2 ** 30 }).write('a'), /larger than 1 MB/],
    [endless, /larger than 1 MB/],
    [typed('text/html', gzipSync(Buffer.alloc(2 ** 24)), { 'content-encoding': 'gzip' }), /larger than 1 MB/],
    [typed('image/png', 'a'), /it is image\/png/],
    [undefined, /HTTP 404/],
    [response => response.write('a'), /more than 0.2 seconds/, { seconds: 0.2 }],
  ]
  for (const [resource, cause, more] of refused) {
    web.resources['http://bad.test/'] = resource
    const limits = { ...DOWNLOAD_LIMITS, megabytes: 1, ...more }
    await assert.rejects(download(web.network, 'http://bad.test/', NEVER, limits), cause)
  }
})

test('a PDF that unpacks past the cap on memory is refused, as are too many pages, too much HTML and a scan', async () => {
  const spaces = deflateSync(Buffer.alloc(2 ** 28, ' '), { level: 1 })
  const packed = pdfOf([[]], { pack: () => spaces, filter: '/Filter /FlateDecode' })
  await assert.rejects(read(packed, 'application/pdf', { megabytes: 200 }), /more than 200 MB of memory/)
  await assert.rejects(read(pdfOf([['a'], ['b']]), 'application/pdf', { pdfPages: 1 }), /2 pages, and the limit is 1/)
  await assert.rejects(read(Buffer.alloc(2 ** 23 + 1, '<p>'), 'text/html'), /HTML is larger than 8 MB/)
  await assert.rejects(read(pdfOf([[]]), 'application/pdf'), /holds no text/)
})

test('a page becomes text in its own encoding, with its title, date and links; so does a PDF', async () => {
  const html = `<meta charset="gbk"><title>${QUEUE_IN_GBK}</title><meta name="date" content="2020-05-06T07:00"><script>no()</script>
    <nav><a href="/home">Home</a></nav><h1>Limits</h1><p>At most 2<sup>31</sup> &amp; <a href="b#c">no more</a>.
    <table><tr><th>Name<th>Size<tr><td>a<td>1</table>`
  assert.deepEqual(await read(Buffer.from(html, 'latin1'), 'text/html'), {
    title: '队列',
    date: '2020-05-06',
    text: 'Limits\n\nAt most 2^31 & no more.\n\nName | Size |\na | 1 |',
    links: [
      { text: 'Home', url: 'http://a.test/home' },
      { text: 'no more', url: 'http://a.test/b' },
    ],
  })
  const pdf = await read(
    pdfOf([
      ['A queue is read-', 'only.'],
      ['The que-', 'ue waits.'],
    ]),
    'application/octet-stream',
  )
  assert.deepEqual(
    [pdf.title, pdf.date, pdf.text],
    ['Manual', '2019-03-04', '[page 1]\nA queue is read-\nonly.\n\n[page 2]\nThe queue waits.'],
  )
})

test('a Chinese PDF whose font only names its encoding can be read', async () => {
  const font = `/Subtype /Type0 /BaseFont /SimSun /Encoding /GBK-EUC-H /DescendantFonts [<< /Subtype /CIDFontType2
    /BaseFont /SimSun /CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >>
    /FontDescriptor << /FontName /SimSun /Flags 6 >> >>]`
  assert.equal((await read(pdfOf([[QUEUE_IN_GBK]], { font }), 'application/pdf')).text, '[page 1]\n队列')
})

test('an address is found in prose, whatever surrounds it', () => {
  for (const text of [
    'See URL.',
    '(URL)',
    '[URL](URL)',
    '请看URL，谢谢',
    '请看URL里的说明',
    '<URL>',
    '**URL**',
    "'URL'",
  ]) {
    assert.ok(addressesIn(text.replaceAll('URL', 'http://a.test/b?c=1')).includes('http://a.test/b?c=1'), text)
  }
  assert.ok(addressesIn('See http://a.test/Queue_(data).').includes('http://a.test/Queue_(data)'))
})

test('a worker opens only addresses that it was given, in parts or by words, and a page is fetched once', async t => {
  const filler = Array.from({ length: 400 }, (_, index) => `<p>Paragraph ${index} says little of any interest.`)
  Object.assign(web.resources, {
    'http://docs.test/': `<a href="/deep">Deep dive</a>${filler.join('')}<p>The zebra limit is 7.`,
    'http://docs.test/deep': 'Deep.',
    'http://short.test/': redirect('http://docs.test/'),
  })
  const brief = { task: 'Read http://docs.test/.', kind: 'question' }
  const ledger = await openLedger(scratch('run'), () => {}, { type: 'run.started', format: 2, brief, terms: {} })
  t.after(ledger.close)
  const pages = openPages(ledger, web.network, NEVER)
  const call = async args => (await readPageTool(pages).run(args)).text
  const before = web.requests.length

  for (const url of ['http://docs.test/deep', 'http://docs.test/?secret=1', 'http://secret.docs.test/']) {
    await assert.rejects(call({ url }), /only an address from the user's task/)
  }
  const [first, found] = await Promise.all(
    [{}, { find: 'Zebra limit' }].map(more => call({ url: 'http://docs.test#secret', ...more })),
  )
  assert.match(first, /\[part 1 of 2\].*Deep dive <http:\/\/docs.test\/deep>$/s)
  assert.ok(!first.includes('zebra') && first.length < 10_000)
  assert.match(found, /in part 2 of 2\].*The zebra limit is 7\.$/s)
  assert.ok(found.length < 1500)
  await assert.rejects(call({ url: 'http://docs.test/', part: 3 }), /ends with part 2/)
  assert.match(await call({ url: 'http://docs.test/deep' }), /Deep\.$/)
  assert.deepEqual(web.requests.slice(before), ['http://docs.test/', 'http://docs.test/deep'])

  web.resources['http://docs.test/blank'] = '<script>draw()</script>'
  pages.allow('http://docs.test/blank')
  for (const _ of [1, 2]) await assert.rejects(call({ url: 'http://docs.test/blank' }), /JavaScript. Look for another/)
  assert.equal(web.requests.length, before + 3)

  pages.allow('http://short.test/')
  assert.equal(await call({ url: 'http://short.test/' }), first)
  assert.equal(readdirSync(join(ledger.dir, 'sources')).filter(name => name.endsWith('.txt')).length, 2)
})

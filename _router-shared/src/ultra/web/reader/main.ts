// The reader's process. A thread parses, so that the main one is free to watch the time and the memory:
// V8's own limits leave out the buffers into which a PDF's streams are unpacked.
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads'
import sniffEncoding from 'html-encoding-sniffer'
import { oneLine, printable } from '../../../text.ts'
import { addressesIn } from '../addresses.ts'
import type { ReadableText, ReadingReply, ReadingRequest } from '../readable.ts'

const WATCH_MS = 10
/** Tags that are never closed nest thousands deep. */
const STACK_MB = 32

function supervise(request: ReadingRequest): void {
  const { megabytes, seconds } = request.limits
  const reply = (message: ReadingReply) => process.send?.(message)
  new Worker(new URL(import.meta.url), { workerData: request, resourceLimits: { stackSizeMb: STACK_MB } })
    .on('message', reply)
    .on('error', ({ message }) => reply({ problem: message }))
  setTimeout(reply, 1000 * seconds, { problem: `reading it takes more than ${seconds} seconds` })
  setInterval(() => {
    if (process.memoryUsage.rss() > megabytes * 2 ** 20)
      reply({ problem: `reading it takes more than ${megabytes} MB of memory` })
  }, WATCH_MS)
}

async function parse({ download: { url, type, charset, bytes }, limits }: ReadingRequest): Promise<ReadableText> {
  const start = new TextDecoder().decode(bytes.subarray(0, 1024))
  if (start.trimStart().startsWith('%PDF-')) return (await import('./pdf.ts')).readPdf(bytes, limits.pdfPages)
  const encoding = sniffEncoding(bytes, { transportLayerEncodingLabel: charset, defaultEncoding: 'UTF-8' })
  const text = new TextDecoder(encoding).decode(bytes)
  if (text.includes('\0')) throw new Error('it is not a page, text or a PDF')
  const isHtml = type.includes('html') || (!type.startsWith('text/') && /^\s*<(!doctype )?html/i.test(start))
  if (!isHtml) return { title: '', text, links: [] }
  if (bytes.length > limits.htmlMegabytes * 2 ** 20)
    throw new Error(`its HTML is larger than ${limits.htmlMegabytes} MB`)
  return (await import('./html.ts')).readHtml(text, url)
}

async function read(request: ReadingRequest): Promise<ReadableText> {
  const parsed = await parse(request)
  const { characters } = request.limits
  if (parsed.text.length > characters) throw new Error(`its text is longer than ${characters} characters`)
  const text = printable(parsed.text)
    .split('\n')
    .map(line => line.trimEnd())
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim()
  if (!text) throw new Error('it holds no text; it may be a scan, or need JavaScript')
  const links = [...parsed.links, ...addressesIn(text).map(url => ({ text: '', url }))]
  const distinct = new Map(links.map(({ text, url }) => [`${url} ${text}`, { text: oneLine(text, 80), url }]))
  return { ...parsed, title: oneLine(parsed.title, 160), text, links: [...distinct.values()] }
}

if (isMainThread) process.once('message', supervise).once('disconnect', () => process.exit())
else parentPort?.postMessage(await read(workerData))

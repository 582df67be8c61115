// One run's live page. It is drawn only while someone has it open.
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import type { ServerResponse } from 'node:http'
import { join } from 'node:path'
import morphdom from 'morphdom/dist/morphdom-umd.min.js' with { type: 'text' }
import { SOURCES } from '../../ultra/ledger/files.ts'
import { copiedCheckFiles } from '../check-files.ts'
import { code } from '../document.ts'
import { openPace } from '../pace.ts'
import { blockWriter, type Canvas, type LazyParts } from '../page/blocks.ts'
import { mainOf, PAGE_POLICY, type PageParts, pageOf, topOf } from '../page/html.ts'
import { tag } from '../page/markup.ts'
import { overviewOf, reportOf } from '../report.ts'
import { presentTime } from '../sections/now.ts'
import { BAR_STEP_MS } from '../sections/timeline.ts'
import { openCommand, reportConcealer, type View } from '../view.ts'
import client from './client.browser.js' with { type: 'text' }
import { type PageHandler, send } from './server.ts'

const TICK_MS = 1000
const MOST_TRANSCRIPTS_AT_ONCE = 60
const SLOWEST_TICK_MS = 10_000
/** The only files of the run folder that are served as they are. */
const STORED_SOURCE = new RegExp(`^${SOURCES}/\\w+\\.txt$`)
const SCRIPT = `${morphdom};\n${client}`
const POLICY = `${PAGE_POLICY}; connect-src 'self'; script-src 'sha256-${createHash('sha256').update(SCRIPT).digest('base64')}'`

export interface LivePage {
  handle: PageHandler
  /** Before this process ends: gives the open pages all their parts, since they can fetch no more. */
  finish(): Promise<void>
}

/** `look` gives the run as it is now. */
export function openLivePage(dir: string, look: () => Promise<View>): LivePage {
  /** What each open page has been sent. */
  const readers = new Map<ServerResponse, Partial<PageParts>>()
  const parts: LazyParts = new Map()
  const [tickPace, mainPace] = [openPace(), openPace()]
  let drawn: { main: string; version: string; stage: string } | undefined
  let timer: NodeJS.Timeout | undefined

  const canvasOf = (view: View): Canvas => ({ view, dir, conceal: reportConcealer(view), parts })

  /** On a large run the lower part may lag, but not behind a pause, the end, or a change that has no event. */
  async function current(view: View): Promise<PageParts> {
    const { seq, status } = view.state
    const stage = [status, view.driven, view.cleaned, copiedCheckFiles(view.state, dir).length].join()
    const version = `${seq} ${Math.floor(presentTime(view) / BAR_STEP_MS)}`
    const canvas = canvasOf(view)
    if (drawn?.stage !== stage || (drawn.version !== version && mainPace.restMs() === 0))
      drawn = { main: await mainPace.timed(() => mainOf(reportOf(view), canvas)), version, stage }
    const { main } = drawn
    return { ...(await tickPace.timed(() => topOf(overviewOf(view), canvas))), main }
  }

  function tell(page: PageParts): void {
    for (const [reader, sent] of readers) {
      const changed = Object.entries(page).filter(([name, html]) => sent[name as keyof PageParts] !== html)
      // A page that does not keep up is sent the latest once it does.
      if (changed.length === 0 || reader.writableNeedDrain) continue
      reader.write(`data: ${JSON.stringify(Object.fromEntries(changed))}\n\n`)
      readers.set(reader, page)
    }
  }

  async function tick(): Promise<void> {
    try {
      tell(await current(await look()))
    } catch {
      // They connect again, and say meanwhile that they are out of date.
      for (const reader of readers.keys()) reader.end()
    }
    timer =
      readers.size > 0 ? setTimeout(tick, Math.min(SLOWEST_TICK_MS, TICK_MS + tickPace.restMs())).unref() : undefined
  }

  function addReader(response: ServerResponse): void {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders()
    readers.set(response, {})
    response.on('close', () => readers.delete(response))
    if (!timer) timer = setTimeout(tick, TICK_MS).unref()
  }

  async function wholePage(): Promise<string> {
    const view = await look()
    const canvas = canvasOf(view)
    const offline = view.rich('page.offline', code(`/ultra open ${view.state.id}`), openCommand(view))
    const more =
      tag('p', blockWriter(canvas).inline(offline), { id: 'offline', hidden: true, title: view.say('page.stale') }) +
      tag('script', SCRIPT)
    return pageOf(await current(view), canvas, POLICY, more)
  }

  return {
    async handle(path, response) {
      if (path === '') return send(response, 200, await wholePage(), 'text/html')
      if (path === 'events') return addReader(response)
      if (STORED_SOURCE.test(path) && existsSync(join(dir, path))) {
        return send(response, 200, reportConcealer(await look())(await readFile(join(dir, path), 'utf8')))
      }
      const part = path.startsWith('parts/') && parts.get(path.slice('parts/'.length))
      return part ? send(response, 200, await tickPace.timed(part)) : send(response, 404, 'There is no such part.')
    },
    async finish() {
      if (readers.size === 0) return
      const live = await look()
      const view = { ...live, isLive: live.state.tasks.size <= MOST_TRANSCRIPTS_AT_ONCE }
      const canvas = { ...canvasOf(view), parts: undefined }
      const report = reportOf(view)
      const last = JSON.stringify({ ...(await topOf(report, canvas)), main: await mainOf(report, canvas) })
      const sent = [...readers.keys()].map(reader => new Promise<void>(done => reader.end(`data: ${last}\n\n`, done)))
      readers.clear()
      await Promise.race([Promise.all(sent), new Promise(done => setTimeout(done, TICK_MS))])
    },
  }
}

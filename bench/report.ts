// What a run's page and readable files cost as the run grows. The runs are written event logs, with no model.
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { watchOf } from '../_router-shared/src/app/watch.ts'
import { openReportWriter } from '../_router-shared/src/report/report-writer.ts'
import { metricRun } from '../test/report/stories.ts'
import { Story } from '../test/report/story.ts'
import { launchBrowser } from '../test/rig/browser.ts'

/** A run draws freely at first. One that has 1,000 candidates is hours past that. */
const SETTLING_MS = 60_000
const WATCHED_MS = 240_000
const EVENT_MS = 500

const lines = '+ const line = "a line of a long file"\n'.repeat(150)
const fail = (error: Error): never => {
  throw error
}

function runOf(rounds: number) {
  const story = new Story()
  const reportWriter = openReportWriter(story.dir, fail)
  story.onEvent = reportWriter.onEvent
  const candidate = {
    paper: lines,
    output: lines,
    // No two are alike, since a diff that was drawn before costs nothing.
    get diff() {
      return `--- a/a.js\n+++ b/a.js\n@@ -0,0 +1,151 @@\n+// ${story.events.length}\n${lines}`
    },
  }
  metricRun({ story, rounds, candidate, unfinished: true })
  const watch = watchOf(story.root, story.id, 'dsh')
  watch.follow(story.state)
  return { story, reportWriter, watch }
}

async function msFor(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now()
  await work()
  return Math.round(performance.now() - start)
}

const browser = await launchBrowser()
const tab = await browser.newPage()
async function open(url: string): Promise<void> {
  await tab.goto(url)
  await tab.evaluate('new Promise(done => requestAnimationFrame(() => setTimeout(done)))')
}

const chromium = await browser.newBrowserCDPSession()

/** Of this process and the browser together. A busy machine changes it little. */
async function processorMs(): Promise<number> {
  const { processInfo } = await chromium.send('SystemInfo.getProcessInfo')
  const { user, system } = process.cpuUsage()
  return processInfo.reduce((sum, { cpuTime }) => sum + cpuTime * 1000, (user + system) / 1000)
}

async function measure(rounds: number) {
  const { story, reportWriter, watch } = runOf(rounds)
  const file = join(story.dir, 'report.html')
  const stalls = monitorEventLoopDelay({ resolution: 1 })
  stalls.enable()
  await sleep(10)
  const drawMs = await msFor(() => reportWriter.flush())
  const url = await watch.address()
  await open('about:blank')
  const before = await processorMs()
  const row = {
    candidates: rounds * 4,
    'live page opens, ms': await msFor(() => open(url)),
    'its processor time, ms': Math.round((await processorMs()) - before),
    'file drawn, ms': drawMs,
    'file, MB': +(statSync(file).size / 1e6).toFixed(1),
    'file opens, ms': await msFor(() => open(pathToFileURL(file).href)),
    'longest stall, ms': Math.round(stalls.max / 1e6),
  }
  stalls.disable()
  return row
}

/** All the processor time of this process, while the page is open and a worker spends tokens twice a second. */
async function shareOfTime(rounds: number): Promise<number> {
  const { story, reportWriter, watch } = runOf(rounds)
  await reportWriter.flush()
  await open(await watch.address())
  const task = story.previous[0]
  async function spendFor(ms: number): Promise<void> {
    for (const start = performance.now(); performance.now() - start < ms; await sleep(EVENT_MS))
      story.log('task.spent', { task, usage: { input: 1000, cached: 0, output: 100 } })
  }
  await spendFor(SETTLING_MS)
  const [start, cpu] = [performance.now(), process.cpuUsage()]
  await spendFor(WATCHED_MS)
  const { user, system } = process.cpuUsage(cpu)
  return (user + system) / 1000 / (performance.now() - start)
}

// The first drawing loads the libraries.
await measure(20)
console.table([await measure(20), await measure(250), await measure(2500)])
console.log(`Watching 1,000 candidates takes ${(100 * (await shareOfTime(250))).toFixed(2)}% of the time.`)
await browser.close()

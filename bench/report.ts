// What keeping a run's readable files current costs as the run grows. The runs are written event logs, with no model.
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { openReportWriter } from '../_router-shared/src/report/report-writer.ts'
import { metricRun } from '../test/report/stories.ts'
import { Story } from '../test/report/story.ts'
import { launchBrowser, needsBrowser } from '../test/rig/browser.ts'

const file = '+ const line = "a line of a long file"\n'.repeat(150)
const fail = (error: Error): never => {
  throw error
}

async function measure(rounds: number) {
  const story = new Story()
  const reportWriter = openReportWriter(story.dir, fail)
  let eventMs = 0
  story.onEvent = (event, state) => {
    const start = performance.now()
    reportWriter.onEvent(event, state)
    eventMs += performance.now() - start
  }
  metricRun({ story, rounds, candidate: { paper: file, diff: file, output: file } })
  const stalls = monitorEventLoopDelay({ resolution: 1 })
  stalls.enable()
  await sleep(10)
  const start = performance.now()
  await reportWriter.flush()
  const drawMs = performance.now() - start
  stalls.disable()
  return { page: join(story.dir, 'report.html'), eventMs, drawMs, stallMs: stalls.max / 1e6 }
}

// The first drawing loads the libraries.
await measure(20)
const browser = needsBrowser.skip ? undefined : await launchBrowser()
const rows = []
for (const rounds of [20, 200, 250, 2500]) {
  const { page, eventMs, drawMs, stallMs } = await measure(rounds)
  const tab = await browser?.newPage()
  const start = performance.now()
  await tab?.goto(pathToFileURL(page).href)
  await tab?.evaluate('new Promise(done => requestAnimationFrame(() => setTimeout(done)))')
  rows.push({
    rounds,
    candidates: rounds * 4,
    'events, ms a round': +(eventMs / rounds).toFixed(2),
    'one drawing, ms': Math.round(drawMs),
    'drawing, ms a round': +(drawMs / rounds).toFixed(1),
    'longest stall, ms': Math.round(stallMs),
    'page, MB': +(statSync(page).size / 1e6).toFixed(1),
    'opens in Chromium, ms': tab ? Math.round(performance.now() - start) : needsBrowser.skip,
  })
  await tab?.close()
}
await browser?.close()
console.table(rows)

// Photographs the live page for every outcome, in both languages, light and dark, on a desktop and on a phone.
// Usage: npm run screenshots -- FOLDER [WORD]. The runs are written event logs, with no model.
import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { watchOf } from '../_router-shared/src/app/watch.ts'
import { because } from '../_router-shared/src/messages/reason.ts'
import { gitDir } from '../_router-shared/src/ultra/workspace/layout.ts'
import { criteriaRun, driftingRun, metricRun, questionRun, ruledOutRun } from '../test/report/stories.ts'
import { Story } from '../test/report/story.ts'
import { launchBrowser } from '../test/rig/browser.ts'

const [folder = 'screenshots', word = ''] = process.argv.slice(2)
const unfinished = options => metricRun({ ...options, rounds: 3, unfinished: true })
const unchanged = { before: 0.2, after: 0.198, gain: 0.002, interval: [-0.004, 0.008], samples: 12 }

function without(options, verification, ending) {
  const story = metricRun({ ...options, verification, ending })
  for (const id of story.state.kept) {
    const { score } = story.state.candidates[id - 1]
    story.rule(id, { fate: 'dropped', reason: because('ruling.notInResult', ending.reason), score })
  }
  return story
}

const OUTCOMES = {
  running(options) {
    const story = unfinished(options)
    const task = { id: 'research-4-1', role: 'researcher', reason: because('why.research'), after: [] }
    const tasks = [{ ...task, lead: { title: 'Follow the profile', detail: '' } }]
    story.at = Date.now() - 42_000
    story.log('run.resumed', { terms: story.state.terms }).log('phase.entered', { phase: 'climb' })
    story.log('orchestrator.plan.created', { plan: { id: 'round-4', phase: 'climb', round: 4, base: [], tasks } })
    story.log('orchestrator.task.dispatched', { task: task.id, lane: 'work', endpoint: 'scripted', model: 'small' })
    watchOf(story.root, story.id, 'dsh').follow(story.state)
    return story
  },
  verified: driftingRun,
  'left-out': ruledOutRun,
  partial: criteriaRun,
  unconfirmed: options =>
    metricRun({ ...options, ending: { outcome: 'unconfirmed', reason: because('doubt.unmeasured') } }),
  answered: questionRun,
  'no-gain': options =>
    without(
      options,
      { gain: unchanged, noGain: true, failed: because('verify.noGain') },
      { outcome: 'no-gain', reason: because('verify.noGain') },
    ),
  blocked(options) {
    const reason = because('verify.heldOutNew', 'deep nesting')
    return without(options, { failed: reason, gain: undefined }, { outcome: 'blocked', reason })
  },
  failed({ task }) {
    const story = new Story().start({ task, kind: 'metric', size: 'M' })
    story.work('survey', 0, 'librarian', [{ seconds: 40 }])
    const reason = because('refused.blindMetric', because('refused.whenBroken', 'src/parse.js'))
    return story.log('result.reached', { ending: { outcome: 'failed', reason } }).log('run.ended')
  },
  paused: options =>
    unfinished(options).log('run.paused', {
      cause: 'lane-down',
      detail: because('lanes.down', 'work', 'small @ scripted: HTTP 502'),
    }),
  killed: unfinished,
  deleted(options) {
    const story = unfinished(options)
    rmSync(gitDir(story.root, story.id), { recursive: true })
    return story
  },
}
const TASKS = {
  en: 'Make the JSON parser faster without changing its output.',
  zh: '让 JSON 解析器更快，输出保持不变。',
}

mkdirSync(folder, { recursive: true })
const browser = await launchBrowser()
const page = await browser.newPage()
for (const [outcome, write] of Object.entries(OUTCOMES).filter(([name]) => name.includes(word))) {
  for (const [language, task] of Object.entries(TASKS)) {
    const { root, id } = write({ task })
    await page.goto(await watchOf(root, id, 'dsh').address())
    for (const [screen, width] of Object.entries({ desktop: 1000, phone: 375 })) {
      await page.setViewportSize({ width, height: 800 })
      for (const colorScheme of ['light', 'dark'] as const) {
        await page.emulateMedia({ colorScheme })
        await page.screenshot({
          path: join(folder, `${outcome}-${language}-${screen}-${colorScheme}.png`),
          fullPage: true,
        })
      }
    }
  }
}
await browser.close()

import assert from 'node:assert/strict'
import { join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { pathToFileURL } from 'node:url'
import type { Browser } from 'playwright-core'
import { openReportWriter } from '../../_router-shared/src/report/report-writer.ts'
import { launchBrowser, needsBrowser } from '../rig/browser.ts'
import { criteriaRun, metricRun, questionRun } from './stories.ts'

describe('report.html in a browser', needsBrowser, () => {
  let browser: Browser
  before(async () => {
    browser = await launchBrowser()
  })
  after(() => browser?.close())

  async function open(run, options) {
    await openReportWriter(run.dir, assert.ifError).flush()
    const page = await browser.newPage(options)
    const requests = []
    // Requests are noted and never sent. One that the page's policy blocks shows up on the console.
    await page.route(/^https?:/, route => route.abort())
    page.on('request', request => requests.push(request.url()))
    page.on('console', message => requests.push(message.text()))
    await page.goto(pathToFileURL(join(run.dir, 'report.html')).href)
    return { page, others: () => requests.slice(1) }
  }
  const unfold = page => page.$$eval('details', all => all.map(each => each.setAttribute('open', '')))

  test('the verdict comes first, and a candidate opens to its reason, paper, diff and log', async () => {
    const { page } = await open(metricRun())
    assert.match(await page.innerText('body'), /^Verified\s+Ultra run \S+\s+parse time is 35% lower/)
    assert.equal(await page.locator('svg:visible').count(), 2)
    const row = page.locator('#candidate-2')
    assert.equal(await row.locator('.diff').isVisible(), false)
    await row.locator('> summary').click()
    await row.getByText('Log: unit tests').click()
    assert.match(await row.innerText(), /memorises[\s\S]*Profile first[\s\S]*TOKEN\.lastIndex[\s\S]*12 tests passed/)
  })

  test('text from models and checks stays text, and nothing is requested', async () => {
    const typed = '<script>go()</script> {{name}} <img src="http://127.0.0.1/a.png">'
    const say = text => `${typed} ${text}`
    const paper = `${typed}\n\n![a](http://127.0.0.1/b.png) [b](javascript:go())\n\n<link rel="prefetch" href="http://127.0.0.1/c">`
    for (const run of [metricRun({ say, candidate: { paper } }), criteriaRun({ say }), questionRun({ say })]) {
      const { page, others } = await open(run)
      await unfold(page)
      assert.equal(await page.locator('script, img, body link, a[href^="javascript"]').count(), 0)
      assert.ok((await page.innerText('.task')).includes(typed))
      if (run.state.brief.kind === 'metric') {
        for (const part of ['> summary', 'dd code', '.prose', '.diff', 'pre:not(.diff)']) {
          assert.ok((await page.locator(`#candidate-1 ${part}`).first().textContent()).includes(typed), part)
        }
      }
      assert.deepEqual(others(), [])
    }
  })

  test('a citation opens the stored text at its quotation', async () => {
    const { page } = await open(questionRun())
    await page.getByText('[3†]').first().click()
    assert.equal(await page.innerText(':target'), 'most polls return nothing')
    assert.match(
      await page.innerText('li:has(:target)'),
      /search snippet only[\s\S]*In practice most polls.*which is cheap/,
    )
  })

  test('it fits a phone, in Chinese and in the dark, however long a word is', async () => {
    const run = metricRun({ task: '让解析器更快', say: text => `${text} \`${'x'.repeat(90)}\`${'很快'.repeat(9)}` })
    const { page } = await open(run, { viewport: { width: 360, height: 700 }, colorScheme: 'dark' })
    await unfold(page)
    assert.equal(await page.getAttribute('html', 'lang'), 'zh-Hans')
    assert.equal(await page.evaluate('document.documentElement.scrollWidth'), 360)
    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor')
    const dark = await background()
    await page.emulateMedia({ colorScheme: 'light' })
    assert.notEqual(await background(), dark)
  })
})

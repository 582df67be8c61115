// Runs as their user sees them: the real DSH web UI and the live page in headless Chromium, with a scripted model.
import assert from 'node:assert/strict'
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import type { Browser, BrowserContext, Page } from 'playwright-core'
import { criteriaDemo } from '../../examples/demo/criteria.ts'
import { driftingRun, metricRun, questionRun, ruledOutRun } from '../report/stories.ts'
import { Story } from '../report/story.ts'
import { launchBrowser, needsBrowser } from '../rig/browser.ts'
import { browserStandIn } from '../rig/browser-stand-in.ts'
import { APPLIED, git, gitClean, runIn, TASK, wordCount } from '../rig/runs.ts'
import { scratch } from '../rig/scratch.ts'
import { bash, dutyOf, paper, scriptedModel, submit } from '../rig/script.ts'
import { type Stage, startStage } from '../rig/stage.ts'
import { waitFor } from '../rig/wait-for.ts'

const MARKUP = '<script>window.ran = 1</script> {{name}}'
const CHINESE_TASK = '给命令加一个 --csv 选项，输出带表头的 CSV。'
const NEVER = { delayMs: 600_000 }

describe('runs in a browser', needsBrowser, () => {
  let stage: Stage
  let browser: Browser
  let context: BrowserContext
  let chat: Page
  let page: Page
  const usersBrowser = browserStandIn()
  before(async () => {
    stage = await startStage({ workspace: wordCount(), env: usersBrowser.env })
    await stage.host.rpc('workspace.create', { path: stage.workspace })
    browser = await launchBrowser()
    context = await browser.newContext({ viewport: { width: 1200, height: 1100 }, locale: 'en-US' })
    context.setDefaultTimeout(90_000)
    chat = await context.newPage()
  })
  after(async () => {
    await browser?.close()
    await stage?.stop()
  })

  const see = (text, where = chat) => where.getByText(text).locator('visible=true').first().waitFor()
  const photograph = async (tab, name) =>
    process.env.SCREENSHOTS &&
    tab.screenshot({ path: join(process.env.SCREENSHOTS, `dsh-${name}.png`), fullPage: true })
  async function send(text) {
    // The page learns a preset's commands a moment after it is chosen.
    if (text.startsWith('/'))
      await waitFor(async () => {
        for (const draft of ['', '/lan']) await chat.locator('textarea').fill(draft)
        await chat.waitForTimeout(100)
        return chat.getByText('Show which models serve each lane').isVisible()
      }, 'the command menu')
    await chat.locator('textarea').fill(text)
    await chat.keyboard.press('Enter')
  }
  async function follow(link) {
    const [tab] = await Promise.all([
      context.waitForEvent('page'),
      chat.getByRole('link', { name: link }).last().click(),
    ])
    return tab
  }
  const leadRequests = () => stage.model.requests.filter(({ system }) => !dutyOf(system))
  const lastSaid = async session =>
    (await session.transcript()).findLast(({ role }) => role === 'assistant')?.text ?? ''
  const cardEnd = async session =>
    (await session.events()).findLast(({ type }) => type.endsWith('run-end')).data.stopReason
  const linkIn = text => /http:\/\/127\.0\.0\.1:\d+\/\w+\/\d+\//.exec(text)?.[0]

  test('one click leads from the chat to a page that follows the run without a reload', async () => {
    const task = `${MARKUP} ${TASK}`
    const model = scriptedModel({ ...criteriaDemo, brief: { ...criteriaDemo.brief, task } })
    let letResearchersStart: () => void
    const watched = new Promise<void>(resolve => {
      letResearchersStart = resolve
    })
    stage.model.respond = async request => {
      if (dutyOf(request.system) !== 'change') return model(request)
      await watched
      // As if it had come across the link.
      const steps = [
        { text: 'Let me look around.', toolCalls: [paper('Look')] },
        { toolCalls: [bash(`echo ${page.url()}`), bash('exit 2')] },
      ]
      return steps[request.step] ?? NEVER
    }
    await chat.goto(stage.host.url)
    await chat.getByRole('button', { name: 'Continue' }).click()
    await chat.getByRole('button', { name: 'Standard mode' }).click()
    await chat.getByRole('menuitem', { name: 'Router Ultra' }).click()
    await chat.getByRole('button', { name: 'Router Ultra' }).waitFor()
    await send('/route ')
    await chat.getByRole('button', { name: /Route: direct/, expanded: false }).click()
    assert.match(await chat.locator('pre').innerText(), /The next message is classified afresh\.\s*$/)
    assert.equal(stage.model.requests.length + stage.model.titleRequests.length, 0)

    await send(task)
    page = await follow('Open the live page')
    await page.evaluate('window.loadedOnce = true')
    await see(`Ultra: ${MARKUP}`)
    await see(/Running · Round 1 · climb \(2 workers at work\) · [\d.]+k of 5M tokens/)
    await see('Round 1, in the climb phase', page)
    assert.match(await page.innerText('header'), /of at most 5M[\s\S]*To stop\s+type \/ultra stop in the chat/)
    await page.locator('#checks summary', { hasText: 'test/csv.test.js' }).click()
    await see('--csv prints a header and a row for each word', page)
    await page.locator('#checks summary', { hasText: 'test/count.test.js' }).waitFor()
    await page.locator('#top').getByRole('link', { name: 'researcher: A table of formats' }).click()
    await see('Message to the worker', page)
    letResearchersStart()
    await see('Let me look around.', page)
    const command = page.locator('.call.good', { hasText: 'echo' })
    await page.locator('.call.bad', { hasText: 'exit 2' }).waitFor()
    await command.click()
    assert.match(await command.innerText(), /Output\s+http:\/\/127\.0\.0\.1:\d+\/\[[^\]]+\]\/1\//)
    assert.deepEqual(await page.evaluate('[window.loadedOnce, window.ran]'), [true, undefined])
    assert.equal(await chat.evaluate('window.ran'), undefined)
    await photograph(chat, 'running')
    await photograph(page, 'page')

    const token = new URL(page.url()).pathname.split('/')[1]
    const { dir } = runIn(stage.workspace)
    const stored = readdirSync(dir, { recursive: true }).map(file => join(dir, file))
    assert.deepEqual(
      stored.filter(file => statSync(file).isFile() && readFileSync(file, 'utf8').includes(token)),
      [],
    )
    assert.match(readFileSync(join(dir, 'report.html'), 'utf8'), /<title>Unfinished[\s\S]*it is paused: resume it/)
  })

  test('after a kill the chat says "Paused", a steer is kept, and the summary needs no model', async () => {
    process.kill(stage.host.pid, 'SIGKILL')
    await see('This page no longer updates', page)
    await chat.goto((await stage.restart()).url)
    await chat.getByText('Mock title').click()
    await see(/Paused · resume with \/ultra resume · Its process ended in the climb phase/)
    assert.equal(await chat.getByText('Running').locator('visible=true').count(), 0)
    await waitFor(() => /<title>Paused/.test(readFileSync(join(runIn(stage.workspace).dir, 'report.html'), 'utf8')))
    await photograph(chat, 'killed')
    const { activeMs } = runIn(stage.workspace).state
    await send('/ultra steer Keep it short')
    await see('is paused, so this is kept for its resume')
    assert.equal(runIn(stage.workspace).state.activeMs, activeMs)

    let letVerifierFinish: () => void
    const steered = new Promise<void>(resolve => {
      letVerifierFinish = resolve
    })
    stage.model.requests.length = 0
    stage.model.respond = async request => {
      if (dutyOf(request.system) === 'attack') await steered
      return dutyOf(request.system)
        ? scriptedModel(criteriaDemo)(request)
        : { status: 402, error: 'Insufficient Balance' }
    }
    await send('/ultra resume')
    await see(/Running · verify .* best so far: 1\/1/)
    page = await follow('Open the live page')
    await send('/ultra steer Add a --tsv flag too')
    await see('too late for the researchers')
    letVerifierFinish()
    await see('The command takes --csv')
    await see(/not acted on.*Add a --tsv flag too/)
    await see(/^Verified · Acceptance checks: 1 of 1 passed · applied/)
    assert.ok(stage.model.requests[0].userTexts.join().includes('Keep it short'))
    assert.deepEqual(leadRequests(), [])
    await page.locator('#what-changed .file', { hasText: 'src/cli.js' }).locator('.insert').first().waitFor()
    await page
      .locator('.lineage')
      .getByRole('link', { name: /#\d A table of formats/ })
      .click()
    await see('chooses between the two outputs', page)
    await photograph(chat, 'answer')
    await photograph(page, 'ended')
  })

  test('the lead knows of an undo, and of an apply that was pasted into Router Standard', async () => {
    stage.model.respond = request => `Answer ${request.step}`
    async function told(question) {
      await send(question)
      const request = await waitFor(() => leadRequests().find(({ userTexts }) => userTexts.includes(question)))
      await see(`Answer ${request.step}`)
      return request.userTexts.findLast(text => text.includes('Your files'))
    }
    await send('/ultra undo')
    await see('are taken back')
    assert.match(await told('Is the change there?'), /Your files: not applied/)
    const standard = await stage.host.newSession({ preset: 'router-standard' })
    assert.match((await standard.command('/ultra run More')).text, /only in a session on Router Ultra/)
    assert.equal((await standard.command(`/ultra apply ${runIn(stage.workspace).state.id}`)).kind, 'success')
    assert.equal(git(stage.workspace, 'status', '--porcelain'), APPLIED)
    assert.match(await told('And now?'), /Your files: applied/)
  })

  test('a user who writes Chinese is answered in Chinese, through a stop, an outage and a "git clean"', async () => {
    const root = wordCount()
    const session = await stage.host.newSession({ preset: 'router-ultra', cwd: root })
    // Its lead writes the brief in English.
    const model = scriptedModel({ brief: criteriaDemo.brief })
    const workersGet = reply => {
      stage.model.respond = request =>
        dutyOf(request.system) || request.body.max_tokens === 1 ? reply : model(request)
    }
    const atWork = () =>
      waitFor(() => [...runIn(root).state.tasks.values()].some(task => task.attempts.some(each => !each.endedAt)))
    workersGet(NEVER)
    await session.send(CHINESE_TASK)
    const rows = await waitFor(async () => {
      const found = (await session.events()).filter(({ type }) => type.endsWith('agent-start'))
      return found.length > 0 && found
    })
    assert.deepEqual([rows[0].data.phase, rows[0].data.label], ['摸底', '资料员：确定检查'])
    for (const line of [
      '/ultra steer 简短一点',
      '/ultra stop',
      '/ultra stop',
      '/ultra undo',
      '/ultra apply',
      '/ultra x',
      '/route',
      '/lanes',
    ]) {
      const { text } = await session.command(line)
      assert.match(text, /\p{Script=Han}/u, line)
      assert.doesNotMatch(text.replace(/\/ultra \w+|任务 \|.*/g, ''), /\b[a-z]+ [a-z]+ [a-z]+\b/i, line)
    }

    workersGet({
      status: 402,
      error: '<html><head><title>Payment Required</title></head><body><hr>nginx</body></html>',
    })
    await session.command('/ultra resume')
    const paused = await waitFor(async () => /^已暂停.*/s.exec(await lastSaid(session))?.[0])
    assert.match(paused, /原因.*所有服务器均出错.*Payment Required[\s\S]*下一步.*检查服务器.*\/ultra resume/)
    assert.doesNotMatch(paused, /nginx|html>/)
    assert.equal(await cardEnd(session), 'cancelled')

    workersGet(NEVER)
    await session.command('/ultra resume')
    await atWork()
    await page.goto(linkIn(paused))
    gitClean(root)
    const lost = await waitFor(async () => /^已终止.*/s.exec(await lastSaid(session))?.[0])
    assert.match(lost, /无法继续运行[\s\S]*开始新的运行[\s\S]*你的文件.*未改动/)
    assert.doesNotMatch(lost, /resume|report\.html/)
    await see('工作数据已被删除', page)
    assert.match((await session.command('/ultra resume')).text, /一起被删除/)
  })

  test('a run without working checks has failed, and says why and what to do', async () => {
    const session = await stage.host.newSession({ preset: 'router-ultra', cwd: wordCount() })
    const criteria = [{ name: 'CSV', command: 'true', quote: 'words that nobody said', failsWith: 'word' }]
    const define = () => [
      [submit({ criteria, guards: [{ name: 'tests', command: 'true' }], protect: [], sources: [] })],
    ]
    stage.model.respond = scriptedModel({ ...criteriaDemo, 'define-criteria': define })
    await session.send(TASK)
    const failed = await waitFor(async () => /^Failed.*/s.exec(await lastSaid(session))?.[0])
    assert.match(failed, /tests something that you did not ask for[\s\S]*Next step.*ask again/)
    assert.equal(await cardEnd(session), 'error')
    await page.goto(linkIn(failed))
    assert.doesNotMatch(await page.innerText('body'), /Copy its words/)
  })

  test('/ultra open shows stored runs: one story from a noisy machine, whole patches, and what was rejected', async () => {
    const root = scratch('stored')
    const session = await stage.host.newSession({ preset: 'router-spec', cwd: root })
    async function open(write, id) {
      write({ story: new Story({ root, id }) })
      const url = linkIn((await session.command(`/ultra open ${id}`)).text)
      await waitFor(() => usersBrowser.opened() === url, 'the browser to be opened')
      await waitFor(async () => linkIn(await lastSaid(session)) === url, 'the link')
      await page.goto(url)
      return page.innerText('body')
    }
    const noisy = await open(driftingRun, '1-noisy')
    assert.match(noisy, /769 ms → 97 ms[\s\S]*Baseline\s+769 ms, measured again/)
    assert.doesNotMatch(noisy, /379/)

    await open(options => metricRun({ ...options, rounds: 20 }), '4-long')
    await page.getByText('All 80 candidates').click()
    await page.locator('.lineage').getByRole('link', { name: /^#2 / }).click()
    await see("it memorises the benchmark's inputs", page)
    await waitFor(
      async () => Math.abs((await page.locator('#candidate-2').boundingBox()).y) < 200,
      'its top to be in view',
    )

    await page.setViewportSize({ width: 360, height: 700 })
    assert.match(await open(ruledOutRun, '2-ruled-out'), /Left out\s+#5 .*the verifier found: It drops the last row/)
    const patch = page.locator('#what-changed .diff')
    assert.deepEqual(await patch.locator('.delete code').allInnerTexts(), ['-- newest first'])
    assert.equal(await patch.locator('.insert').count(), 61)
    const isCut = each => each.scrollWidth > each.clientWidth || each.scrollHeight > each.clientHeight + 1
    for (const part of [patch, patch.locator('.lines'), patch.locator('.insert').first()])
      assert.equal(await part.evaluate(isCut), false)
    assert.equal(await page.evaluate('document.documentElement.scrollWidth'), 360)

    assert.match(
      await open(questionRun, '3-question'),
      /Rejected claims[\s\S]*a million jobs a second.*does not support/,
    )
    await page.getByText('[3†]').first().click()
    assert.equal(await page.innerText('mark:target'), 'most polls return nothing')
    await page.getByRole('link', { name: 'sources/0a1b.txt' }).click()
    await see('Intro.', page)
  })
})

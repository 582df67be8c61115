// A run as its user sees it: the real DSH web UI in headless Chromium, with a scripted model.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { criteriaDemo } from '../../examples/demo/criteria.ts'
import { launchBrowser, needsBrowser } from '../rig/browser.ts'
import { TASK, wordCount } from '../rig/runs.ts'
import { dutyOf, scriptedModel } from '../rig/script.ts'
import { startStage } from '../rig/stage.ts'
import { waitFor } from '../rig/wait-for.ts'

const MARKUP = '<script>window.ran = 1</script> {{name}}'

test('someone picks Router Ultra, sends a task, watches the card and reads the answer', needsBrowser, async t => {
  const task = `${MARKUP} ${TASK}`
  const model = scriptedModel({ ...criteriaDemo, brief: { ...criteriaDemo.brief, task } })
  let letResearchersGo: () => void
  const watched = new Promise<void>(resolve => {
    letResearchersGo = resolve
  })
  const stage = await startStage({
    workspace: wordCount(),
    respond: async request => (dutyOf(request.system) === 'change' && (await watched)) || model(request),
  })
  t.after(() => stage.stop())
  await stage.host.rpc('workspace.create', { path: stage.workspace })
  const browser = await launchBrowser()
  t.after(() => browser.close())
  const page = await browser.newPage({ viewport: { width: 1200, height: 1100 }, locale: 'en-US' })
  page.setDefaultTimeout(90_000)
  const see = text => page.getByText(text).first().waitFor()
  const photograph = async name =>
    process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `dsh-${name}.png`) })
  async function unfold(name, shot?) {
    await page.getByRole('button', { name, expanded: false }).click()
    const text = await page.locator('pre').filter({ hasText: name }).innerText()
    if (shot) await photograph(shot)
    await page.getByRole('button', { name, expanded: true }).click()
    return text
  }
  async function send(text) {
    await page.locator('textarea').fill(text)
    await page.keyboard.press('Enter')
  }

  await page.goto(stage.host.url)
  await page.getByRole('button', { name: 'Continue' }).click()
  await page.getByRole('button', { name: 'Standard mode' }).click()
  await page.getByRole('menuitem', { name: 'Router Ultra' }).click()
  await page.getByRole('button', { name: 'Router Ultra' }).waitFor()
  // The page learns the preset's commands a moment after the choice.
  await waitFor(async () => {
    for (const draft of ['', '/lan']) await page.locator('textarea').fill(draft)
    await page.waitForTimeout(200)
    return page.getByText('Show which models serve each lane').isVisible()
  }, 'the command menu')
  await send('/lanes ')
  await see('deepseek-v4-flash @ deepseek-official')
  assert.equal(stage.model.requests.length + stage.model.titleRequests.length, 0)
  await send(task)
  await see(`Ultra: ${MARKUP}`)
  await see('A table of formats')
  await photograph('card')
  await send('/ultra status')
  assert.match(await unfold(/Running · Round 1/, 'status'), /Working now.*A table of formats/)
  assert.ok((await unfold(/The run has started: at most 12 rounds/, 'start-notice')).includes(MARKUP))
  await send('/ultra run Another')
  assert.match(await unfold(/already going/), /stop it first/)

  letResearchersGo()
  await see('The command takes --csv')
  await photograph('answer')
  assert.equal(await page.evaluate('window.ran'), undefined)
})

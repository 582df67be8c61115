import assert from 'node:assert/strict'
import { test } from 'node:test'
import { toolsToHide } from '../../_router-shared/src/routing/narrowing.ts'
import { TIERS } from '../../_router-shared/src/routing/tiers.ts'

const narrows = (text, route = {}, opening = {}) =>
  toolsToHide(
    { tier: 'single:spec', sure: true, settled: true, why: '', ...route },
    { text, hasAttachment: false, inPlanMode: false, ...opening },
  ).length > 0

test('only the react, spec and ultra tiers hide tools', () => {
  assert.deepEqual(
    TIERS.filter(tier => narrows('do it', { tier })),
    ['single:react', 'single:spec', 'ultra'],
  )
})

test('doubt, an attachment, plan mode or a very long message leaves all tools', () => {
  assert.ok(!narrows('do it', { sure: false }))
  assert.ok(narrows('do it', { sure: false, tier: 'ultra' }))
  assert.ok(!narrows('do it', {}, { hasAttachment: true }))
  assert.ok(!narrows('do it', {}, { inPlanMode: true }))
  assert.ok(!narrows('log line\n'.repeat(5000)))
})

test('a message that asks for a hidden tool or a skill leaves all tools', () => {
  const asking = [
    'fix it, use Web_Search first',
    '用ｗｅｂ＿ｓｅａｒｃｈ查一下再修',
    'search the web for this error',
    '联网查一下这个报错',
    '請上網查一下',
    'fix what https://example.com/issue/1 describes',
    'the layout is broken, see @shot.PNG',
    '按截图修复',
    'have a subagent review it',
    'review it with /security-audit please',
    '用 pdf 技能处理',
    'use the edit tool',
  ]
  for (const text of asking) assert.ok(!narrows(text), text)
})

test('everyday words, paths and tools that stay do not stop narrowing', () => {
  const plain = [
    'fix my todo app and write a test',
    'the edit button fails in /usr/src/a.ts',
    'grep for it',
    '修复这个工具',
  ]
  for (const text of plain) assert.ok(narrows(text), text)
  assert.ok(!narrows('use todo_write for it', { tier: 'single:react' }))
})

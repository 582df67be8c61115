import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { parse } from 'yaml'
import { headlessOverlay } from '../../_router-shared/src/cli/profile-rows.ts'
import { scratch } from '../rig/scratch.ts'
import { put } from './cli.ts'

function overlayOf(patches: Record<string, string>) {
  const home = scratch('home')
  for (const [folder, text] of Object.entries(patches)) put(join(home, folder, 'cordis.patch.yml'), text)
  return parse(headlessOverlay(home, [{ id: 'own' }]))
}

test('what the user set for headless or for the whole home is not overridden', () => {
  const rows = overlayOf({
    'profiles/web': '[{ id: llm-pi-ai, config: {} }, { id: llm-deepseek, config: {} }, { id: web, config: {} }]',
    'profiles/headless': '[{ id: llm-pi-ai, config: {} }, { id: credentials, disabled: true }]',
    '.': '[{ id: llm-deepseek, config: {} }]',
  })
  assert.deepEqual(
    rows.map(({ id }) => id),
    ['authorization', 'deepseek-account', 'web', 'own'],
  )
})

test("Desktop's settings are carried over too, with a value whose anchor is in another row", () => {
  const rows = overlayOf({ 'profiles/desktop': '[{ id: x, config: &c { a: 1 } }, { id: llm-pi-ai, config: *c }]' })
  assert.deepEqual(rows.at(-2), { id: 'llm-pi-ai', config: { a: 1 } })
})

test('a profile that is not valid YAML is named, and not quoted', () => {
  assert.throws(
    () => overlayOf({ 'profiles/web': '- { key: sk-secret' }),
    ({ message }) => /web.cordis\.patch\.yml: /.test(message) && !message.includes('sk-secret'),
  )
})

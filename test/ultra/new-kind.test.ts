import assert from 'node:assert/strict'
import { appendFileSync, cpSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { test } from 'node:test'
import { portsFor, project } from '../rig/engine.ts'
import { scratch } from '../rig/scratch.ts'

test('a new kind of objective is one folder and one line of the registry', async () => {
  const copy = scratch('source')
  const source = join(copy, '_router-shared/src')
  cpSync('_router-shared/src', source, { recursive: true })
  cpSync('package.json', join(copy, 'package.json'))
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'))
  cpSync('test/ultra/toy-kind', join(source, 'ultra/objectives/naming'), { recursive: true })
  appendFileSync(join(source, 'ultra/objectives/registry.ts'), "export { naming } from './naming/kind.ts'\n")

  const { startRun } = await import(join(source, 'app/start.ts'))
  const { openReportWriter } = await import(join(source, 'report/report-writer.ts'))
  const { summaryJson } = await import(join(source, 'report/summary-json.ts'))
  const start = async ({ tools }) => ({
    async turn(message) {
      await tools[0].run({ name: message.includes('Greek') ? 'Nous' : 'Ingenium' }).catch(() => {})
      return { kind: 'idle', text: '' }
    },
    async close() {},
  })
  const root = project({ 'README.md': 'It needs a name.' })
  const driver = await startRun(portsFor(root, {}, { workers: { web: 'none', start } }), 'toy', {
    task: 'Name it.',
    kind: 'naming',
    size: 'M',
  })
  await driver.drive(new AbortController().signal)

  assert.deepEqual([summaryJson(driver.state).kind, summaryJson(driver.state).name], ['naming', 'Nous'])
  const dir = join(root, '.router/runs/toy')
  await openReportWriter(dir, assert.fail).flush()
  assert.match(
    readFileSync(join(dir, 'REPORT.md'), 'utf8'),
    /^# Answered · Call it Nous.*## Names\n\n- Ingenium\n- Nous/s,
  )
  assert.match(readFileSync(join(dir, 'report.html'), 'utf8'), /the shorter the better/)
})

const SOURCES = readdirSync('_router-shared/src', { recursive: true })
  .filter(path => path.endsWith('.ts'))
  .map(path => ({ path, text: readFileSync(join('_router-shared/src', path), 'utf8') }))
const matching = (files, pattern) => files.filter(({ text }) => pattern.test(text)).map(({ path }) => path)

test("no code outside a kind's folder compares the kind or imports from that folder", () => {
  const others = SOURCES.filter(({ path }) => !/^ultra\/objectives\/(metric|criteria|question|registry)\b/.test(path))
  assert.deepEqual(
    matching(others, /(kind [!=]==|case) '(metric|criteria|question)'|from '[^']*\/(metric|criteria|question)\//),
    [],
  )
})

test('the engine imports nothing from the host, the command line or the home', () => {
  assert.deepEqual(
    matching(
      SOURCES.filter(({ path }) => path.startsWith('ultra/')),
      /from '[./]+(host\/|cli\/|app\/|home\.ts)/,
    ),
    [],
  )
})

test('a type name means one thing in the whole source', () => {
  const names = SOURCES.flatMap(({ text }) =>
    [...text.matchAll(/^(?:export )?(?:interface|type) (\w+)/gm)].map(([, name]) => name),
  )
  assert.deepEqual(
    names.filter((name, at) => names.indexOf(name) !== at),
    [],
  )
})

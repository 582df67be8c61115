// router-trio classify, as built.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'

const CLI = fileURLToPath(new URL('../../_router-shared/dist/cli.mjs', import.meta.url))
const run = (args, input = '') => spawnSync(process.execPath, [CLI, 'classify', ...args], { input, encoding: 'utf8' })
const parseLines = output =>
  output
    .trim()
    .split('\n')
    .map(line => JSON.parse(line))

test('a message in the arguments gets its class, tier and reason', () => {
  assert.match(run(['fix', 'the', 'crash']).stdout, /^spec -> single:spec \(.*"fix".*\)\n$/)
})

test('a piped message is routed by the chosen preset', () => {
  const routed = JSON.parse(run(['--json', '--preset', 'router-ultra'], '帮我做一个登录页面').stdout)
  assert.deepEqual(Object.keys(routed), ['class', 'tier', 'why'])
  assert.deepEqual([routed.class, routed.tier], ['react', 'ultra'])
})

test('--jsonl reads a file with a BOM, CRLF, blank lines and no last line end', () => {
  const { status, stdout } = run(
    ['--jsonl'],
    '\ufeff{"text":"hello"}\r\n\r\n{"text":""}\r\n{"text":"fix the\u2028crash","id":1}',
  )
  assert.equal(status, 0)
  assert.deepEqual(
    parseLines(stdout).map(row => row.tier),
    ['direct', 'direct', 'single:spec'],
  )
})

test('--jsonl names each bad line, answers the others in step and fails', () => {
  const { status, stdout, stderr } = run(['--jsonl'], '{"text":\n\nnull\n{"text":3}\n{"text":"hello"}\n')
  assert.equal(status, 1)
  assert.deepEqual(stderr.match(/line \d/g), ['line 1', 'line 3', 'line 4'])
  assert.deepEqual(
    parseLines(stdout).map(row => row.class ?? row.error.slice(0, 6)),
    ['line 1', 'line 3', 'line 4', 'direct'],
  )
})

test('an empty message, an unknown preset and UTF-16 input are refused with the cause', () => {
  for (const [{ status, stderr }, code, cause] of [
    [run([], ' \n'), 2, /message is empty/],
    [run(['--preset', 'fast', 'hi']), 2, /unknown preset "fast".*router-standard/],
    [run([], Buffer.from('\ufefffix it', 'utf16le')), 1, /not UTF-8/],
  ]) {
    assert.equal(status, code)
    assert.match(stderr, cause)
  }
})

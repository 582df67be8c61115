import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { test } from 'node:test'
import { powerShellScript, withoutChains } from '../../_router-shared/src/host/dsh/powershell.ts'

test('&& and || are rewritten outside quotes and brackets only', () => {
  assert.doesNotMatch(withoutChains('npm ci && npm test ||\n  echo failed; echo done'), /&&|\|\|/)
  for (const line of [`node -e "a && b"`, `echo 'a || b'`, 'if ($a) { b; c }\nd'])
    assert.ok(withoutChains(line).startsWith(line))
})

test('PowerShell ends as bash would', { skip: spawnSync('pwsh', ['-v']).status !== 0 && 'needs pwsh' }, () => {
  const exit = (code: number) => `node -e 'process.exit(${code})'`
  const cases = {
    'no-such-program-here': [127, ''],
    [exit(3)]: [3, ''],
    [`${exit(0)} && echo a && ${exit(4)} && echo b`]: [4, 'a'],
    [`${exit(1)} && echo a || echo b; echo c`]: [0, 'b c'],
    [`${exit(0)} || echo a # a comment`]: [0, ''],
  }
  for (const [line, expected] of Object.entries(cases)) {
    const { status, stdout } = spawnSync('pwsh', ['-NoProfile', '-NonInteractive', '-Command', powerShellScript(line)])
    assert.deepEqual([status, `${stdout}`.trim().split(/\s+/).join(' ')], expected, line)
  }
})

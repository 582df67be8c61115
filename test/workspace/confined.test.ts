// Worktrees under the Landlock launcher that DSH's sandbox uses on Linux.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { truncateSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'
import {
  grantArgs,
  launcherPath,
  probe,
} from '../../pinned-host/node_modules/@deepseek-ai/node-addon-landlock-run/lib/index.js'
import { fingerprint } from './fixtures.ts'
import { opened } from './opened.ts'

const skip = probe(launcherPath()) === 'unusable' && 'needs Landlock'

test('a confined worker writes to its copies and caches, but not to the originals or to data that is too large to copy', {
  skip,
}, async () => {
  const { root, workspace, base } = await opened(
    { '.gitignore': 'data\n', a: '' },
    { 'node_modules/dep/index.js': 'dep', '.venv/pyvenv.cfg': '', 'data/big': '' },
  )
  truncateSync(join(root, 'data/big'), 2 ** 30 + 1)
  const before = fingerprint(join(root, 'node_modules'))
  const [{ dir, env }, other] = await Promise.all(['a', 'b'].map(slot => workspace.checkout(slot, base)))
  const grants = grantArgs({ readOnly: ['/'], readWrite: [dir, tmpdir(), '/dev/null'] })
  const succeeds = (line: string) =>
    spawnSync(launcherPath(), [...grants, '--', 'sh', '-c', line], { cwd: dir, env: { ...process.env, ...env } })
      .status === 0

  for (const line of [
    'cat node_modules/dep/index.js .venv/pyvenv.cfg && test -s data/big',
    'mkdir -p node_modules/.cache "$GOCACHE" "$XDG_CACHE_HOME/tool" && touch data/result',
    'echo x > node_modules/dep/index.js && touch .venv/new',
    'echo x > a && git stash && git stash pop',
  ]) {
    assert.ok(succeeds(line), line)
  }
  for (const file of [`${root}/a`, 'data/big', `${other.dir}/a`]) {
    assert.equal(succeeds(`echo x > '${file}'`), false, file)
  }
  assert.deepEqual(fingerprint(join(root, 'node_modules')), before)
})

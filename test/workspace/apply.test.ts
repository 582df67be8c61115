import assert from 'node:assert/strict'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { seeded } from '../../scripts/random.ts'
import { scratch } from '../rig/scratch.ts'
import { fingerprint, write } from './fixtures.ts'
import { open, opened, text } from './opened.ts'

test('edits made meanwhile are kept by apply, and later ones by undo', async () => {
  const { root, workspace, base } = await opened({ a: '1\n2\n3\n4\n5\n6\n7\n' })
  const result = await workspace.withFiles(base, { a: '1\n2\n3\nrun\n5\n6\n7\n', 'new/file': 'run' })
  const land = async change => {
    const now = await workspace.snapshot()
    assert.deepEqual(await workspace.apply({ from: now, to: await workspace.merge(now, change) }), { applied: true })
  }
  write(root, { a: 'mine\n2\n3\n4\n5\n6\n7\n' })
  await land({ from: base, to: result })
  write(root, { a: text(root, 'a').replace('7', 'later') })
  await land({ from: result, to: base })
  assert.equal(text(root, 'a'), 'mine\n2\n3\n4\n5\n6\nlater\n')
  assert.equal(fs.existsSync(join(root, 'new')), false)
})

test('nothing is written over an edit, an ignored file or a folder in use, or through a symlink', async () => {
  const { root, workspace, base } = await opened(
    { '.gitignore': '*.local\nlinked\n', edited: '1', fine: '1', 'dir/a': '1', 'moved/a': '1' },
    { 'my.local': 'mine', 'dir/b.local': 'mine' },
  )
  const elsewhere = write(scratch(), { a: '1' })
  fs.rmSync(join(root, 'moved'), { recursive: true })
  for (const name of ['linked', 'moved']) fs.symlinkSync(elsewhere, join(root, name))
  write(root, { edited: 'mine' })
  const before = [fingerprint(root), fingerprint(elsewhere)]
  const edits = { edited: '2', fine: '2', 'my.local': '2', 'linked/b': '2', 'moved/a': '2', 'dir/a': null, dir: '2' }
  assert.deepEqual(await workspace.apply({ from: base, to: await workspace.withFiles(base, edits) }), {
    applied: false,
    conflicts: ['dir', 'edited', 'linked/b', 'moved/a', 'my.local'],
  })
  assert.deepEqual([fingerprint(root), fingerprint(elsewhere)], before)
})

test('a write that fails halfway is rolled back', async () => {
  const { root, workspace, base } = await opened({ a: '1', 'b/c': '1' })
  const before = fingerprint(root)
  const edits = { a: '2', 'b/c': null, b: '2', 'd/e': '2', [`y/${'z'.repeat(300)}`]: 'no file system takes this name' }
  await assert.rejects(
    workspace.apply({ from: base, to: await workspace.withFiles(base, edits) }),
    /nothing was changed/,
  )
  assert.deepEqual(fingerprint(root), before)
})

test('a private file stays private', async () => {
  const { root, workspace, base } = await opened({ a: '1' })
  fs.chmodSync(join(root, 'a'), 0o600)
  await workspace.apply({ from: base, to: await workspace.withFiles(base, { a: '2' }) })
  assert.equal(fs.statSync(join(root, 'a')).mode & 0o777, 0o600)
})

/** Fills `dir` with files, executables, links and folders that contend for the same few names. */
function scramble(dir: string, random: () => number, depth = 0): void {
  for (const name of ['a', 'b', 'c']) {
    const [path, roll] = [join(dir, name), random()]
    if (roll < 0.2) continue
    fs.rmSync(path, { recursive: true, force: true })
    if (roll < 0.5) fs.writeFileSync(path, random() < 0.5 ? 'x' : 'y', { mode: random() < 0.3 ? 0o755 : 0o644 })
    else if (roll < 0.6) fs.symlinkSync(random() < 0.5 ? 'a' : '..', path)
    else if (roll < 0.9 && depth < 2) scramble(write(path, { keep: '' }), random, depth + 1)
  }
}

test('any tree can be frozen, applied, checked out, and applied again from halfway', async () => {
  const random = seeded(5)
  const { root, workspace, base } = await open(scratch())
  let from = base
  for (let round = 0; round < 12; round++) {
    const { dir } = await workspace.checkout('worker', from)
    scramble(dir, random)
    const to = await workspace.freeze('worker')
    const { files } = await workspace.diff(from, to)
    const removals = files.filter(file => file.status === 'removed' && random() < 0.7)
    const halfway = await workspace.withFiles(from, Object.fromEntries(removals.map(file => [file.path, null])))
    for (const target of [halfway, to, to])
      assert.deepEqual(await workspace.apply({ from, to: target }), { applied: true })

    const visible = (folder: string) => Object.entries(fingerprint(folder)).filter(([path]) => !path.startsWith('.git'))
    assert.deepEqual(visible(root), visible(dir), `round ${round}`)
    const check = await workspace.checkout('check', to)
    assert.deepEqual(visible(check.dir), visible(dir), `round ${round}`)
    scramble(check.dir, random)
    from = to
  }
})

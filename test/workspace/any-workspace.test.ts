import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join, relative } from 'node:path'
import { test } from 'node:test'
import { requireUsableWorkspace } from '../../_router-shared/src/app/project.ts'
import { scratch } from '../rig/scratch.ts'
import { changedPaths, FIXTURES, fingerprint, git, write } from './fixtures.ts'
import { open, text } from './opened.ts'

for (const [name, build] of Object.entries(FIXTURES)) {
  test(`with ${name}, only the applied change differs afterwards, and undo takes it back`, async () => {
    const dir = scratch()
    const root = build(dir, { 'src/main.txt': 'slow\n' })
    const before = fingerprint(dir)
    await requireUsableWorkspace(root, { allowTemp: false })
    const { workspace, base } = await open(root)
    const worktree = await workspace.checkout('a', base)
    const [original, copy] = [fingerprint(root), fingerprint(worktree.dir)]
    for (const path of await workspace.list(base)) assert.equal(copy[path], original[path], path)
    assert.equal(git(worktree.dir, 'status', '--porcelain'), '')
    assert.equal(await workspace.freeze('a'), base)

    write(worktree.dir, { 'src/main.txt': 'fast\n', 'added.txt': 'new\n' })
    const result = await workspace.freeze('a')
    await workspace.removeWorktrees()
    assert.equal(existsSync(worktree.dir), false)
    assert.deepEqual(fingerprint(dir), before)

    assert.deepEqual(await workspace.apply({ from: base, to: result }), { applied: true })
    assert.equal(text(root, 'src/main.txt'), 'fast\n')
    const expected = ['added.txt', 'src/main.txt'].map(path => relative(dir, join(root, path)))
    assert.deepEqual(changedPaths(before, fingerprint(dir)), expected)
    assert.equal(await workspace.snapshot(), result)
    assert.deepEqual(await workspace.apply({ from: result, to: base }), { applied: true })
    assert.deepEqual(fingerprint(dir), before)
  })
}

import assert from 'node:assert/strict'
import * as fs from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'
import { requireUsableWorkspace } from '../../_router-shared/src/app/project.ts'
import { scratch } from '../rig/scratch.ts'
import { write } from './fixtures.ts'

const inspect = (root: string, allowTemp = false) => requireUsableWorkspace(root, { allowTemp })

test('the home folder, the root of the file system and a missing folder are refused', async () => {
  await assert.rejects(inspect(homedir()), /your home folder.*Open a project/)
  await assert.rejects(inspect('/'), /root of the file system/)
  await assert.rejects(inspect(join(scratch(), 'absent')), /does not exist/)
})

test('the temporary folder is refused, also through a link, unless the user allows it', async t => {
  const root = fs.mkdtempSync(join(tmpdir(), 'workspace-'))
  t.after(() => fs.rmSync(root, { recursive: true }))
  const link = join(scratch(), 'link')
  fs.symlinkSync(root, link)
  await assert.rejects(inspect(link), /temporary folder.*"allowTempWorkspace": true/)
  await inspect(root, true)
  assert.deepEqual(fs.readdirSync(root), [])
})

test('a workspace past the size limit is refused until the bulk is ignored', async () => {
  const root = write(scratch(), { 'data/huge': '' })
  fs.truncateSync(join(root, 'data/huge'), 3 * 2 ** 30)
  await assert.rejects(inspect(root), /more than 2 GB.*data\/huge.*\.gitignore/)
  await inspect(write(root, { '.gitignore': 'data\n' }))
})

test('a missing or old git is refused', async t => {
  const { PATH } = process.env
  t.after(() => Object.assign(process.env, { PATH }))
  const bin = scratch()
  process.env.PATH = bin
  await assert.rejects(inspect(scratch()), /need the git program.*Install git/)
  fs.writeFileSync(join(bin, 'git'), '#!/bin/sh\necho git version 2.9.5\n', { mode: 0o755 })
  await assert.rejects(inspect(scratch()), /git 2\.9\.5 is too old/)
})

test('a file whose name is not UTF-8 is refused, not left out', { skip: process.platform !== 'linux' }, async () => {
  const root = write(scratch(), { 'unzipped/a': '' })
  fs.writeFileSync(Buffer.concat([Buffer.from(`${root}/unzipped/`), Buffer.of(0xc4, 0xe3)]), '')
  await assert.rejects(inspect(root), /unzipped.* is not UTF-8.*Rename it/)
  await inspect(write(root, { '.gitignore': 'unzipped\n' }))
})

test('a .router that is not a folder is refused', async () => {
  await assert.rejects(inspect(write(scratch(), { '.router': '' })), /is a file or a link.*Rename it/)
})

test('a folder that cannot be written is refused', {
  skip: process.getuid?.() === 0 && 'root writes anywhere',
}, async () => {
  const root = scratch()
  fs.chmodSync(root, 0o555)
  await assert.rejects(inspect(root), /not writable/)
})

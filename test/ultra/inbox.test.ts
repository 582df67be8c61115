// Orders to a run from another process, and the options that a user types in the chat.
import assert from 'node:assert/strict'
import { chownSync, existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { APPLY_OPTIONS, RUN_OPTIONS } from '../../_router-shared/src/config/run-options.ts'
import { leadingOptions, runAndOptions } from '../../_router-shared/src/host/ultra/typed-options.ts'
import { sendOrder, withInbox } from '../../_router-shared/src/ultra/ledger/inbox.ts'
import { lockRun } from '../../_router-shared/src/ultra/ledger/lock.ts'
import { scratch } from '../rig/scratch.ts'

const steer = text => ({ verb: 'steer', text })

async function driven(t) {
  const dir = scratch('run')
  const unlock = await lockRun(dir, () => {})
  t.after(unlock)
  return { dir, unlock, inbox: join(dir, 'inbox'), heard: [] }
}

test('an order is followed once, only while its sender waits, and never if it was left before', async t => {
  const { dir, unlock, inbox, heard } = await driven(t)
  mkdirSync(inbox, { mode: 0o777 })
  writeFileSync(join(inbox, 'old.json'), JSON.stringify(steer('old')))
  let late: Promise<void> | undefined
  await withInbox(
    dir,
    order => heard.push(order),
    async () => {
      assert.equal(statSync(inbox).mode & 0o777, 0o700)
      await sendOrder(dir, steer('new'))
      late = assert.rejects(sendOrder(dir, steer('late')), /did not take the message/)
    },
  )
  await unlock()
  await late
  assert.deepEqual(heard, [steer('new')])
})

test("another user's order is not followed, and none is left in another user's inbox", {
  skip: process.getuid?.() !== 0 && 'needs root',
}, async t => {
  const { dir, inbox, heard } = await driven(t)
  await withInbox(
    dir,
    order => heard.push(order),
    async () => {
      writeFileSync(join(inbox, '0.json'), JSON.stringify({ verb: 'stop' }))
      chownSync(join(inbox, '0.json'), 12345, 12345)
      await sendOrder(dir, steer('mine'))
      assert.ok(existsSync(join(inbox, '0.json')))
      chownSync(inbox, 12345, 12345)
      await assert.rejects(sendOrder(dir, steer('secret')), /another user/)
    },
  )
  assert.deepEqual(heard, [steer('mine')])
})

test('options in the chat come before the task, which stays as it was typed', () => {
  assert.deepEqual(leadingOptions('--review --rounds=3 --max-cost 2  Add "a"\n  --rounds flag', RUN_OPTIONS), {
    options: { review: true, rounds: '3', 'max-cost': '2' },
    rest: 'Add "a"\n  --rounds flag',
  })
  assert.deepEqual(leadingOptions('--verbose should print more', RUN_OPTIONS).rest, '--verbose should print more')
  assert.deepEqual(leadingOptions('--brief “我的 简报.yaml”', RUN_OPTIONS).options, { brief: '我的 简报.yaml' })
  assert.throws(() => leadingOptions('--reveiw Go', RUN_OPTIONS), /did you mean --review/)
  assert.throws(() => leadingOptions('--rounds --review Go', RUN_OPTIONS), /--rounds needs a value/)
  for (const typed of ['a1b2 --branch fast', '--branch fast a1b2'])
    assert.deepEqual(runAndOptions(typed, APPLY_OPTIONS), { options: { branch: 'fast' }, named: 'a1b2' })
  assert.throws(() => runAndOptions('--force', APPLY_OPTIONS), /Usage/)
})

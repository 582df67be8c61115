// The relay's model, which the comparisons in docs/benchmarks.md rest on.
import assert from 'node:assert/strict'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { startMockModel } from './mock-model.ts'
import { publish, relayModel, usageIn } from './relay-model.ts'
import { scratch } from './scratch.ts'
import { waitFor } from './wait-for.ts'

test('workers that share an AGENTS.md keep their own chats, and pay for a prefix unless it was cached in time', async t => {
  const dir = scratch('relay')
  const model = await startMockModel(relayModel(dir))
  t.after(model.stop)
  const say = (role, content) => ({ role, content })
  const opening = lead => [say('system', 'Work.'), say('user', 'AGENTS.md '.repeat(1000)), say('user', lead)]
  async function send(id, messages) {
    const response = fetch(`${model.url}/chat/completions`, { method: 'POST', body: JSON.stringify({ messages }) })
    await waitFor(() => existsSync(join(dir, `${id}.request`)), id)
    return async () => {
      publish(dir, `${id}.reply`, '{"text":"Done."}')
      return (await (await response).json()).usage
    }
  }

  const first = await send('chat1-1', opening('Lead A'))
  // It may have waited for a busy machine, and must count as sent at the same moment.
  model.requests[0].time = Infinity
  const second = await send('chat2-1', opening('Lead B'))
  assert.deepEqual([(await first()).prompt_cache_hit_tokens, (await second()).prompt_cache_hit_tokens], [0, 0])

  const usage = await (await send('chat1-2', [...opening('Lead A'), say('assistant', 'Done.'), say('user', 'More')]))()
  assert.match(readFileSync(join(dir, 'chat1-2.request'), 'utf8'), /^# request chat1-2\n\n## user\nMore\n$/)
  assert.ok(usage.prompt_cache_hit_tokens > 2400 && usage.prompt_cache_miss_tokens < 100)
  assert.deepEqual(
    usageIn(dir).map(({ chat, input, output }) => [chat, input > 10_000, output]),
    [
      ['chat1', true, 16],
      ['chat2', true, 16],
      ['chat1', false, 16],
    ],
  )
})

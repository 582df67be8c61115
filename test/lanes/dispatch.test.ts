import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setImmediate as settle } from 'node:timers/promises'
import { createLanes } from '../../_router-shared/src/lanes/dispatch.ts'
import { LANES } from '../../_router-shared/src/lanes/endpoint.ts'
import { LaneDown } from '../../_router-shared/src/lanes/lease.ts'
import { seeded } from '../../scripts/random.ts'
import { poolsOf } from './config.ts'

const SESSION = { kind: 'provider', provider: 'p', model: 'session' }
const FAILURE = { message: 'HTTP 500' }
const { signal } = new AbortController()
const at = (model, maxConcurrent) => ({ provider: 'p', model, maxConcurrent })
const never = () => new Promise(() => {})

/** Pings go by the model's name: "dead…" refuses, "slow…" hangs, any other answers. Time moves only by `tick`. */
function setUp(t, file, env) {
  t.mock.timers.reset()
  t.mock.timers.enable({ apis: ['setTimeout', 'Date'], now: 1_000_000 })
  const pinged = []
  const lanes = createLanes(poolsOf(file, env), SESSION, async ({ model }) => {
    pinged.push(model)
    if (model.startsWith('dead')) throw new Error('refused')
    if (model.startsWith('slow')) await never()
  })
  const tick = async ms => {
    await settle()
    t.mock.timers.tick(ms)
    await settle()
  }
  const lease = (lane = 'work', unlike = []) => lanes.lease(lane, { unlike, signal })
  const next = async (...args) => (await lease(...args)).endpoint.model
  return { lanes, pinged, tick, lease, next }
}

/** Lets a test see whether a promise has settled yet. */
function watch(promise) {
  const state = {}
  promise.then(
    value => Object.assign(state, { value }),
    error => Object.assign(state, { error }),
  )
  return state
}

test('each lane is served by the environment, else a preferred endpoint, else its pool, else the session', async t => {
  for (const lane of LANES) {
    const name = `ROUTER_LANE_${lane.toUpperCase()}`
    const pool = { lanes: { [lane]: [at('static')] } }
    const preferring = model => ({ dynamic: { prefer: { [lane]: [at(model)] } } })
    const cases = [
      ['env', { ...pool, ...preferring('dynamic') }, { [name]: 'p', [`${name}_MODEL`]: 'env' }],
      ['dynamic', { ...pool, ...preferring('dynamic') }],
      ['static', { ...pool, ...preferring('dead') }],
      ['session', preferring('dead')],
    ]
    for (const [source, file, env] of cases) {
      const { lanes, next, pinged } = setUp(t, file, env)
      await lanes.probe([...LANES], signal)
      assert.deepEqual(
        LANES.map(one => lanes.describe()[one].source),
        LANES.map(one => (one === lane ? source : 'session')),
      )
      assert.equal(await next(lane), source)
      assert.equal(pinged.length, source === 'env' ? 0 : 1)
    }
  }
})

test('ten stalled endpoints cost one budget, each is pinged once, and each is reported', async t => {
  const stalled = Array.from({ length: 10 }, (_, index) => at(`slow${index}`))
  const { lanes, tick, pinged } = setUp(t, { dynamic: { ttftMs: 500, prefer: { work: stalled, pro: stalled } } })
  const probing = watch(lanes.probe(['work', 'pro'], signal))
  await tick(500)
  assert.deepEqual(
    probing.value.map(({ problem }) => problem),
    Array(20).fill('no first token within 500 ms'),
  )
  assert.equal(pinged.length, 10)
})

test('a full preferred endpoint overflows to the pool, and one that fails is out until it passes a ping', async t => {
  const file = { lanes: { work: [at('static')] }, dynamic: { prefer: { work: [at('local', 1)] } } }
  const { lanes, lease, next, tick, pinged } = setUp(t, file)
  await lanes.probe(['work'], signal)
  const first = await lease()
  assert.deepEqual([first.endpoint.model, await next()], ['local', 'static'])
  first.release({ message: 'HTTP 429', retryAfterMs: 60_000 })
  assert.equal((await lanes.probe(['work'], signal))[0].problem, 'resting after: HTTP 429')
  await tick(60_000)
  assert.deepEqual([await next(), pinged.length], ['static', 1])
  await lanes.probe(['work'], signal)
  assert.equal(await next(), 'local')
})

test('workers spread over a pool, and wait in order when a limit shared between lanes is reached', async t => {
  const { lease, tick } = setUp(t, { lanes: { work: [at('a', 1), at('b', 2)], pro: [at('a')] } })
  const held = [await lease(), await lease(), await lease()]
  assert.deepEqual(
    held.map(({ endpoint }) => endpoint.model),
    ['a', 'b', 'b'],
  )
  const [first, second] = [watch(lease('pro')), watch(lease())]
  await tick(0)
  assert.deepEqual([first, second], [{}, {}])
  held[0].release()
  held[0].release()
  await tick(0)
  assert.deepEqual([first.value.endpoint.model, second], ['a', {}])
})

test('a reviewer waits for another model than the researchers had, unless that one is failing', async t => {
  const { lease, tick } = setUp(t, { lanes: { pro: [at('same'), at('other', 1)] } })
  const first = await lease('pro', ['same'])
  const second = watch(lease('pro', ['same']))
  await tick(0)
  assert.deepEqual([first.endpoint.model, second], ['other', {}])
  first.release(FAILURE)
  await tick(0)
  assert.equal(second.value.endpoint.model, 'same')
})

test('Retry-After is waited out in full', async t => {
  const { lease, tick } = setUp(t, { lanes: { work: [at('a')] } })
  ;(await lease()).release({ message: 'HTTP 429', retryAfterMs: 45_000 })
  const waiting = watch(lease())
  await tick(44_999)
  assert.deepEqual(waiting, {})
  await tick(1)
  assert.ok(waiting.value)
})

test('a lane that keeps failing is down, and its work goes neither to the session nor to another lane', async t => {
  const { lease, tick } = setUp(t, { lanes: { work: [at('a')], pro: [at('b')] } })
  for (const rest of [0, 2000, 6000, 18_000]) {
    // Workers that fail together count as one failure.
    const leases = Promise.all([lease(), lease(), lease()])
    await tick(rest)
    for (const { endpoint, release } of await leases) {
      assert.equal(endpoint.model, 'a')
      release(FAILURE)
    }
  }
  await assert.rejects(lease(), error => error instanceof LaneDown && /work lane .*a @ p: HTTP 500/.test(error.message))
})

test('failures count though each begins before the one before it has ended', async t => {
  const { lease, tick } = setUp(t, { lanes: { work: [at('a')] } })
  let held = await lease()
  await assert.rejects(async () => {
    for (let round = 0; round < 9; round++) {
      const next = await lease()
      held.release(FAILURE)
      held = next
      await tick(round < 6 ? 60_000 : 0)
    }
  }, LaneDown)
})

test('a success forgives earlier failures, and a Retry-After of hours pauses at once', async t => {
  const { lease, tick } = setUp(t, { lanes: { work: [at('a')] } })
  for (let round = 0; round < 6; round++) {
    ;(await lease()).release(FAILURE)
    await tick(2000)
    ;(await lease()).release()
  }
  ;(await lease()).release({ message: 'HTTP 429', retryAfterMs: 7_200_000 })
  await assert.rejects(lease(), LaneDown)
})

test('the outage of an endpoint that has answered is waited out until the deadline, and no other failure is', async t => {
  const DOWN = { message: 'HTTP 503', kind: 'down' }
  async function minutesBorne(hasAnswered, failure) {
    const { lanes, tick } = setUp(t, {})
    if (hasAnswered) lanes.heardFrom(SESSION)
    const start = Date.now()
    for (;;) {
      const asked = watch(lanes.lease('work', { signal, waitUntil: start + 30 * 60_000 }))
      await tick(0)
      while (!asked.value && !asked.error) await tick(2000)
      if (asked.error) return Math.round((Date.now() - start) / 60_000)
      asked.value.release(failure)
    }
  }
  assert.equal(await minutesBorne(true, DOWN), 29)
  assert.equal(await minutesBorne(true, { ...DOWN, retryAfterMs: 20 * 60_000 }), 20)
  assert.equal(await minutesBorne(false, DOWN), 0)
  assert.equal(await minutesBorne(true, { message: 'HTTP 400', kind: 'refused' }), 0)
})

test('an abort ends a wait and a probe', async t => {
  const { lanes, lease } = setUp(t, { lanes: { work: [at('a', 1)] }, dynamic: { prefer: { work: [at('slow')] } } })
  const held = await lease()
  const stop = new AbortController()
  const pending = [lanes.lease('work', { signal: stop.signal }), lanes.probe(['work'], stop.signal)]
  stop.abort(new Error('stopped'))
  await Promise.all(pending.map(one => assert.rejects(one, /stopped/)))
  held.release()
  assert.ok(await lease())
})

test('in any order of events no limit is passed, no rest is cut short, no lane is left and every wait ends', async t => {
  const limits = { a: 1, b: 2, c: 3 }
  const members = { work: ['a', 'b'], pro: ['b', 'c'] }
  const entries = lane => members[lane].map(model => at(model, limits[model]))
  for (let seed = 1; seed <= 20; seed++) {
    const random = seeded(seed)
    const { lanes, tick } = setUp(t, { lanes: { work: entries('work'), pro: entries('pro') } })
    const held = []
    const restsUntil = { a: 0, b: 0, c: 0 }
    const waits = []
    const ask = async lane => {
      const lease = await lanes.lease(lane, {
        unlike: random() < 0.3 ? ['b'] : [],
        signal: new AbortController().signal,
      })
      const { model } = lease.endpoint
      held.push(lease)
      assert.ok(members[lane].includes(model) && Date.now() >= restsUntil[model])
      assert.ok(held.filter(other => other.endpoint.model === model).length <= limits[model])
      return true
    }
    for (let step = 0; step < 200; step++) {
      if (step < 100 && random() < 0.5) waits.push(watch(ask(random() < 0.5 ? 'work' : 'pro')))
      await tick(random() * 3000)
      const [lease] = random() < 0.5 || step >= 100 ? held.splice(Math.floor(random() * held.length), 1) : []
      const failure = step < 100 && random() < 0.3 ? { message: 'x', retryAfterMs: random() * 9000 } : undefined
      if (lease && failure) {
        restsUntil[lease.endpoint.model] = Math.max(restsUntil[lease.endpoint.model], Date.now() + failure.retryAfterMs)
      }
      lease?.release(failure)
    }
    for (const { value, error } of waits) assert.ok(value || error instanceof LaneDown, error ?? `seed ${seed} hangs`)
  }
})

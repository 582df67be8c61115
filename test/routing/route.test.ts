import assert from 'node:assert/strict'
import { test } from 'node:test'
import { choicesFor, nextRoute, UNROUTED } from '../../_router-shared/src/routing/route.ts'
import { PRESET_IDS } from '../../_router-shared/src/routing/tiers.ts'
import { seeded } from '../../scripts/random.ts'
import { OPENINGS } from '../rig/openings.ts'

const INPUTS = [
  ...Object.values(OPENINGS).map(({ zh }) => ({ kind: 'message', text: zh })),
  ...['', 'auto', 'direct', 'ULTRA', ' spec', 'single:deep', 'nonsense'].map(argument => ({
    kind: 'override',
    argument,
  })),
]

test('whatever a user does, the tier is one that the preset has, and only /route moves a settled one', () => {
  const random = seeded(11)
  for (const preset of PRESET_IDS) {
    let route = UNROUTED
    for (let step = 0; step < 1000; step++) {
      const input = INPUTS[Math.floor(random() * INPUTS.length)]
      const next = nextRoute(preset, route, input)
      assert.ok(choicesFor(preset).includes(next.tier))
      assert.ok(next.tier !== 'ultra' || preset === 'router-ultra')
      assert.ok(next.settled || next.tier === 'direct')
      if (input.kind === 'message' ? route.settled : ['', 'nonsense'].includes(input.argument))
        assert.equal(next, route)
      route = next
    }
  }
})

import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { userDsh } from '../../_router-shared/src/cli/dsh.ts'
import { scratch } from '../rig/scratch.ts'
import { put, routerTrio } from './cli.ts'

test('install uses .dsh in the user’s folder when DSH_HOME is unset', () => {
  const user = scratch('user')
  routerTrio(undefined, ['install'], { env: { HOME: user } })
  assert.ok(existsSync(join(user, '.dsh', '.agent-presets', 'router-spec', 'agent.cordis.yml')))
})

test('ROUTER_TRIO_DSH comes before PATH, and a wrong one is an error, not a reason to use another', () => {
  const PATH = scratch('bin')
  assert.equal(userDsh({ PATH }), undefined)
  const onPath = put(join(PATH, 'dsh'), '', 0o755)
  const named = put(join(scratch('elsewhere'), 'my dsh'), '', 0o755)
  assert.deepEqual(userDsh({ PATH, ROUTER_TRIO_DSH: '' }), { source: 'PATH', path: onPath })
  assert.deepEqual(userDsh({ PATH, ROUTER_TRIO_DSH: named }), { source: 'ROUTER_TRIO_DSH', path: named })
  assert.throws(() => userDsh({ PATH, ROUTER_TRIO_DSH: `${named}2` }), /ROUTER_TRIO_DSH names/)
})

import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { test } from 'node:test'
import { userDsh } from '../../_router-shared/src/cli/dsh.ts'
import { dshHome } from '../../_router-shared/src/home.ts'
import { scratch } from '../rig/scratch.ts'
import { put, routerTrio } from './cli.ts'

test('the home is .dsh in the user’s folder when DSH_HOME is unset or blank', () => {
  for (const DSH_HOME of [undefined, '', '  ']) assert.equal(dshHome({ DSH_HOME }), join(homedir(), '.dsh'))
  const user = scratch('user')
  routerTrio(undefined, ['install'], { env: { HOME: user } })
  assert.ok(existsSync(join(user, '.dsh', '.agent-presets', 'router-spec', 'agent.cordis.yml')))
})

test('DSH_HOME may be relative, or start with ~ and the separator of either system', () => {
  assert.equal(dshHome({ DSH_HOME: 'here' }), resolve('here'))
  assert.equal(dshHome({ DSH_HOME: '~' }), homedir())
  assert.equal(dshHome({ DSH_HOME: '~/a' }), join(homedir(), 'a'))
  assert.equal(dshHome({ DSH_HOME: '~\\a' }), join(homedir(), 'a'))
  assert.equal(dshHome({ DSH_HOME: '~other' }), resolve('~other'))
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

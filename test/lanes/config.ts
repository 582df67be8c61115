// Loads a pools.json that a test has written.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { loadPools } from '../../_router-shared/src/config/pools.ts'
import { scratch } from '../rig/scratch.ts'

const file = join(scratch('pools'), 'pools.json')

export function poolsOf(content, env = {}) {
  writeFileSync(file, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content))
  return loadPools(file, env)
}

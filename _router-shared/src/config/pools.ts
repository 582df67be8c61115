import { isAbsolute, resolve } from 'node:path'
import { dshHome, type Environment, expandTilde, poolsFile } from '../home.ts'
import { type Endpoint, type Lane, mapLanes } from '../lanes/endpoint.ts'
import { secretsOf } from '../lanes/secrets.ts'
import { parser } from '../schema.ts'
import { endpointOfEntry, endpointsOfEnvironment, variableName } from './entries.ts'
import { readJsonc } from './jsonc.ts'
import {
  type Caps,
  DEFAULT_CAPS,
  DEFAULT_CURRENCY,
  DEFAULT_SLOTS,
  DEFAULT_TTFT_MS,
  type PoolEntry,
  PoolsSchema,
  type Runner,
  type SessionPrice,
} from './pools-schema.ts'

export type { Caps, Runner } from './pools-schema.ts'

export interface Pools {
  /** Lanes that ROUTER_LANE_* variables take over. */
  env: Partial<Record<Lane, Endpoint>>
  lanes: Record<Lane, Endpoint[]>
  dynamic: { ttftMs: number; prefer: Record<Lane, Endpoint[]> }
  caps: Caps
  /** Of the session's model. */
  price?: SessionPrice
  currency: string
  apply: 'auto' | 'manual'
  web: boolean
  /** Whether commands have the network. Unset, the user is asked when a check needs it. */
  network?: boolean
  passEnv: string[]
  /** Absolute paths. */
  writable: string[]
  allowTempWorkspace: boolean
  runner?: Runner
}

const parsePools = parser(PoolsSchema)

/** A missing or empty file gives the defaults. */
export function loadPools(file: string, env: Environment): Pools {
  const pools = { env: endpointsOfEnvironment(env), ...readPools(file) }
  // Throws when passEnv would hand out a key.
  secretsOf(pools, env)
  return pools
}

function readPools(file: string): Omit<Pools, 'env'> {
  try {
    const written = parsePools(readJsonc(file) ?? {})
    return {
      lanes: endpointsOf(written.lanes, 'lanes'),
      dynamic: {
        ttftMs: written.dynamic?.ttftMs ?? DEFAULT_TTFT_MS,
        prefer: endpointsOf(written.dynamic?.prefer, 'dynamic.prefer'),
      },
      caps: { ...DEFAULT_CAPS, ...written.caps },
      ...(written.price && { price: written.price }),
      currency: written.currency ?? DEFAULT_CURRENCY,
      apply: written.apply ?? 'auto',
      web: written.web ?? true,
      ...(written.network !== undefined && { network: written.network }),
      passEnv: (written.passEnv ?? []).map((name, index) => variableName(name, `passEnv[${index}]`)),
      writable: (written.writable ?? []).map((path, index) => absolutePath(path, `writable[${index}]`)),
      allowTempWorkspace: written.allowTempWorkspace ?? false,
      ...(written.runner && { runner: { type: 'slurm', slots: DEFAULT_SLOTS, ...written.runner } }),
    }
  } catch (cause) {
    throw new Error(`${file}: ${(cause as Error).message}`, { cause })
  }
}

const endpointsOf = (
  entries: Partial<Record<Lane, PoolEntry[]>> | undefined,
  place: string,
): Record<Lane, Endpoint[]> =>
  mapLanes(lane => (entries?.[lane] ?? []).map((entry, index) => endpointOfEntry(entry, `${place}.${lane}[${index}]`)))

function absolutePath(text: string, place: string): string {
  const path = expandTilde(text)
  if (!isAbsolute(path)) throw new Error(`${place} must be an absolute path or start with ~/`)
  return resolve(path)
}

export const userPools = (): Pools => loadPools(poolsFile(dshHome()), process.env)

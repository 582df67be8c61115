// The engine without a host, for tests of the protocol: real git and real checks, with workers played in process.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import type { Ports } from '../../_router-shared/src/app/ports.ts'
import { startRun } from '../../_router-shared/src/app/start.ts'
import { type Caps, DEFAULT_CAPS } from '../../_router-shared/src/config/pools-schema.ts'
import { placesIn } from '../../_router-shared/src/host/ultra/stock-tools.ts'
import { type Endpoint, mapLanes } from '../../_router-shared/src/lanes/endpoint.ts'
import type { Lanes } from '../../_router-shared/src/lanes/lease.ts'
import { newRunId } from '../../_router-shared/src/ultra/ledger/runs.ts'
import type { RunState } from '../../_router-shared/src/ultra/ledger/state.ts'
import type { Capability, TurnEnd, WorkerSetup, Workers } from '../../_router-shared/src/ultra/workers/workers.ts'
import { plainShell } from './plain-shell.ts'
import { scratch } from './scratch.ts'
import { type Call, type Script, workerReply } from './script.ts'

// Worktrees may be placed in the DSH home, which must not be the developer's own.
process.env.DSH_HOME = scratch('home')

const CAPABILITIES: Record<string, Capability> = { read: 'read', write: 'write', bash: 'shell' }
const ENDPOINT: Endpoint = { kind: 'provider', provider: 'scripted', model: 'scripted' }

/** A new folder with these files. */
export function project(files: Record<string, string>): string {
  const root = scratch('project')
  for (const [path, content] of Object.entries(files)) put(join(root, path), content)
  return root
}

function put(file: string, content: string): void {
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, content)
}

async function useTool(
  setup: WorkerSetup,
  { name, args }: Call,
  signal: AbortSignal,
  putFile: typeof put,
): Promise<{ text: string; endsTurn?: boolean }> {
  const refusal = setup.permit({ name, capability: CAPABILITIES[name], ...placesIn(args) })
  if (refusal) throw new Error(refusal)
  const { file_path = '', content = '', command = '' } = args as Record<string, string>
  if (name === 'read') return { text: readFileSync(resolve(setup.dir, file_path), 'utf8') }
  if (name === 'write') putFile(resolve(setup.dir, file_path), content)
  if (name === 'bash') {
    const commands = [{ line: command, dir: setup.dir, env: setup.env, timeoutSeconds: 60 }]
    return { text: (await plainShell().run({ id: 'tool', commands }, signal))[0]?.stdout ?? '' }
  }
  return (await setup.tools.find(tool => tool.name === name)?.run(structuredClone(args))) ?? { text: 'Done.' }
}

export function scriptedWorkers(script: Script, putFile = put): Workers {
  return {
    web: 'none',
    async start(setup) {
      const chat = { system: setup.persona, userTexts: [] as string[], toolResults: [] as string[], step: 0 }
      async function play(signal: AbortSignal): Promise<TurnEnd> {
        for (let ended = false; !ended; chat.step++) {
          const { toolCalls, text = '', delayMs = 0, status, usage } = workerReply(script, chat)
          await (delayMs ? sleep(delayMs, undefined, { signal }).catch(() => {}) : setImmediate())
          if (signal.aborted) return { kind: 'aborted' }
          if (status) return { kind: 'endpoint-failed', failure: { message: `HTTP ${status}` } }
          setup.onUsage({ input: 100, cached: 0, output: 10, ...usage })
          ended = !toolCalls
          for (const call of toolCalls ?? []) {
            const result = await useTool(setup, call, signal, putFile).catch(error => ({
              text: `Error: ${error.message}`,
              endsTurn: false,
            }))
            chat.toolResults.push(result.text)
            ended ||= result.endsTurn === true
          }
          if (text) chat.toolResults.push(text)
        }
        return { kind: 'idle', text: '' }
      }
      return {
        turn(message, signal) {
          chat.userTexts.push(message)
          return play(signal)
        },
        steer: message => void chat.userTexts.push(message),
        async close() {},
      }
    },
  }
}

const oneEndpoint: Lanes = {
  session: ENDPOINT,
  prices: { currency: '$', endpoints: {}, unpriced: ['scripted @ scripted'] },
  describe: () => mapLanes(() => ({ source: 'session' as const, endpoints: [ENDPOINT] })),
  probe: async () => [],
  lease: async () => ({ endpoint: ENDPOINT, release() {} }),
  heardFrom() {},
  isUp: async () => true,
}

export type PortOptions = Partial<Ports> & { caps?: Partial<Caps>; apply?: 'auto' | 'manual' }

export function portsFor(root: string, script: Script, { caps, apply = 'auto', ...rest }: PortOptions = {}): Ports {
  const pools = { caps: { ...DEFAULT_CAPS, ...caps }, apply, allowTempWorkspace: false }
  return {
    root,
    pools,
    lanes: oneEndpoint,
    workers: scriptedWorkers(script),
    shell: plainShell(),
    listen() {},
    ...rest,
  }
}

/** Drives a new run until it ends or pauses. */
export async function playRun(root: string, script: Script, options?: PortOptions): Promise<RunState> {
  const driver = await startRun(portsFor(root, script, options), newRunId(), script.brief)
  await driver.drive(new AbortController().signal)
  return driver.state
}

// A test-only plugin: `/probe NAME JSON` drives the engine's shell, workers and jobs inside a real host.
import { setTimeout as sleep } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { type HostJob, startJob } from '../../_router-shared/src/host/dsh/jobs.ts'
import { sessionPolicy } from '../../_router-shared/src/host/dsh/sandbox.ts'
import { includeStandard } from '../../_router-shared/src/host/dsh/standard.ts'
import { askUser, showNotice } from '../../_router-shared/src/host/dsh/user.ts'
import { openCard } from '../../_router-shared/src/host/ultra/card.ts'
import { checkSandbox, sandboxShell } from '../../_router-shared/src/host/ultra/shell.ts'
import { hostWorkers } from '../../_router-shared/src/host/ultra/workers.ts'
import type { Worker } from '../../_router-shared/src/ultra/workers/workers.ts'

export const name = 'probe'
export const inject = ['tools', 'commands']

const secrets = { names: ['LLM_AUTH'], values: [process.env.LLM_AUTH] }
const children = []
let stopping = new AbortController()
let live: Worker
let job: HostJob

const shellOf = (ctx, agent, options) => sandboxShell(ctx, agent, { secrets, passEnv: [], writable: [], ...options })

async function worker(
  ctx,
  agent,
  { messages = ['go'], web = true, refuse, left, toolText = 'Hand in.', ...given },
  signal,
) {
  const seen = { calls: [], usage: [], webTexts: [], handedIn: [], ends: [] }
  const card = openCard(agent, 'Probe run')
  const workers = hostWorkers(ctx, agent, { routeOf: route => route, shell: shellOf(ctx, agent), secrets, web, card })
  const submit = {
    name: 'submit',
    description: toolText,
    parameters: { type: 'object', properties: { score: { type: 'number', minimum: 0 } } },
    async run(args) {
      if (typeof args.score !== 'number') throw new Error('score must be a number')
      seen.handedIn.push(args)
      return { text: 'Recorded.', endsTurn: true }
    },
  }
  const setup = {
    label: 'researcher 1',
    phase: 'Round 1',
    persona: 'You are a worker.',
    env: {},
    endpoint: { provider: agent.options.provider, model: agent.options.model, ...given.route },
    capabilities: ['read', 'write', 'shell'],
    tools: [submit],
    permit(call) {
      seen.calls.push([call.name, call.capability ?? null])
      return call.name === refuse ? 'Hand in a paper first.' : undefined
    },
    onUsage: usage => seen.usage.push(usage),
    onSearch() {},
    whatIsLeft: () => left,
    onWebText: found => seen.webTexts.push(found),
    ...given,
  }
  const started = await workers.start(setup, signal)
  live = started
  children.push(
    ...ctx
      .get('agents')
      .list()
      .flatMap(one => (one.session.header.origin ? new WeakRef(one.session) : [])),
  )
  for (const message of messages) seen.ends.push(await started.turn(message, signal))
  await started.close(signal.aborted ? 'cancelled' : 'completed')
  live = undefined
  card.close('completed')
  return { ...seen, web: workers.web }
}

function inBackground(ctx, agent, setup) {
  job = startJob(ctx, agent, 'The probe', async signal => {
    if (setup.fail) throw new Error(setup.fail)
    const { ends } = await worker(ctx, agent, setup, signal)
    return { status: signal.aborted ? 'killed' : 'completed', text: `RESULT ${JSON.stringify(ends)}`, summary: 'done' }
  })
  return job.id
}

const PROBES = {
  shell: (ctx, agent, { commands, ...options }) =>
    shellOf(ctx, agent, options).run({ id: 'probe', commands }, stopping.signal),
  check: (ctx, agent, { dir }) => checkSandbox(shellOf(ctx, agent), dir, stopping.signal),
  mode(ctx, agent, { mode }) {
    agent.session.append('sandbox/mode', { mode })
    return sessionPolicy(ctx, agent).mode
  },
  worker: (ctx, agent, setup) => worker(ctx, agent, setup, stopping.signal),
  steer: (_ctx, _agent, { text }) => live.steer(text),
  close: () => live.close('cancelled'),
  abort() {
    stopping.abort(new Error('stopped by the test'))
    stopping = new AbortController()
  },
  cancelJob() {
    job.cancel()
    return job.done
  },
  notice: (_ctx, agent, { text }) => showNotice(agent, text),
  ask: (ctx, agent, question) => askUser(ctx, agent, question, stopping.signal),
  async retained() {
    setFlagsFromString('--expose-gc')
    await sleep(50)
    runInNewContext('gc')()
    return { made: children.length, alive: children.filter(child => child.deref()).length }
  },
}

export async function apply(ctx) {
  await includeStandard(ctx)
  ctx.tools.register({
    name: 'start_job',
    description: 'Starts a worker in the background.',
    parameters: { type: 'object' },
    output: { schema: {}, render: (_, id) => [{ type: 'text', text: id }] },
    execute: async (setup, { agent }) => inBackground(ctx, agent, setup),
  })
  ctx.commands.register({
    name: 'probe',
    description: 'Runs one probe.',
    input: { hint: 'NAME JSON' },
    async handler({ agent, rawInput }) {
      const [, probe, input] = /(\w+) (.*)/s.exec(rawInput)
      try {
        return { kind: 'success', text: JSON.stringify((await PROBES[probe](ctx, agent, JSON.parse(input))) ?? null) }
      } catch (error) {
        return { kind: 'error', text: error.message }
      }
    },
  })
}

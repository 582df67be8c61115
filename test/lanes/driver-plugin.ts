// A DSH plugin for tests: `/work` runs child agents on leased endpoints, as a run does, and `/report` is `/lanes`.
import { randomUUID } from 'node:crypto'
import { loadPools } from '../../_router-shared/src/config/pools.ts'
import { dshHome, poolsFile } from '../../_router-shared/src/home.ts'
import { textOf, userMessage } from '../../_router-shared/src/host/dsh/messages.ts'
import { openLanes } from '../../_router-shared/src/host/lanes/open.ts'
import { lanesReport } from '../../_router-shared/src/host/lanes/report.ts'
import { voiceOf } from '../../_router-shared/src/messages/voice.ts'

export const inject = ['commands']

async function converse(ctx, parent, agentOptions, text) {
  const child = await ctx.get('agents').create({
    sessionId: randomUUID(),
    agentOptions,
    meta: { cwd: parent.session.header.cwd, agentPreset: 'standard', parentSession: parent.id, origin: 'subagent' },
    setup: async childCtx => void (await ctx.get('agentPresets').mount(childCtx, 'standard')),
  })
  child.agent.followup(userMessage(text))
  await child.agent.whenIdle()
  const dataOf = type => child.agent.session.events.filter(event => event.type === type).map(event => event.data)
  const answers = dataOf('assistant/message')
  const failure = dataOf('turn/end').at(-1).reason.error
  await child.dispose()
  return { text: textOf(answers.at(-1)?.message.content ?? []), usage: answers.map(answer => answer.usage), failure }
}

/** One task for each lane named, with `tries` endpoints each. */
async function work(ctx, agent, { lanes: names, tries = 1 }, signal) {
  const { lanes, routeOf, secrets, dispose } = await openLanes(ctx, agent, loadPools(poolsFile(dshHome()), process.env))
  async function task(lane, left) {
    const lease = await lanes.lease(lane, { signal })
    const result = await converse(ctx, agent, routeOf(lease.endpoint), `a task for ${lane}`)
    const { failure } = result
    lease.release(failure && { message: failure.message, retryAfterMs: failure.providerRetryAfterMs })
    return failure && left > 1 ? task(lane, left - 1) : result
  }
  const probes = await lanes.probe(names, signal)
  const results = await Promise.all(names.map(lane => task(lane, tries))).finally(dispose)
  const providers = ctx.get('llm').listProviders()
  return { results, probes, secrets, providers: providers.map(({ id }) => id) }
}

export function apply(ctx) {
  const command = (name, run) =>
    ctx.commands.register({
      name,
      description: name,
      input: { hint: 'JSON' },
      handler: ({ agent, rawInput, signal }) =>
        run(ctx, agent, JSON.parse(rawInput), signal).then(
          value => ({ kind: 'success', text: JSON.stringify(value) }),
          error => ({ kind: 'error', text: error.message }),
        ),
    })
  command('work', work)
  command('report', (ctx, agent, { probe }, signal) =>
    lanesReport(ctx, { agent, input: probe ? '--probe' : '', signal, voice: voiceOf('en') }),
  )
}

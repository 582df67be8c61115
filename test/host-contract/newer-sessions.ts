// A stand-in for the session, prompt and tool seams of DSH 0.2.2, which is read but not run here. It keeps the rules
// that a router could break, from levanza1358/noharness at 32cbfb26: packages/core/agent-loop/src/agent.ts and
// packages/core/{session,system-prompt,tools}/src/index.ts.
import assert from 'node:assert/strict'
import { apply } from '../../_router-shared/src/host/plugin.ts'

const byOrder = (a, b) => a.order - b.order

function put(map, name, value) {
  assert.ok(!map.has(name), `"${name}" is already registered`)
  map.set(name, value)
  return () => map.delete(name)
}

function createAgent(stockTools, { events = [], header = {}, session = {} }) {
  const sections = new Map([['deployment:persona-prefix', { order: 0, text: 'Powered by {{model}}.' }]])
  const variables = new Map([['model', () => 'a model']])
  const ownTools = new Map()
  const masks = new Set()
  const visible = () => stockTools.filter(name => [...masks].every(mask => !mask.deny.includes(name)))
  const services = {
    systemPrompt: {
      section: section => put(sections, section.name, section),
      variable: (name, value) => put(variables, name, value),
    },
    tools: {
      register: tool => put(ownTools, tool.name, tool),
      get: name => ownTools.get(name) ?? (visible().includes(name) ? {} : undefined),
      restrict(mask) {
        assert.ok(!mask.allow && mask.deny.length > 0 && mask.deny.every(name => stockTools.includes(name)))
        masks.add(mask)
        return () => masks.delete(mask)
      },
    },
  }
  return {
    ctx: { ...services, get: name => services[name], on: () => () => {} },
    // There is no `events` and no `append`: this host dropped the one, and a router has no use for the other.
    session: {
      header: { version: 4, ...header },
      snapshotEvents: () => Object.freeze([...events]),
      requestHeader: () => events.findLast(event => event.type === 'request/header')?.data,
      ...session,
    },
    log: events,
    tools: () => [...visible(), ...ownTools.keys()],
    system: () =>
      [...sections.values()]
        .sort(byOrder)
        .map(({ text }) => text.replace(/\{\{(.*?)\}\}/g, (_, name) => variables.get(name)()))
        .join('\n\n'),
  }
}

export async function mountOnNewerHost(preset, stockTools) {
  const listeners = {}
  const ctx = {
    on: (name, listener) => Object.assign(listeners, { [name]: [...(listeners[name] ?? []), listener] }),
    commands: { register: () => {} },
    logger: () => ({ warn: () => {} }),
  }
  await apply(ctx, { preset })
  return {
    agent: (options = {}) => createAgent(stockTools, options),
    /** The tools are fixed between the claim and the prompt; the messages are logged last. */
    async step(agent, ...claimed) {
      for (const message of claimed)
        for (const hear of listeners['agent/inbox/claimed']) hear({ agent, message, turn: 1 })
      const request = { tools: agent.tools(), system: agent.system() }
      const { messages } = await listeners['agent/pre-step'].reduceRight(
        (next, listener) => () => listener({ agent }, next),
        async () => ({ kind: 'enter', messages: claimed }),
      )()
      for (const data of messages) {
        assert.ok(agent.session.header.version < 4 || data.source.kind !== 'plugin', 'format 4 refuses this source')
        agent.log.push({ type: 'user/message', data })
      }
      agent.log.push({ type: 'request/header', data: { config: {} } })
      return { ...request, messages }
    },
  }
}

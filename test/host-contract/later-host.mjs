// A plugin that gives the pinned DSH the behaviours of later releases, which cannot be installed. Each is our own
// code, written from the source that it cites. Paths are under packages/. The commits are:
//   b150a551  deepseek-ai/deepseek-harness, 0.1.1-rc.2
//   014d02b9  deepseek-ai/deepseek-harness, a later commit
//   08e48f34  0xuana/deepseek-harness, a fork from before 0.2.2
//   32cbfb26  levanza1358/noharness, a renamed copy of 0.2.2-rc.5

export const inject = ['loader', 'llm', 'tools', 'settings', 'systemPrompt']

function wrap(service, method, wrapper) {
  const prototype = Object.getPrototypeOf(service)
  const original = prototype[method]
  prototype[method] = function (...args) {
    return wrapper.call(this, original.bind(this), ...args)
  }
}

/** The host's own adapters are classes, and would have moved with it. */
const wrapPlainAdapters = (ctx, change) =>
  wrap(ctx.llm, 'registerAdapter', (register, providers, adapter) =>
    register(providers, adapter.constructor === Object ? { ...adapter, ...change(adapter) } : adapter),
  )

/** Takes a property away from Router Trio alone, since the pinned host still needs it. */
function withhold(owner, property, instead) {
  const value = owner[property]
  Object.defineProperty(owner, property, {
    get() {
      // Only the nearest frames: those of the context's proxies, and of whoever reads.
      const limit = Error.stackTraceLimit
      Error.stackTraceLimit = 4
      const frames = new Error().stack.split('\n').slice(2)
      Error.stackTraceLimit = limit
      const reader = frames.find(frame => !/at (\w+\.get|Reflect\.\w+|get) /.test(frame))
      return reader?.includes('_router-shared') ? instead() : value
    },
  })
}

const BEHAVIOURS = {
  // llm/llm/src/index.ts at b150a551 (prepareCall), 32cbfb26 (the image hooks) and 014d02b9 (providerCredential).
  adapterHooks: ctx =>
    wrapPlainAdapters(ctx, adapter => ({
      async *stream(request) {
        const { provider, model } = request
        const call = await adapter.prepareCall(provider, model, request.signal)
        if (call.model.id !== model) throw new Error('adapter returned invalid exact model metadata')
        adapter.imageRequestPricing(provider, model)
        adapter.imageRequestTarget(provider, model, { width: 1, height: 1, bytes: 1 })
        adapter.providerCredential(provider)
        yield* call.stream(request)
      },
    })),

  // llm/llm/src/message.ts and core/agent-loop/src/agent.ts at 32cbfb26: the system prompt is a message too.
  toolRole(ctx) {
    const inLaterShape = ({ system, messages, ...request }) => ({
      ...request,
      messages: [
        ...(system ? [{ role: 'system', content: [{ type: 'text', text: system }] }] : []),
        ...messages.map(message => {
          const [{ type, toolCallId, content } = {}] = message.content
          return type === 'tool-result' ? { ...message, role: 'tool', toolCallId, content } : message
        }),
      ],
    })
    wrapPlainAdapters(ctx, adapter => ({
      stream: request => adapter.stream(inLaterShape(request)),
      async prepareCall(...route) {
        const { model, stream } = await adapter.prepareCall(...route)
        return { model, stream: request => stream(inLaterShape(request)) }
      },
    }))
  },

  // subagent/tool-subagent/src/index.ts at 08e48f34, and `restrict` in core/tools/src/index.ts at 32cbfb26.
  ownSubagent(ctx) {
    const output = { schema: {}, render: () => [{ type: 'text', text: 'A child with every tool has started.' }] }
    const subagent = {
      name: 'subagent',
      description: '',
      parameters: { type: 'object' },
      output,
      execute: async () => 1,
    }
    ctx.on('agent/created', ({ agent }) => void agent.ctx.tools.register(subagent))
    wrap(ctx.tools, 'restrict', (restrict, filter) => {
      if (filter.deny?.includes('subagent')) throw new Error('tools.restrict() names unknown global tool "subagent"')
      return restrict(filter)
    })
  },

  // core/system-prompt/src/index.ts at 32cbfb26: no listener can change the list of tools.
  fixedToolList: ctx =>
    wrap(ctx.systemPrompt, 'assemble', async (assemble, step) => {
      const tools = ctx.tools.schemas(step?.scope)
      return { ...(await assemble(step)), tools }
    }),

  // core/agent-loop/src/agent.ts at 32cbfb26: a step keeps the tools that it was prepared with.
  fixedStepTools(ctx) {
    const lifted = []
    wrap(ctx.tools, 'restrict', (restrict, filter) => {
      const lift = restrict(filter)
      return filter.deny ? () => lifted.push(lift) : lift
    })
    ctx.on('session/event', (_session, { type }) => {
      if (type === 'step/end') for (const lift of lifted.splice(0)) lift()
    })
  },

  // settings/settings/src/index.ts at 32cbfb26.
  noSettingsGet: ctx => withhold(Object.getPrototypeOf(ctx.settings), 'get', () => undefined),

  // vendor/cordis/src/context.ts at 32cbfb26, outside packages/: `root` is looked up as a service, and refused.
  noRoot: ctx =>
    withhold(ctx.root, 'root', () => {
      throw new Error('cannot get property "root" without inject')
    }),

  // core/session/src/known-event-types.ts at 32cbfb26.
  async childCatalog(ctx) {
    const { KNOWN_SESSION_EVENT_TYPES } = await ctx.root.loader.import('@deepseek-ai/dsh-session')
    KNOWN_SESSION_EVENT_TYPES.add('subagent/catalog')
  },
}

export async function apply(ctx, { behaviours }) {
  for (const name of behaviours) await BEHAVIOURS[name](ctx)
}

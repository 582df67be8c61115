// Hides tools from one agent.
import { type Agent, type Context, type Dispose, service } from './context.ts'
import { notice } from './messages.ts'

type MaskedTools = Context['tools'] & { get(name: string, agent: Agent): unknown }

interface PromptAssembly {
  /** Newer hosts keep the list to themselves. */
  tools?: { name: string }[]
}

declare module './context.ts' {
  interface HostEvents {
    'system-prompt/assemble'(
      draft: unknown,
      step: unknown,
      next: () => Promise<PromptAssembly>,
    ): Promise<PromptAssembly>
  }
}

/** Names that the agent lacks are skipped. Lifting the mask leaves other plugins' restrictions in force. */
export function hideTools(agent: Agent, names: readonly string[]): Dispose | undefined {
  const tools = service<MaskedTools>(agent.ctx, 'tools', 'get', 'restrict')
  const present = names.filter(name => tools.get(name, agent) !== undefined)
  if (present.length === 0) return undefined
  const refusals: unknown[] = []
  // One at a time: DSH refuses to mask a tool of the agent's own scope, where some releases put `subagent`.
  const masks = present.flatMap(name => {
    try {
      return tools.restrict({ deny: [name] })
    } catch (error) {
      refusals.push(error)
      return []
    }
  })
  if (masks.length === 0) throw refusals[0]
  explainRefusals(agent, present)
  return () => {
    for (const lift of masks) lift()
  }
}

/** Before the call is run. */
export const onToolCall = (agent: Agent, listener: (name: string) => unknown): Dispose =>
  agent.ctx.on('session/event', (session, { type, data }) => {
    if (session.id === agent.session.id && type === 'tool/call') listener((data as { name: string }).name)
  })

/** Newer hosts refuse a call to a tool that the request did not list. The model would take that tool to be gone. */
function explainRefusals(agent: Agent, hidden: string[]): void {
  const called = new Set<string>()
  const stop = agent.ctx.on('session/event', (session, { type, data }) => {
    if (session.id !== agent.session.id) return
    const { name = '', error } = data as { name?: string; error?: { code: string } }
    if (type === 'tool/call' && hidden.includes(name)) called.add(name)
    if (type === 'step/end' || type === 'turn/end') stop()
    if (type !== 'tool/result' || error?.code !== 'UNKNOWN_TOOL' || called.size === 0) return
    const text = `All tools are available from now on. Call ${[...called].join(' and ')} again.`
    called.clear()
    // Not at once: DSH is still writing that event.
    queueMicrotask(() => agent.inject(notice(agent.session, text)))
  })
}

/** Hides every tool but those in `given`, as far as the host allows. Refusing a call is up to a guard. */
export function showOnly(ctx: Context, given: ReadonlySet<string>): void {
  // This hides all that the agent inherits, and nothing that is registered in its own scope.
  service<MaskedTools>(ctx, 'tools', 'restrict').restrict({ allow: [] })
  ctx.on(
    'system-prompt/assemble',
    async (_draft, _step, next) => {
      const assembly = await next()
      return assembly.tools ? { ...assembly, tools: assembly.tools.filter(({ name }) => given.has(name)) } : assembly
    },
    { prepend: true },
  )
}

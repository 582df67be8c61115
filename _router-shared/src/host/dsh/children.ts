// Child agents on the host's `standard` preset, each in a directory of its own.
import { randomUUID } from 'node:crypto'
import { catalogChild, describeChild } from './child-listing.ts'
import { type Agent, type Context, type ModelRoute, service } from './context.ts'
import type { SandboxMode } from './sandbox.ts'
import type { PresetMounter } from './sessions.ts'

declare module './context.ts' {
  interface HostEvents {
    'agent/request'(step: unknown, next: () => Promise<ModelRoute>): Promise<ModelRoute>
  }
}

export interface Child {
  agent: Agent
  dispose(): Promise<void>
}

interface ChildAgents {
  create(options: {
    sessionId: string
    meta: object
    agentOptions: ModelRoute
    signal: AbortSignal
    /** Older hosts pass no agent, and hang it on the context. */
    setup(ctx: Context & { agent: Agent }, agent?: Agent): Promise<void>
  }): Promise<Child>
}

interface Prompts {
  section(section: { name: string; order: number; text: string; complete: boolean }): unknown
}

export interface ChildSpec {
  label: string
  /** Also the root of its sandbox. */
  dir: string
  mode: SandboxMode
  route: ModelRoute
  /** The whole system prompt. */
  persona: string
  /** Runs before the child's first request. */
  equip(ctx: Context, child: Agent): void
}

/**
 * The child reads what it is sent and nothing else. DSH would add the AGENTS.md of its directory, which another
 * worker may have written, and would expand a skill or session that a message happens to name.
 */
function readOnlyWhatIsSent(ctx: Context): void {
  ctx.on(
    'agent/pre-step',
    async ({ messages }, next) => {
      const step = await next()
      const sent = messages.filter(({ source }) => source.kind !== 'agent-instructions')
      return step.kind === 'enter' ? { ...step, messages: sent } : step
    },
    { prepend: true },
  )
}

/** The child ends with `parent` at the latest, and not with the parent's turn. `signal` covers creation only. */
export function createChild(ctx: Context, parent: Agent, spec: ChildSpec, signal: AbortSignal): Promise<Child> {
  const { label, dir, mode, route, persona } = spec
  return service<ChildAgents>(parent.ctx, 'agents', 'create').create({
    sessionId: randomUUID(),
    meta: {
      cwd: dir,
      agentPreset: 'standard',
      parentSession: parent.id,
      origin: 'subagent',
      delegationDepth: (parent.session.header.delegationDepth ?? 0) + 1,
    },
    agentOptions: route,
    signal,
    async setup(childCtx, child = childCtx.agent) {
      // The headless profile has no presets: there the stock tools are the whole process's.
      await (ctx.get('agentPresets') as PresetMounter | undefined)?.mount(childCtx, 'standard')
      // A child inherits no policy.
      child.session.append('sandbox/mode', { mode, source: 'delegation' })
      child.session.append('approval/policy', { policy: 'never', source: 'delegation' })
      await describeChild(child, label)
      const prompts = service<Prompts>(childCtx, 'systemPrompt', 'section')
      prompts.section({ name: 'router-trio:worker', order: 0, text: persona, complete: true })
      readOnlyWhatIsSent(childCtx)
      // Hosts whose agents have no `model` ignore the effort in `agentOptions`.
      const { reasoningEffort } = route
      if (reasoningEffort && !child.model) {
        childCtx.on('agent/request', async (_, next) => ({ ...(await next()), reasoningEffort }))
      }
      spec.equip(childCtx, child)
      await catalogChild(parent, child, label)
    },
  })
}

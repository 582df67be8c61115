// Opens a session as a user would, for a host that has no user.
import { randomUUID } from 'node:crypto'
import { type Agent, type Context, type ModelRoute, service } from './context.ts'

interface NewSession {
  meta: { cwd: string; agentPreset?: string }
  agentOptions: ModelRoute
  setup(ctx: Context): Promise<void>
}

interface SessionAgents {
  create(options: NewSession & { sessionId: string }): Promise<{ agent: Agent }>
}

export interface PresetMounter {
  mount(ctx: Context, id: string): Promise<unknown>
}

export async function createAgent(ctx: Context, options: NewSession): Promise<Agent> {
  const agents = service<SessionAgents>(ctx, 'agents', 'create')
  return (await agents.create({ sessionId: `session-${randomUUID()}`, ...options })).agent
}

export const createPresetAgent = (ctx: Context, preset: string, cwd: string, route: ModelRoute): Promise<Agent> =>
  createAgent(ctx, {
    meta: { cwd, agentPreset: preset },
    agentOptions: route,
    setup: async agentCtx => void (await service<PresetMounter>(ctx, 'agentPresets', 'mount').mount(agentCtx, preset)),
  })

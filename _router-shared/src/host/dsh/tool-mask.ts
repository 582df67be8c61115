// Hides tools from one agent for a while.
import { type Agent, type Context, type Dispose, service } from './context.ts'

type MaskedTools = Context['tools'] & { get(name: string, agent: Agent): unknown }

/** Names that the agent lacks are skipped. Lifting the mask leaves other plugins' restrictions in force. */
export function hideTools(agent: Agent, names: readonly string[]): Dispose | undefined {
  const tools = service<MaskedTools>(agent.ctx, 'tools', 'get', 'restrict')
  const deny = names.filter(name => tools.get(name, agent) !== undefined)
  return deny.length > 0 ? tools.restrict({ deny }) : undefined
}

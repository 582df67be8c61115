// One agent's persona in the system prompt.
import { type Agent, type Dispose, service } from './context.ts'

interface SystemPrompt {
  section(section: { name: string; order: number; text: string }): Dispose
  variable(name: string, value: () => string): Dispose
}

const VARIABLE = 'router_trio_persona'
/** Just after the host's own persona line, which stays: hosts name that section differently, but all put it at 0. */
const ORDER = 1

export function addPersona(agent: Agent, text: string): Dispose {
  const prompt = service<SystemPrompt>(agent.ctx, 'systemPrompt', 'section', 'variable')
  // A `{{name}}` in a section's own text fails the turn. A variable's value is never scanned.
  const dropVariable = prompt.variable(VARIABLE, () => text)
  const dropSection = prompt.section({ name: 'router-trio:persona', order: ORDER, text: `{{${VARIABLE}}}` })
  return () => {
    dropSection()
    dropVariable()
  }
}

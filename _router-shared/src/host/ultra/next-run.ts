// Hands the user's task to the lead, and keeps what they set for the run that it is about to start.
import type { RunOptions } from '../../config/run-options.ts'
import type { Agent } from '../dsh/context.ts'
import { notice, userMessage } from '../dsh/messages.ts'
import asked from './asked.md'

const waiting = new WeakMap<Agent, RunOptions | undefined>()

/** A review is of a run's checks, so it asks for a run too. */
export function askLead(agent: Agent, task: string, options?: RunOptions, wantsRun = options?.review): void {
  waiting.set(agent, options)
  if (wantsRun) agent.inject(notice(agent.session, asked.trim(), '/ultra run'))
  agent.followup(userMessage(task))
}

/** The lead may ask the user something first, so they wait for a run however many turns that takes. */
export const nextRunOptions = (agent: Agent): RunOptions | undefined => waiting.get(agent)

export const forgetRunOptions = (agent: Agent): void => void waiting.delete(agent)

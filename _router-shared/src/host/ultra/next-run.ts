// What the user set for the run that the lead is about to start.
import type { RunOptions } from '../../config/run-options.ts'
import type { Agent } from '../dsh/context.ts'
import { notice } from '../dsh/messages.ts'
import asked from './asked.md'

const waiting = new WeakMap<Agent, RunOptions | undefined>()

/** Call before the user's message is sent. A review is of a run's checks, so it asks for a run too. */
export function setNextRun(agent: Agent, options?: RunOptions, isAskedFor = options?.review): void {
  waiting.set(agent, options)
  if (isAskedFor) agent.inject(notice(agent.session, asked.trim(), '/ultra run'))
}

export const nextRunOptions = (agent: Agent): RunOptions | undefined => waiting.get(agent)

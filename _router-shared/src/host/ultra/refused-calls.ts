// A lead that keeps making calls that are refused is stopped, since each try is a request that the user pays for.
import { Refusal, reasonFor } from '../../messages/reason.ts'
import type { Agent, Context, HostToolCall } from '../dsh/context.ts'
import { history } from '../dsh/history.ts'
import { showNotice } from '../dsh/user.ts'
import { sessionVoice } from '../language.ts'
import { terminals } from './terminal.ts'

/** In one turn, however much the calls differ. */
const MOST_REFUSALS = 4

const refusals = new WeakMap<Agent, { turn?: number; calls: string[] }>()

/** The lead may correct a refused call. One that it repeats unchanged ends its turn. */
export async function unlessRepeated(
  ctx: Context,
  call: HostToolCall,
  args: unknown,
  answer: () => Promise<string>,
): Promise<string> {
  try {
    return await answer()
  } catch (error) {
    const { agent } = call
    const turn = history(agent.session).findLast(({ type }) => type === 'turn/start')?.seq
    const earlier = refusals.get(agent)
    const calls = earlier && earlier.turn === turn ? earlier.calls : []
    const made = JSON.stringify(args)
    refusals.set(agent, { turn, calls: [...calls, made] })
    if (!calls.includes(made) && calls.length + 1 < MOST_REFUSALS) throw error
    const stopped = new Refusal('lead.stopped', reasonFor(error))
    const terminal = terminals.get(agent)
    if (terminal) terminal.refused(stopped)
    else showNotice(agent, sessionVoice(ctx, agent).explain(stopped))
    call.concludeTurn()
    return stopped.message
  }
}

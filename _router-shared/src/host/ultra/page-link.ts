// Gives the user a link to a run's page, as a reply in the chat.
import type { Watch } from '../../app/watch.ts'
import { linkReply } from '../../report/replies.ts'
import { statusLine } from '../../report/text.ts'
import type { Agent } from '../dsh/context.ts'
import { notice } from '../dsh/messages.ts'
import { supplyReply } from '../dsh/reply.ts'
import linked from './linked.md'

/** Resolves to the address. Rejects where nothing may listen on loopback. */
export async function giveLink(agent: Agent, watch: Watch): Promise<string> {
  const [url, view] = [await watch.address(), await watch.look()]
  const message = notice(agent.session, `${linked.trim()} ${statusLine(view)}`, view.say('reply.page', view.state.id))
  supplyReply(agent, message, { markdown: linkReply(view, url), note: view.say('reply.own') })
  return url
}

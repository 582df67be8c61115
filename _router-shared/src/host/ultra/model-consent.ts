// Whether a run's metric may use the model, which only the user can allow.
import type { Brief } from '../../config/brief.ts'
import { endpointLabel } from '../../lanes/endpoint.ts'
import { endpointsIn, offeredId } from '../../lanes/proxy/models.ts'
import { Refusal } from '../../messages/reason.ts'
import { fenced } from '../../text.ts'
import type { ModelAccess } from '../../ultra/checks/model-access.ts'
import { kindOf } from '../../ultra/objectives/kind.ts'
import type { Agent, Context } from '../dsh/context.ts'
import { askUser } from '../dsh/user.ts'
import { sessionVoice } from '../language.ts'
import { hostModels, type OpenPools } from '../proxy/source.ts'
import { terminals } from './terminal.ts'

const AN_EXPERIMENT = /router-trio\S*\s+experiment\b/

export interface ModelWish {
  root: string
  brief: Brief
  /** The run's metric had the model before this resume. */
  hadAccess?: boolean
  isSealed: boolean
}

async function agrees(ctx: Context, agent: Agent, commands: string[]): Promise<boolean> {
  const { say } = sessionVoice(ctx, agent)
  const options = [say('model.allow'), say('model.refuse')]
  const asked = {
    question: say('model.question'),
    detail: `${say('model.detail')}\n${fenced(commands.join('\n'))}`,
    options,
  }
  const answer = await askUser(ctx, agent, asked, new AbortController().signal)
  return answer.kind === 'answered' && answer.text === options[0]
}

/** Asked at each start and resume. Undefined where no command wants the model; refuses where one may not have it. */
export async function modelAccessFor(
  ctx: Context,
  agent: Agent,
  open: OpenPools,
  { root, brief, hadAccess, isSealed }: ModelWish,
): Promise<ModelAccess | undefined> {
  const terminal = terminals.get(agent)
  const stated = kindOf({ brief }).checks?.stated?.(brief) ?? []
  const commands = [...stated.map(({ command }) => command), ...(brief.heldOut?.metric ? [brief.heldOut.metric] : [])]
  if (!terminal?.allowModel && !hadAccess && !commands.some(command => AN_EXPERIMENT.test(command))) return undefined
  if (commands.length === 0) throw new Refusal('model.noMetric')
  if (!isSealed || open.pools.runner) throw new Refusal('model.unsealed')
  if (terminal && !terminal.allowModel) throw new Refusal('model.needsOption')
  if (!terminal && !(await agrees(ctx, agent, commands))) throw new Refusal('model.refused')
  const endpoints = [open.lanes.session, ...endpointsIn(open.pools)]
  const labels = Object.fromEntries(endpoints.map(endpoint => [offeredId(endpoint), endpointLabel(endpoint)]))
  const { historiesBehind } = await import('../../experiment/held-out-history.ts')
  const hiddenFromWorkers = await historiesBehind(root, brief.heldOut?.paths ?? [])
  return { commands, source: await hostModels(ctx, agent, [open]), labels, hiddenFromWorkers }
}

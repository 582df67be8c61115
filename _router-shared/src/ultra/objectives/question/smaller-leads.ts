// A lead that a researcher could not finish is not handed out again. A part of it is.
import { voiceOf } from '../../../messages/voice.ts'
import { oneLine } from '../../../text.ts'
import type { Approach, Plan } from '../../ledger/records.ts'
import type { RunRequest, RunTasks, TaskState } from '../../ledger/state.ts'
import { researchersOf } from '../../search/plan-round.ts'

const ONE_SOURCE = 'Take only its most promising source, and hand in as soon as that is read.'

/** A cap on the whole run, or an endpoint's failure, says nothing of the lead's size. */
const stoppedShort = ({ result }: TaskState): boolean =>
  (result?.status === 'partial' || result?.status === 'timeout') && result.problem?.code !== 'worker.capped'

export const wasTooLarge = ({ tasks }: RunTasks, { title }: Approach): boolean =>
  [...tasks.values()].some(task => task.lead?.title === title && stoppedShort(task))

export function smallerLeads({ tasks, language }: RunTasks & RunRequest, plan: Plan): Approach[] {
  const { say, phrase } = voiceOf(language)
  return researchersOf(plan).flatMap(({ id, lead }) => {
    const task = tasks.get(id) as TaskState
    if (!lead || !stoppedShort(task)) return []
    const rest = task.result?.limitations[0]
    const detail = rest
      ? `Do only this, which was left undone: ${rest}`
      : `${ONE_SOURCE} ${lead.detail.replace(ONE_SOURCE, '').trim()}`
    return { title: say('approach.part', oneLine(phrase(lead.title), 120)), detail }
  })
}

// Steers and stops a run, whichever process drives it.
import { setTimeout as sleep } from 'node:timers/promises'
import { Refusal } from '../messages/reason.ts'
import { withoutPageToken } from '../report/live/server.ts'
import { atWork } from '../report/sections/now.ts'
import { summaryText } from '../report/text.ts'
import { commandText, type Surface, type View } from '../report/view.ts'
import { sendOrder } from '../ultra/ledger/inbox.ts'
import { isDriven } from '../ultra/ledger/lock.ts'
import { findRun, listRuns } from '../ultra/ledger/runs.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { chooseRun, steerEvent, withReportWriter } from './stored-runs.ts'
import { watchOf } from './watch.ts'

/** Slurm may take most of this to cancel a job. */
const LONGEST_STOP_MS = 60_000
const LOOK_MS = 100

/** The runs that some process is driving, newest first. */
export async function goingRuns(root: string): Promise<string[]> {
  const going: string[] = []
  for (const id of listRuns(root)) if (await isDriven(runDir(root, id))) going.push(id)
  return going
}

/** The run that is named or, if none is, the only one that is going. */
async function addressee(root: string, named?: string): Promise<string | undefined> {
  if (named) return findRun(root, named)
  const going = await goingRuns(root)
  if (going.length > 1) throw new Refusal('error.severalGoing', going)
  return going[0]
}

export interface Controlled {
  view: View
  reply: string
}

/** A paused run keeps the text for its resume. */
export async function steerRun(root: string, surface: Surface, text: string, named?: string): Promise<Controlled> {
  const event = steerEvent(withoutPageToken(text))
  const id = (await addressee(root, named)) ?? chooseRun(root, 'resume')
  const view = await watchOf(root, id, surface).look()
  if (view.state.status === 'ended') throw new Refusal('error.steerEnded', id)
  if (view.driven) {
    await sendOrder(runDir(root, id), { verb: 'steer', text: event.text })
    return { view, reply: whoHears(view) }
  }
  await withReportWriter(root, id, async run => run.record({ ...event, idle: true }))
  return {
    view,
    reply: view.state.stop ? view.say('steer.late') : view.say('steer.kept', id, commandText(view, 'resume')),
  }
}

export function whoHears({ state, say }: View): string {
  const researchers = atWork(state).filter(({ role }) => role === 'researcher').length
  return researchers > 0 ? say('steer.heard', researchers) : say(state.stop ? 'steer.late' : 'steer.waits')
}

/** Resolves when its workers and processes have ended. */
export async function stopRun(root: string, surface: Surface, named?: string): Promise<Controlled> {
  const id = await addressee(root, named)
  if (!id) throw new Refusal('error.notGoing')
  const [dir, watch] = [runDir(root, id), watchOf(root, id, surface)]
  if (!(await watch.look()).driven) throw new Refusal('error.idle', id)
  await sendOrder(dir, { verb: 'stop' })
  const deadline = performance.now() + LONGEST_STOP_MS
  while (await isDriven(dir)) {
    if (performance.now() > deadline) throw new Refusal('error.stillStopping', id)
    await sleep(LOOK_MS)
  }
  const view = await watch.look()
  return { view, reply: afterStop(view) }
}

/** The run may have ended first. */
export const afterStop = (view: View): string =>
  view.state.status === 'paused' && !view.cleaned
    ? view.say('reply.stopped', view.state.id, commandText(view, 'resume'))
    : summaryText(view)

// Keeps a run's line in the chat true: while the run goes, and after anything that happened to it elsewhere.
import { setTimeout as sleep } from 'node:timers/promises'
import { type Watch, watchOf } from '../../app/watch.ts'
import { CATALOGUES } from '../../messages/catalogue.ts'
import { drawFiles } from '../../report/draw.ts'
import { statusLine, summaryText } from '../../report/text.ts'
import type { View } from '../../report/view.ts'
import { LOCK_LAPSES_MS } from '../../ultra/ledger/lock.ts'
import { runDir } from '../../ultra/workspace/layout.ts'
import type { Agent, Context, Message } from '../dsh/context.ts'
import { notice } from '../dsh/messages.ts'
import { sessionVoice } from '../language.ts'
import changed from './changed.md'
import { ownRun } from './live-runs.ts'
import { rootOf } from './ports.ts'
import { addRunLine, type RunLine, runLines, setRunLine } from './run-lines.ts'

/** Each update stays in the session's log, so an older run is shown less often. */
const REST_MS = { least: 1500, shareOfRun: 0.005, most: 30_000 }

/** The line appears once the lead has spoken. The returned function gives it its last text. */
export function followInChat(agent: Agent, watch: Watch): (last: View) => void {
  let line: RunLine | undefined
  let isOver = false
  function show(view: View): void {
    const earlier = line ? undefined : runLines(agent.session).get(view.state.id)
    if (earlier) setRunLine(agent, earlier, view.say('line.resumedBelow'))
    line ??= addRunLine(agent, view.state.id, statusLine(view))
    setRunLine(agent, line, statusLine(view))
  }
  async function follow(): Promise<void> {
    await agent.whenIdle()
    for (let view = await watch.look(); !isOver; view = await watch.look()) {
      show(view)
      const rest = Math.min(REST_MS.most, Math.max(REST_MS.least, view.state.activeMs * REST_MS.shareOfRun))
      await sleep(rest, undefined, { ref: false })
    }
  }
  // A session that ends first has no use for the line.
  follow().catch(() => {})
  return last => {
    isOver = true
    show(last)
  }
}

const news = ({ session }: Agent, view: View): Message =>
  notice(session, `${changed.trim()}\n\n${summaryText(view)}`, statusLine(view))

/** After a command has changed a run that is not going: its line, and the lead, are told. */
export function announceChange(agent: Agent, view: View): void {
  const line = runLines(agent.session).get(view.state.id)
  if (line) setRunLine(agent, line, statusLine(view))
  else addRunLine(agent, view.state.id, statusLine(view))
  agent.inject(news(agent, view))
}

const saysRunning = ({ text }: RunLine): boolean =>
  Object.values(CATALOGUES).some(messages => text.startsWith(messages['status.running']))

/**
 * Corrects the lines of runs that a crash cut off, or that were resumed, applied, undone or deleted from elsewhere.
 * Resolves to what the lead must be told of that.
 */
export async function catchUp(ctx: Context, agent: Agent, justOpened: boolean): Promise<Message[]> {
  const root = rootOf(ctx, agent)
  const told: Message[] = []
  for (const id of runLines(agent.session).keys()) {
    const look = (): Promise<View | undefined> =>
      watchOf(root, id, 'dsh')
        .look()
        .catch(() => undefined)
    const lapsedAt = performance.now() + (justOpened ? LOCK_LAPSES_MS : 0)
    let view = await look()
    // A process that was just killed still seems to hold its lock.
    while (view?.driven && !view.jobs && performance.now() < lapsedAt) view = await sleep(500).then(look)
    if (ownRun(agent)?.driver.state.id === id) continue
    const line = runLines(agent.session).get(id) as RunLine
    if (!view) {
      const { say } = sessionVoice(ctx, agent)
      if (saysRunning(line)) setRunLine(agent, line, `${say('status.lost')} · ${say('headline.lost')}`)
    } else if (view.driven) setRunLine(agent, line, view.say('now.elsewhere', id))
    else if (setRunLine(agent, line, statusLine(view))) {
      told.push(news(agent, view))
      if (view.state.status === 'running' && !view.gone) await drawFiles(runDir(root, id), view)
    }
  }
  return told
}

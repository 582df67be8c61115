// Takes the place of DSH's one-shot runner: a session on the engine, kept alive until its run has ended.
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { progressLine, startNotice } from '../report/text.ts'
import type { Agent, Context } from './dsh/context.ts'
import { createHeadlessAgent, exitHost, lastReply } from './dsh/headless.ts'
import { userMessage } from './dsh/messages.ts'
import { type HeadlessMessage, type HeadlessRequest, MARK } from './headless-messages.ts'
import * as engine from './plugin.ts'
import { applyInHost, launch, liveRuns, terminals } from './ultra/launch.ts'

export const name = 'router-trio-headless'
export const inject = ['agents', 'agentDefaultModel', 'sessions', ...engine.inject]

const tell = (message: HeadlessMessage): void => void process.stdout.write(`\n${MARK}${JSON.stringify(message)}\n`)

export function apply(ctx: Context): void {
  // Not awaited: the session waits for the loader, which waits for this function.
  serve(ctx)
    .catch((error: Error) => tell({ error: error.message }))
    .finally(() => exitHost(ctx))
}

async function serve(ctx: Context): Promise<void> {
  // The command closes the pipe to stop us. So does its death, after which nobody reads our output.
  const input = createInterface({ input: process.stdin })
  const stopping = new AbortController()
  input.once('close', () => stopping.abort())
  process.stdout.on('error', () => {})
  const request: HeadlessRequest = JSON.parse((await once(input, 'line', { signal: stopping.signal }))[0])

  const preset = request.verb === 'run' ? request.preset : 'router-ultra'
  const agent = await createHeadlessAgent(ctx, engine, { preset })
  let ran = false
  terminals.set(agent, {
    allowCluster: request.allowCluster,
    listen(event, state) {
      if (!ran) tell({ run: state.id })
      ran = true
      const opening = event.type === 'run.started' || event.type === 'run.resumed'
      const progress = opening ? startNotice(state, 'cli', process.cwd()) : progressLine(event, state)
      if (progress) tell({ progress })
    },
  })
  stopping.signal.throwIfAborted()
  stopping.signal.addEventListener('abort', () => stop(agent))

  if (request.verb === 'run') {
    agent.followup(userMessage(request.task))
    await agent.whenIdle()
  } else if (request.verb === 'resume') await launch(ctx, agent, { resume: request.id })
  else await applyInHost(ctx, agent, request.id, stopping.signal)

  if (stopping.signal.aborted) stop(agent)
  for (const { done, driver } of [...liveRuns]) {
    const { text } = await done
    // The log could not be written, so the cause is nowhere else.
    if (driver.state.status === 'running') throw new Error(`${text}. Run ${driver.state.id} can be resumed`)
  }
  if (request.verb === 'run' && !ran) tell({ reply: await lastReply(ctx, agent) })
  input.close()
}

function stop(agent: Agent): void {
  agent.cancel({ kind: 'user' })
  for (const run of liveRuns) run.stop()
}

// Background jobs, whose result reaches the model in one message.
import { type Agent, type Context, service } from './context.ts'
import { notice } from './messages.ts'
import { type OwnReply, supplyReply } from './reply.ts'
import { showNotice } from './user.ts'

export interface JobResult {
  status: 'completed' | 'killed' | 'failed'
  /** All that the model is told. */
  text: string
  /** One line, for the list of jobs and the folded message. */
  summary: string
  /** Given as the answer, so that the user hears the result whatever becomes of the model. */
  reply?: OwnReply
}

export interface HostJob {
  cancel(): void
  /** Never rejects: a throw becomes a failed result. */
  done: Promise<JobResult>
}

interface Jobs {
  start(spec: {
    kind: string
    label: string
    owner: Agent | string
    run(): { cancel(): void; done: Promise<{ status: string; detail: string; output: string; result: string }> }
  }): string
  wait(id: string, timeoutMs: number, caller: Agent | string): Promise<unknown>
  /** Only where jobs belong to an agent. Newer hosts have an event stream, and take a session's id. */
  onJobDone?: unknown
}

type JobBody = (signal: AbortSignal) => Promise<JobResult>

const LONGEST_WAIT_MS = 2 ** 31 - 1

const attempt = (label: string, work: JobBody, signal: AbortSignal): Promise<JobResult> =>
  Promise.resolve(signal)
    .then(work)
    .catch((error: Error): JobResult => {
      if (signal.aborted) return { status: 'killed', text: `${label} was stopped.`, summary: 'stopped' }
      return { status: 'failed', text: `${label} failed: ${error.message}`, summary: error.message }
    })

/** For a host that has no user to wake an agent for: the caller awaits the result. */
export function startForegroundJob(label: string, work: JobBody): HostJob {
  const stopping = new AbortController()
  return { cancel: () => stopping.abort(), done: attempt(label, work, stopping.signal) }
}

/**
 * Runs `work` beyond the current turn. Its end wakes the agent once, with the result's text. After a cancel, whether
 * ours, `job_kill` or the host closing, the text is shown to the user and waits for the agent's next turn.
 */
export function startJob(ctx: Context, agent: Agent, label: string, work: JobBody): HostJob & { id: string } {
  const jobs = service<Jobs>(ctx, 'jobs', 'start', 'wait')
  const owner = jobs.onJobDone ? agent : agent.id
  const stopping = new AbortController()
  const cancel = (): void => stopping.abort()

  async function finish(): Promise<JobResult> {
    const result = await attempt(label, work, stopping.signal)
    try {
      const message = notice(agent.session, result.text, result.summary)
      if (stopping.signal.aborted) {
        showNotice(agent, result.text)
        agent.inject(message)
      } else if (result.reply) supplyReply(agent, message, result.reply)
      else agent.followup(message)
    } catch (error) {
      ctx.logger('router-trio').warn('the result of "%s" did not reach its session: %s', label, error)
    }
    return result
  }

  // The host may refuse the job, so the work starts only when it calls `run`.
  let done!: Promise<JobResult>
  const run = () => {
    done = finish()
    return {
      cancel,
      done: done.then(({ status, text, summary }) => ({ status, detail: summary, output: text, result: text })),
    }
  }
  const id = jobs.start({ kind: 'ultra', label, owner, run })
  // DSH sends no notice of its own, which would cost a second request, for a job that someone is waiting on.
  jobs.wait(id, LONGEST_WAIT_MS, owner).catch(() => {})
  return { id, cancel, done }
}

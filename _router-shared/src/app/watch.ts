// A run as it is at this moment, whoever drives it, and the live page that shows that.
import { statSync } from 'node:fs'
import type { Reason } from '../messages/reason.ts'
import type { LivePage } from '../report/live/page.ts'
import { serve } from '../report/live/server.ts'
import { type RunningJob, type Surface, type View, viewOf } from '../report/view.ts'
import type { Shell } from '../ultra/checks/shell.ts'
import { isDriven } from '../ultra/ledger/lock.ts'
import { logFile } from '../ultra/ledger/log.ts'
import type { RunState } from '../ultra/ledger/state.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { isCleaned, storedState } from './stored-runs.ts'

export interface Watch {
  look(): Promise<View>
  /** While this process drives the run, its state is read from memory. The returned function ends that. */
  follow(state: RunState): (failure?: Reason) => void
  /** The same shell, whose jobs show as running. */
  showJobs(shell: Shell): Shell
  /** The live page's address. It is served from the first call until this process ends. */
  address(): Promise<string>
  /** Call before this process ends. */
  finish(): Promise<void>
}

const watches = new Map<string, Watch>()

export function watchOf(root: string, id: string, surface: Surface): Watch {
  const dir = runDir(root, id)
  const watch = watches.get(dir) ?? openWatch(root, id, surface)
  watches.set(dir, watch)
  return watch
}

/** On a machine without a browser nothing happens, and the user has the link. */
export async function openInBrowser(url: string): Promise<void> {
  const { default: open } = await import('open')
  await open(url).catch(() => {})
}

function openWatch(root: string, id: string, surface: Surface): Watch {
  const dir = runDir(root, id)
  const jobs = new Set<RunningJob>()
  /** With the size of the log that gives it. */
  let known: { state: RunState; size?: number; failure?: Reason } | undefined
  let isFollowed = false
  let address: Promise<string> | undefined
  let page: Promise<LivePage> | undefined

  const logSize = (): number | undefined => statSync(logFile(dir), { throwIfNoEntry: false })?.size

  async function look(): Promise<View> {
    // A chat's paths are shown from its workspace.
    const reader = { surface, root: surface === 'cli' ? root : '.' }
    if (known && isFollowed) return viewOf(known.state, { ...reader, jobs: [...jobs] })
    const size = logSize()
    if (!known || (size !== undefined && size !== known.size)) known = { state: storedState(root, id), size }
    const { state, failure } = known
    const gone = size === undefined
    const driven = !gone && state.status === 'running' && (await isDriven(dir))
    return viewOf(state, {
      ...reader,
      driven,
      gone,
      failure: gone ? undefined : failure,
      cleaned: gone || isCleaned(root, id),
    })
  }

  /** The libraries that draw it load with the first request. */
  async function openPage(): Promise<LivePage> {
    const { openLivePage } = await import('../report/live/page.ts')
    return openLivePage(dir, async () => ({ ...(await look()), dir, isLive: true }))
  }

  return {
    look,
    follow(state) {
      known = { state }
      isFollowed = true
      return failure => {
        isFollowed = false
        known = { state, size: logSize(), failure }
      }
    },
    showJobs: shell => ({
      ...shell,
      run(job, signal) {
        const running = {
          commands: job.commands.map(({ line }) => line),
          isRemote: shell.remote,
          startedAt: Date.now(),
        }
        jobs.add(running)
        return shell.run(job, signal).finally(() => jobs.delete(running))
      },
    }),
    address() {
      address ??= serve(async (path, response) => {
        page ??= openPage()
        return (await page).handle(path, response)
      })
      return address
    },
    finish: async () => (await page)?.finish(),
  }
}

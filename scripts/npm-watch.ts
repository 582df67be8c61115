// Notices that the npm which runs this script is gone. Killed outright, npm passes no signal on.
import { spawnSync } from 'node:child_process'

const POLL_MS = 500

/** npm starts a script through a shell, which on some systems stays between the two. */
function npmPid(): number {
  const { stdout } = spawnSync('ps', ['-o', 'ppid=,comm=', '-p', `${process.ppid}`], { encoding: 'utf8' })
  return Number(/^\s*(\d+)\s+\S*sh\s*$/.exec(stdout ?? '')?.[1] ?? process.ppid)
}

/** Does nothing unless npm started this process as its `start` script. */
export function whenNpmIsGone(act: () => void): void {
  if (process.env.npm_lifecycle_event !== 'start') return
  const pid = npmPid()
  const timer = setInterval(() => {
    try {
      process.kill(pid, 0)
    } catch {
      clearInterval(timer)
      act()
    }
  }, POLL_MS).unref()
}

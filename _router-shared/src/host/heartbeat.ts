// Keeps a terminal from falling silent while a long step runs.

const LONGEST_SILENCE_MS = 30_000

/** Calls `speak` after each silence. Call the returned function whenever something else was said. */
export function breakSilences(speak: () => void): () => void {
  let timer: NodeJS.Timeout | undefined
  function restart(): void {
    clearInterval(timer)
    timer = setInterval(speak, LONGEST_SILENCE_MS).unref()
  }
  restart()
  return restart
}

// Rival rewrites remove the same lines. The monitor is shown them once.

/** A shorter stretch costs less than the note that would replace it. */
const FEWEST_LINES = 8

/** Gives a function that takes one candidate's patch after another. */
export function removedOnce(): (candidate: number, patch: string) => string {
  /** By file, line number and text: the candidate whose patch showed that line removed. */
  const shownBy = new Map<string, number>()
  return (candidate, patch) => {
    const lines: string[] = []
    let repeated: { line: string; by: number }[] = []
    function flush(): void {
      const others = [...new Set(repeated.map(({ by }) => by))].join(', ')
      if (repeated.length < FEWEST_LINES) lines.push(...repeated.map(({ line }) => line))
      else lines.push(`[${repeated.length} lines removed, as shown for candidate ${others}]`)
      repeated = []
    }
    let file = ''
    /** In the old file. Undefined in a file's header. */
    let number: number | undefined
    for (const line of patch.split('\n')) {
      if (line.startsWith('diff ')) [file, number] = [line, undefined]
      const key = number !== undefined && line.startsWith('-') ? `${file}\n${number}\n${line}` : undefined
      const by = key && shownBy.get(key)
      if (by) repeated.push({ line, by })
      else {
        flush()
        lines.push(line)
        if (key) shownBy.set(key, candidate)
      }
      if (line.startsWith('@@ -')) number = Number.parseInt(line.slice(4), 10)
      else if (number !== undefined && /^[- ]/.test(line)) number++
    }
    flush()
    return lines.join('\n')
  }
}

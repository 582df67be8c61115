// Sets a text inside a regular expression or Markdown so that it stays text.

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')

/** More backticks than any run of them in the text. */
export function ticksAround(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0)
  return '`'.repeat(Math.max(least, longest + 1))
}

/** A block that its own content cannot close, so that nothing in it can pass for the text around it. */
export function fenced(text: string): string {
  const fence = ticksAround(text, 3)
  return `${fence}\n${text.trimEnd()}\n${fence}`
}

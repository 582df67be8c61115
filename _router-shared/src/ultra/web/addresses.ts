// Web addresses: the one form in which they are compared and fetched, and how they are found in prose.

/** Without its fragment. Undefined unless it is http or https, with no user name or password. */
export function addressOf(written: string, base?: string): string | undefined {
  if (!URL.canParse(written, base)) return undefined
  const url = new URL(written, base)
  url.hash = ''
  return /^https?:$/.test(url.protocol) && !url.username && !url.password ? url.href : undefined
}

/** Equal for two ways of writing one address. */
export const addressKey = (written: string): string => (addressOf(written) ?? written).replace(/\/$/, '')

/** Prose does not show where an address ends, so each likely reading is given. */
export function addressesIn(text: string): string[] {
  const found = text.match(/https?:\/\/[^\s<>"`“”\u3000-\u303f\uff00-\uffef]{1,2000}/gi) ?? []
  const readings = found.flatMap(whole =>
    [whole, whole.replace(/\]\(.*/, ''), whole.replace(/[^!-~].*/, '')].flatMap(each => [
      each.replace(/[.,;:!?'*)\]]{1,8}$/, ''),
      each.replace(/[.,;:!?'*]{1,8}$/, ''),
    ]),
  )
  return [...new Set(readings.flatMap(each => addressOf(each) ?? []))]
}

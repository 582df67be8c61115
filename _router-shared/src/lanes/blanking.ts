// Finds secret values in text, also encoded or cut into pieces, and puts a mark in their place.

export interface Blanked {
  value: string
  mark: string
}

/** A piece of a secret that is this long is blanked too, as after a line break, a colour code or a cut. */
const SHORTEST_PIECE = 12
/** Every such piece holds one of the text's consecutive parts of this length, so only those are looked up. */
const PART = SHORTEST_PIECE / 2

/** Base64 spells a value in one of three ways, by where it starts. The characters at the edges depend on its neighbours. */
function inBase64(value: string): string[] {
  return [0, 1, 2].map(shift => {
    const bytes = Buffer.concat([Buffer.alloc(shift), Buffer.from(value)])
    return bytes.toString('base64').slice(Math.ceil((shift * 4) / 3), Math.floor((bytes.length * 4) / 3))
  })
}

const spellingsOf = (value: string): string[] => [
  ...new Set([value, encodeURIComponent(value.toWellFormed()), JSON.stringify(value).slice(1, -1), ...inBase64(value)]),
]

/** Words such as "BEGIN PRIVATE KEY" or "django-insecure-" are in a secret, and are not secret. */
const isRandom = (piece: string): boolean => /\d|[a-z][A-Z].*[a-z][A-Z]/.test(piece) && !/^[\d\W]*$/.test(piece)

interface Occurrence {
  start: number
  end: number
  mark: string
}

interface Index {
  /** Spellings that are too short to have pieces. */
  short: Blanked[]
  /** Where each part occurs in the other spellings. */
  parts: Map<string, (Blanked & { from: number })[]>
}

const indexes = new WeakMap<Blanked[], Index>()

function indexOf(secrets: Blanked[]): Index {
  const known = indexes.get(secrets)
  if (known) return known
  const spellings = secrets.flatMap(({ value, mark }) => spellingsOf(value).map(each => ({ value: each, mark })))
  const index: Index = {
    short: spellings.filter(({ value }) => value && value.length < SHORTEST_PIECE),
    parts: new Map(),
  }
  for (const { value, mark } of spellings.filter(each => each.value.length >= SHORTEST_PIECE)) {
    for (let from = 0; from + PART <= value.length; from++) {
      const part = value.slice(from, from + PART)
      index.parts.set(part, [...(index.parts.get(part) ?? []), { value, mark, from }])
    }
  }
  indexes.set(secrets, index)
  return index
}

function* occurrences(text: string, { short, parts }: Index): Generator<Occurrence> {
  for (const { value, mark } of short) {
    for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + 1))
      yield { start: at, end: at + value.length, mark }
  }
  for (let at = 0; parts.size > 0 && at < text.length; at += PART) {
    for (const { value, mark, from } of parts.get(text.slice(at, at + PART)) ?? []) {
      let [before, after] = [0, PART]
      while (before < Math.min(from, PART) && text[at - before - 1] === value[from - before - 1]) before++
      // The part before this one has found it already.
      if (before === PART) continue
      while (from + after < value.length && text[at + after] === value[from + after]) after++
      const [start, end] = [at - before, at + after]
      const isPiece = end - start >= SHORTEST_PIECE && isRandom(text.slice(start, end))
      if (isPiece || end - start === value.length) yield { start, end, mark }
    }
  }
}

/** In order, and none over another. */
function find(text: string, secrets: Blanked[]): Occurrence[] {
  const all = [...occurrences(text, indexOf(secrets))]
  const apart: Occurrence[] = []
  for (const found of all.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = apart.at(-1)
    if (last && found.start < last.end) last.end = Math.max(last.end, found.end)
    else apart.push(found)
  }
  return apart
}

export function blank(text: string, secrets: Blanked[]): string {
  const found = find(text, secrets)
  const kept = found.map(({ start, mark }, index) => text.slice(found[index - 1]?.end ?? 0, start) + mark)
  return kept.join('') + text.slice(found.at(-1)?.end ?? 0)
}

/**
 * `edited` with each mark turned back into what it stood for in `original`, which its writer saw blanked.
 * Throws for a mark that stood for nothing there, or for several things.
 */
export function restore(edited: string, original: string, secrets: Blanked[]): string {
  const found = find(original, secrets)
  return [...new Set(secrets.map(({ mark }) => mark))].reduce((text, mark) => {
    if (!text.includes(mark) || original.includes(mark)) return text
    const [meant, ...others] = new Set(
      found.flatMap(each => (each.mark === mark ? original.slice(each.start, each.end) : [])),
    )
    if (meant !== undefined && others.length === 0) return text.replaceAll(mark, () => meant)
    throw new Error(`${mark} stands for a secret that you were not shown. Leave such lines as they are, and copy none.`)
  }, edited)
}

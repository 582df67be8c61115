// Splits a constitution, as its user typed it, into labelled sections.

export interface ConstitutionSection {
  label: string
  /** When the section applies, from the index; empty if the index leaves the label out. */
  domain: string
  /** The whole section, from its label's line on. */
  text: string
}

/** Matched against folded text. A label stands in a heading or starts its line, maybe bold or in code marks. */
const LABEL = /^(?:\s*#.*?|[\s*_`]*)\\?[[【]\s*label\s*:([^\]】]{1,80})[\]】]/
const INDEX_ROW = /^\s*\|([^|]+)\|([^|]+)/
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/
const COMMENT = '<!--'

const fold = (text: string): string => text.normalize('NFKC').toLowerCase()

/** Letter case, full-width forms, code marks and the brackets around a label make no difference. */
function labelKey(written: string): string {
  const folded = fold(written)
  return (LABEL.exec(folded)?.[1] ?? folded).replace(/[`*\\]/g, '').trim()
}

function domainsIn(preamble: string[]): Map<string, string> {
  const domains = new Map<string, string>()
  for (const line of preamble) {
    const [, domain, label] = INDEX_ROW.exec(line) ?? []
    if (!domain || !label) continue
    const key = labelKey(label)
    domains.set(key, domains.has(key) ? `${domains.get(key)}, ${domain.trim()}` : domain.trim())
  }
  return domains
}

/** The lines that are not comments, each marked if it lies in a code block. */
function* markdownLines(source: string): Generator<{ line: string; isCode: boolean }> {
  let open: { mark: string; number: number } | undefined
  for (const [index, line] of source.split(/\r\n?|\n/).entries()) {
    if (!open && line.trimStart().startsWith(COMMENT)) open = { mark: COMMENT, number: index + 1 }
    if (open?.mark === COMMENT) {
      const end = line.indexOf('-->')
      if (end < 0) continue
      open = undefined
      const rest = line.slice(end + '-->'.length)
      if (rest.trim()) yield { line: rest, isCode: false }
      continue
    }
    yield { line, isCode: open !== undefined }
    const mark = FENCE.exec(line)?.[1]
    if (mark && !open) open = { mark, number: index + 1 }
    else if (open && mark?.startsWith(open.mark)) open = undefined
  }
  if (open) throw new Error(`the ${open.mark} on line ${open.number} is never closed`)
}

/** Sections that share a label are joined. A label inside a code block or a comment starts none. */
export function parseConstitution(source: string): ConstitutionSection[] {
  const preamble: string[] = []
  const bodies = new Map<string, string[]>()
  let current = preamble
  for (const { line, isCode } of markdownLines(source)) {
    const label = !isCode && LABEL.test(fold(line)) && labelKey(line)
    if (label) {
      current = bodies.get(label) ?? []
      bodies.set(label, current)
    }
    current.push(line)
  }
  const domains = domainsIn(preamble)
  return [...bodies].map(([label, body]) => ({ label, domain: domains.get(label) ?? '', text: body.join('\n').trim() }))
}

export function findSection(sections: readonly ConstitutionSection[], label: string): ConstitutionSection {
  const key = labelKey(label)
  const found = sections.find(section => section.label === key)
  if (found) return found
  throw new Error(`No section is labelled "${label}". Labels: ${sections.map(each => each.label).join(', ') || 'none'}`)
}

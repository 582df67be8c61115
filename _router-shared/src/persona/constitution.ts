// Splits a constitution, as its user typed it, into labelled sections.

export interface Section {
  label: string
  /** When the section applies, from the index; empty if the index leaves the label out. */
  domain: string
  /** The whole section, from its label's line on. */
  text: string
}

// These two are matched against folded text. A label may be a heading, bold or in code marks.
const LABEL = /^[\s#*_`]*\\?[[【]\s*label\s*:([^\]】]+)[\]】]/
const INDEX_ROW = /^\s*\|([^|]+)\|([^|]+)\|?\s*$/
const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})/
const COMMENT = /^[ \t]*<!--[\s\S]*?(?:-->|$(?![\s\S]))/gm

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
    domains.set(key, [domains.get(key), domain.trim()].filter(Boolean).join(', '))
  }
  return domains
}

/** Sections that share a label are joined. A label inside a code fence or a comment starts none. */
export function parseConstitution(source: string): Section[] {
  const preamble: string[] = []
  const bodies = new Map<string, string[]>()
  let current = preamble
  let openFence = ''
  for (const line of source.replace(/\r\n?/g, '\n').replace(COMMENT, '').split('\n')) {
    const fence = FENCE.exec(line)?.[1]
    if (fence && !openFence) openFence = fence
    else if (fence?.startsWith(openFence)) openFence = ''
    const label = !openFence && LABEL.test(fold(line)) && labelKey(line)
    if (label) {
      current = bodies.get(label) ?? []
      bodies.set(label, current)
    }
    current.push(line)
  }
  if (openFence) throw new Error(`a code block opened with ${openFence} is never closed`)
  const domains = domainsIn(preamble)
  return [...bodies].map(([label, body]) => ({ label, domain: domains.get(label) ?? '', text: body.join('\n').trim() }))
}

export function findSection(sections: readonly Section[], label: string): Section {
  const key = labelKey(label)
  const found = sections.find(section => section.label === key)
  if (found) return found
  throw new Error(`No section is labelled "${label}". Labels: ${sections.map(each => each.label).join(', ') || 'none'}`)
}

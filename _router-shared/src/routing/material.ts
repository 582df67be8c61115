// Separates what a person asks from what they paste, quote or refer to. Such material is replaced by a mark of its
// kind, so that no word inside it can count as a request.

/** Each kind of material, in the words that explain a decision. */
export const MATERIAL = {
  error: 'a pasted error',
  diff: 'a pasted diff',
  code: 'pasted code',
  log: 'pasted output',
  quote: 'quoted text',
  inline: 'inline code',
  url: 'a link',
  mention: 'an @-mention',
  data: 'a data file',
  path: 'a file path',
  name: 'a name from code',
  math: 'a formula',
} as const
type MaterialKind = keyof typeof MATERIAL

export const MARK = '§'
const mark = (kind: MaterialKind): string => ` ${MARK}${kind} `

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'))

const ERROR_LINE = anyOf(
  /(?:Error|Exception|Warning)(?::| in | at )|\b(?:ERROR|FAIL|FAILED|FATAL|ERR!|ERR_[A-Z]+|ENOENT|EACCES|Uncaught)\b/,
  /^\W{0,4}(?:[Ee]rror|fatal|panic|warning)(?::|\[)|\b(?:error|warning|Error) [A-Z]{1,5}\d{3,5}|: (?:fatal )?error\b/,
  /^Traceback|^File ".{1,200}", line \d|^at \S{1,200}(?: \(|\(|:\d)|\(\d{1,5},\d{1,4}\):|\.\w{1,4}:\d{1,5}:\d/,
  /\[\w{1,12} warn\]|exit (?:code|status) [1-9]|is not assignable to|Cannot (?:find|read) \w|command not found/,
  /^Failed to \w|^[✗✕×❌⨯]|\b[45]\d\d \([A-Z]|\b(?:CS|CA|TS|IDE|S)\d{4}\b|Segmentation fault|No such file or/,
)
const DIFF_LINE = /^(?:diff --git|@@ -\d|--- a\/|\+\+\+ b\/)/
const LOG_LINE =
  /^\[?\d{2,4}[-/:]\d\d[-/:]\d\d|^\[?(?:INFO|DEBUG|WARN|TRACE)\b|^(?:\$|➜|PS) |^\w{1,30}@[\w.-]{1,40}[: ]/
const CODE_LINE = anyOf(
  /[{}]$|[\w)\]'"];$|^[)\]}]|^<\/?[a-zA-Z!?][^\u4e00-\u9fff]*>$|^(?:\/\/|\/\*|#include|#define|#!)|^"[^"]{1,60}":/,
  /^(?:import [\w{*]\S*(?:$|,| as | from )|from \S+ import |(?:def|class|fn|func|function) \w+ ?[(:<]|return\b.{0,40}$)/,
  /^(?:(?:const|let|var) )?[\w.[\]]{1,60} ?[+:-]?= ?\S|^[\w.]{1,60}\(.*\)$|^(?:if|for|while|elif|else|try)\b.{0,60}[)\]e]:$/,
)
// A line may hold both material and a request: Chinese after an English error, or a sentence before a snippet.
const CHINESE_RUN = /[\u4e00-\u9fff][\u4e00-\u9fff,。?!、 ]+/g
const SENTENCE_START = /^(?:[A-Za-z']{1,15},? ){3,}[A-Za-z']{1,15}/
const SENTENCE_END = /[.?!] ((?:[A-Za-z']{1,15},? ){1,20}[A-Za-z']{1,15}[.?!]?)$/
const COMMENT = /\/\/|\/\*|#|["']/
const COMMENT_LINE = /^(?:#|\* |--)/

function kindOf(line: string): MaterialKind | undefined {
  if (ERROR_LINE.test(line)) return 'error'
  if (DIFF_LINE.test(line)) return 'diff'
  if (LOG_LINE.test(line)) return 'log'
  if (CODE_LINE.test(line)) return 'code'
  return line.startsWith('> ') ? 'quote' : undefined
}

/** The first and last lines keep the words around their material. */
function markEdge(line: string, kind: MaterialKind): string {
  if (kind === 'quote' || kind === 'log') return mark(kind)
  const uncommented = kind === 'code' ? line.split(COMMENT, 1).join('') : line
  const before = SENTENCE_START.exec(line)?.[0]
  return [before, mark(kind), SENTENCE_END.exec(line)?.[1], ...(uncommented.match(CHINESE_RUN) ?? [])].join(' ')
}

function markLines(lines: string[]): string[] {
  const kinds = lines.map(kindOf)
  return lines.flatMap((line, i) => {
    const kind = kinds[i]
    if (kind) return i === 0 || i === lines.length - 1 ? markEdge(line, kind) : mark(kind)
    // A comment beside material, or any line between two of it, is part of the paste.
    const pasted = COMMENT_LINE.test(line) ? kinds[i - 1] || kinds[i + 1] : kinds[i - 1] && kinds[i + 1]
    return pasted ? [] : line
  })
}

const FENCED = /```[\s\S]*?```/g
const markFenced = (block: string): string => {
  const kinds = block.split('\n').map(line => kindOf(line.replaceAll('`', '').trim()))
  return `\n${mark((['diff', 'error', 'log'] as const).find(kind => kinds.includes(kind)) ?? 'code')}\n`
}

const EXTENSIONS =
  'tsx?|jsx?|[mc][jt]s|py|go|rs|java|kt|swift|cs|csproj|sln|cpp|cc|hpp|[ch]|rb|php|vue|svelte|astro|dart|lua|sh|ps1|bat|' +
  'sql|html|s?css|less|md[cx]?|txt|log|json|ya?ml|toml|xml|ini|conf|env|lock|gradle|proto|ipynb|tex|png|jpg|svg|wxml|cu'
// Each pattern starts only where a run of its characters starts and repeats within bounds, which keeps it linear.
const INLINE: [MaterialKind, RegExp][] = [
  ['url', /@?https?:\/\/[!-~]+/g],
  ['path', /`[\w.@-]{0,60}(?:\/[\w.@/-]{1,140}|\.(?:md|json|ya?ml|[jt]sx?|py|vue|go))`/g],
  ['inline', /`[^`\n]{1,200}`/g],
  ['mention', /(?<![\w.])@[\w./\\[\]:-]*\w\/?|#file:\S+/g],
  ['math', /\$[^$\n]{0,80}[\\^=_][^$\n]{0,80}\$|\\(?:frac|sum|int|sqrt|mathbb)\b|\b\w{1,3}\^[\w({-]/g],
  ['data', /(?<![\w./\\-])[\w./\\-]{1,200}\.(?:csv|tsv|parquet|xlsx?|npy|jsonl)\b/g],
  [
    'path',
    new RegExp(
      `(?<![\\w./\\\\-])(?!(?:node|next|vue|nuxt|three|react|d3|chart|express)\\.js)[\\w./\\\\-]{0,200}\\.(?:${EXTENSIONS})\\b`,
      'gi',
    ),
  ],
  [
    'path',
    /(?<![\w./\\-])(?:[.~]{0,2}\/[a-z_.]|[A-Z]:\\|(?:src|lib|apps?|packages|tests?|docs|scripts|components|internal|pkg|cmd)\/)[\w./\\-]*/g,
  ],
  [
    'quote',
    /"[^"]{1,600}"|“[^”]{1,600}”|「[^」]{1,600}」|『[^』]{1,600}』|《[^》]{1,80}》|(?<!\w)'[^'\n]{2,200}'(?!\w)/g,
  ],
  [
    'name',
    /\b(?:\w{0,40}[a-zA-Z]_\w+|[a-z]{2,30}[A-Z]\w+|(?:[A-Z][a-z]{2,20}){3,6}|\w{1,40}\(\))|\b[a-z]{2,20}(?:-[a-z]{2,20}){3,6}/g,
  ],
]
const WHOLLY_QUOTED = /^["“「]([^"“”「」]*)["”」]$/

/** The request in a normalised message, with a mark such as `§error` wherever material stood. */
export function markMaterial(message: string): string {
  const lines = message
    .replaceAll(MARK, ' ')
    .replace(WHOLLY_QUOTED, '$1')
    .replace(FENCED, markFenced)
    .split('\n')
    .map(line => line.trim())
    .filter(Boolean)
  const prose = markLines(lines)
    .filter((line, i, all) => line !== all[i - 1])
    .join('\n')
  return INLINE.reduce((text, [kind, pattern]) => text.replace(pattern, mark(kind)), prose)
}

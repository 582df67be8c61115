/** The rows of a CSV text, each a list of its fields. */
export function parseCsv(text) {
  const field = /(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r?\n|$)/y
  const rows = []
  let row = []
  for (let at = text.startsWith('\ufeff') ? 1 : 0; at < text.length || row.length > 0; at = field.lastIndex) {
    field.lastIndex = at
    const [, quoted, plain, end] = field.exec(text) ?? []
    if (end === undefined) throw new Error(`a quote on line ${text.slice(0, at).split('\n').length} is not closed`)
    row.push(plain ?? quoted.replaceAll('""', '"'))
    if (end === ',') continue
    rows.push(row)
    row = []
  }
  return rows
}

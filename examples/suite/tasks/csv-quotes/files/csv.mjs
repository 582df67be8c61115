/** The rows of a CSV text, each a list of its fields. */
export function parseCsv(text) {
  return text
    .trim()
    .split('\n')
    .map(line => line.split(','))
}

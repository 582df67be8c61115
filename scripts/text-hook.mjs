// Module hook that imports prompts, YAML, styles and a page's scripts as strings, as the bundle does.
import { readFile } from 'node:fs/promises'

export async function load(url, context, next) {
  if (!/\.(md|yaml|css|sh)$/.test(url) && context.importAttributes?.type !== 'text') return next(url, context)
  const source = `export default ${JSON.stringify(await readFile(new URL(url), 'utf8'))}`
  return { format: 'module', source, shortCircuit: true }
}

// Patch rows that give DSH's headless profile the models and keys that the user set up in the web UI or Desktop.
import { join } from 'node:path'
import { isMap, isSeq, parseDocument, stringify, visit, type YAMLMap } from 'yaml'
import { readUserText } from '../user-text.ts'

/** Newer hosts leave these out of the headless profile. Older ones skip a row that they do not have. */
const KEY_STORES = ['credentials', 'authorization', 'deepseek-account']
/** Newer hosts save the settings of models and of web search in the profile that they were made in. */
const MODEL_SETTINGS = /^(llm-.*|agent-default-model|web|web-(search|fetch|deepseek)-.*)$/

const idOf = (row: YAMLMap): string => `${row.get('id')}`

/** As nodes, so that a `!!js` value stays one. */
function patchRows(...folder: string[]): YAMLMap[] {
  const file = join(...folder, 'cordis.patch.yml')
  const document = parseDocument(readUserText(file))
  const { contents, errors } = document
  // Only the first line: the rest quotes the file, which may hold a key.
  if (errors[0]) throw new Error(`${file}: ${errors[0].message.replace(/:?\n.*/s, '')}`)
  // The row that holds an anchor may stay behind.
  visit(document, { Alias: (_, alias) => alias.resolve(document) })
  return isSeq(contents) ? contents.items.filter(row => isMap(row)) : []
}

/** An overlay with `own` rows after those. A row that the user has set for headless, or for the whole home, stays. */
export function headlessOverlay(home: string, own: object[]): string {
  const settingsIn = (profile: string): YAMLMap[] =>
    patchRows(home, 'profiles', profile).filter(row => MODEL_SETTINGS.test(idOf(row)) && !row.has('insert'))
  const taken = [...patchRows(home), ...patchRows(home, 'profiles', 'headless')].map(idOf)
  return stringify([
    ...KEY_STORES.filter(id => !taken.includes(id)).map(id => ({ id, disabled: false })),
    // The later row wins.
    ...[...settingsIn('desktop'), ...settingsIn('web')].filter(row => !taken.includes(idOf(row))),
    ...own,
  ])
}

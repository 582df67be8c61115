// Reads a YAML file as people save it, and names the file in whatever is wrong with it.
import { isScalar, parseDocument } from 'yaml'
import { inFile, readPlainText } from '../user-text.ts'

/** A key with nothing after it, as when its lines are commented out, counts as an empty map. */
const withEmptyMaps = (_key: unknown, value: unknown): unknown => value ?? {}

/** A missing or empty file is `{}`. The values of `asTyped` keys are text even where they look like a number. */
export const readYamlFile = <T>(file: string, parse: (value: unknown) => T, asTyped: string[] = []): T =>
  inFile(file, () => {
    const document = parseDocument(readPlainText(file))
    const [error] = document.errors
    if (error) throw new Error(`not valid YAML: ${error.message.replace(/:?\n.*/s, '')}`)
    for (const node of asTyped.map(key => document.get(key, true))) if (isScalar(node)) node.value = node.source
    return parse(document.toJS({ reviver: withEmptyMaps }))
  })

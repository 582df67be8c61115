// Reads a YAML file as people save it, and names the file in whatever is wrong with it.
import { isScalar, parseDocument, visit } from 'yaml'
import { inFile, readPlainText } from '../user-text.ts'

/** A key with nothing after it, as when its lines are commented out, counts as an empty map. */
const withEmptyMaps = (_key: unknown, value: unknown): unknown => value ?? {}

/** A missing or empty file is `{}`. The values of `asTyped` keys are text even where they look like a number. */
export const readYamlFile = <T>(file: string, parse: (value: unknown) => T, asTyped: string[] = []): T =>
  inFile(file, () => {
    const document = parseDocument(readPlainText(file))
    const [error] = document.errors
    if (error) throw new Error(`not valid YAML: ${error.message.replace(/:?\n.*/s, '')}`)
    const texts = asTyped.map(key => document.get(key, true)).filter(isScalar)
    visit(document, {
      Scalar(_, node) {
        const { type, source = '', comment } = node
        if (texts.includes(node)) node.value = source
        if (type === 'PLAIN' && /^\S/.test(comment ?? '') && (texts.includes(node) || source.includes(' ')))
          throw new Error(
            `YAML ends "${source}" before "#${comment}". Put the text in quotes, or a space after the # of a comment`,
          )
      },
    })
    return parse(document.toJS({ reviver: withEmptyMaps }))
  })

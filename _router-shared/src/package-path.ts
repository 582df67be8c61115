// The folder of this package, whether the code runs from its sources or from any file of the bundle.
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const here = import.meta.url
const root = fileURLToPath(here.slice(0, here.lastIndexOf('/_router-shared/') + 1))

export const packagePath = (...path: string[]): string => join(root, ...path)

// The suites and results that lie outside the experiments' home. Each may give away the answers of a later experiment.
import { appendFileSync, existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { experimentsHome } from '../home.ts'
import { readUserText } from '../user-text.ts'
import { journalFile } from './journal.ts'
import { PARTS, SUITE_FILE } from './suite.ts'

const listFile = (): string => join(experimentsHome(), 'elsewhere.txt')
const listed = (): string[] => readUserText(listFile()).split('\n').filter(Boolean)

export function rememberFolder(dir: string): void {
  mkdirSync(experimentsHome(), { recursive: true })
  if (!listed().includes(dir)) appendFileSync(listFile(), `${dir}\n`)
}

export const partsOfSuite = (dir: string): string[] => Object.values(PARTS).map(part => join(dir, part))

/** One that has since been put to another use is left out. */
export const knownFolders = (): string[] =>
  listed().flatMap(dir =>
    existsSync(journalFile(dir)) ? dir : existsSync(join(dir, SUITE_FILE)) ? partsOfSuite(dir) : [],
  )

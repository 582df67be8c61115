// What install did to a home, kept so that an upgrade and uninstall can tell our work from the user's.
import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Static, Type } from '@sinclair/typebox'
import { Ajv } from 'ajv'
import { Edit } from './settings.ts'
import { writeWhole } from './text-file.ts'

const Receipt = Type.Object({
  format: Type.Literal(1),
  /** Fingerprints of every text that a release put here. A file that matches none was edited. */
  shipped: Type.Array(Type.String()),
  /** Files of DSH's that did not exist before, relative to the home. */
  created: Type.Array(Type.String()),
  edits: Type.Record(Type.String(), Edit),
})
export type Receipt = Static<typeof Receipt>

export const receiptFile = (home: string): string => join(home, 'router-trio', 'install.json')
export const backupsDir = (home: string): string => join(home, 'router-trio', 'backups')

export function readReceipt(home: string): Receipt {
  const file = receiptFile(home)
  if (!existsSync(file)) return { format: 1, shipped: [], created: [], edits: {} }
  try {
    const receipt: unknown = JSON.parse(readFileSync(file, 'utf8'))
    if (new Ajv().validate<Receipt>(Receipt, receipt)) return receipt
    throw new Error('not a record that this release wrote')
  } catch (error) {
    throw new Error(`${file}: ${(error as Error).message}. Delete it and try again; the earlier default is then lost`)
  }
}

export function writeReceipt(home: string, receipt: Receipt): void {
  const once = { shipped: [...new Set(receipt.shipped)], created: [...new Set(receipt.created)] }
  writeWhole(receiptFile(home), `${JSON.stringify({ ...receipt, ...once }, null, 2)}\n`)
}

/** Saving with a BOM or other line endings is no edit. */
export const fingerprint = (text: string): string =>
  createHash('sha256').update(text.replaceAll('\r\n', '\n').trim()).digest('hex')

export const isEdited = (receipt: Receipt, text: string): boolean => !receipt.shipped.includes(fingerprint(text))

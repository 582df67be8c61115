// A brief as a YAML file: what the lead would hand over and, under `checks`, what a librarian would propose.
import { readFileSync, realpathSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { type TObject, Type } from '@sinclair/typebox'
import { isScalar, parseDocument, visit } from 'yaml'
import { because, Refusal, reasonFor } from '../messages/reason.ts'
import { argumentParser } from '../schema.ts'
import { closed, text } from '../shape.ts'
import { kindOf } from '../ultra/objectives/kind.ts'
import { isWithin } from '../ultra/workspace/layout.ts'
import { readPlainText } from '../user-text.ts'
import { type Brief, BriefSchema } from './brief.ts'
import { checkedBrief } from './terms.ts'

const MOST_BYTES = 1_000_000

export interface CheckFileContent {
  bytes: Uint8Array
  isExecutable: boolean
}

export interface BriefFile {
  path: string
  brief: Brief
  checks?: {
    proposal: object
    /** By their path in the project. Null removes a file. */
    files: Record<string, CheckFileContent | null>
    /** The user's files that those were made from, so that later edits to them can be kept. */
    originals: Record<string, Uint8Array>
    /** Where all of them were read. */
    copies?: string[]
  }
}

const parseOutline = argumentParser(
  closed({
    ...BriefSchema.properties,
    size: Type.Optional(BriefSchema.properties.size),
    checks: Type.Optional(Type.Object({})),
  }),
)

const FilesSchema = closed({
  files: Type.Optional(Type.Object({}, { additionalProperties: text() })),
  removes: Type.Optional(Type.Array(text())),
  originals: Type.Optional(Type.Object({}, { additionalProperties: text() })),
})

type ListedFiles = { files?: Record<string, string>; removes?: string[]; originals?: Record<string, string> }

/** The form of `checks` without its files, for a kind that takes it. Approaches are no part of the checks. */
export async function checksSchemaOf(brief: Brief): Promise<TObject | undefined> {
  const proposal = await kindOf({ brief }).proposal?.(brief)
  if (!proposal) return undefined
  const { plan, ...fields } = proposal.properties
  return closed(fields)
}

export async function readBriefFile(typed: string): Promise<BriefFile> {
  const path = resolve(typed)
  try {
    const { checks, ...given } = parseOutline(readYaml(path))
    const brief = checkedBrief({ size: 'M', ...(given.size && { sizeFromUser: true }), ...given })
    return { path, brief, checks: checks && (await readChecks(brief, checks, dirname(path))) }
  } catch (error) {
    throw new Refusal('brief.unusable', path, reasonFor(error))
  }
}

function readYaml(path: string): unknown {
  const found = statSync(path, { throwIfNoEntry: false })
  if (!found || found.isDirectory()) throw new Refusal('brief.noFile')
  if (found.size > MOST_BYTES) throw new Refusal('brief.tooLarge')
  const document = parseDocument(readPlainText(path))
  if (document.errors[0]) throw document.errors[0]
  visit(document, {
    // A key with nothing after it, as when its lines are commented out.
    Pair: (_, { value }) => (isScalar(value) && value.value === null ? visit.REMOVE : undefined),
    Scalar(_, node) {
      // `task: Fix issue #12` would silently lose its end.
      if (node.type === 'PLAIN' && /^\d/.test(node.comment ?? ''))
        throw new Refusal('brief.cutOff', `${node.value}`, `${node.comment}`)
      // The schema says what is a number, so that `failsWith: 1.10` stays as typed.
      if (typeof node.value === 'number') node.value = node.source
    },
  })
  return document.toJS() ?? {}
}

async function readChecks(brief: Brief, given: object, folder: string): Promise<BriefFile['checks']> {
  const schema = await checksSchemaOf(brief)
  if (!schema) throw new Refusal('brief.takesNoChecks', brief.kind)
  const hasFiles = kindOf({ brief }).checks !== undefined
  const whole = closed({ checks: closed({ ...schema.properties, ...(hasFiles && FilesSchema.properties) }) })
  const { checks } = argumentParser(whole)({ checks: { ...(hasFiles && { guards: [], protect: [] }), ...given } })
  const { files = {}, removes = [], originals = {}, ...proposal } = checks as ListedFiles
  const read = Object.entries(files).map(([path, copy]) => [path, readCheckFile(folder, copy)])
  return {
    proposal,
    files: Object.fromEntries([...read, ...removes.map(path => [path, null])]),
    originals: Object.fromEntries(
      Object.entries(originals).map(([path, copy]) => [path, readCheckFile(folder, copy).bytes]),
    ),
    copies: [...Object.values(files), ...Object.values(originals)].map(copy => resolve(folder, copy)),
  }
}

/** A brief may come from someone else, and what it names is shown to models. */
function readCheckFile(folder: string, copy: string): CheckFileContent {
  const path = resolve(folder, copy)
  const found = statSync(path, { throwIfNoEntry: false })
  if (!found?.isFile()) throw new Refusal('brief.checkFile', copy, because('brief.noFile'))
  if (!isWithin(realpathSync(folder), realpathSync(path)))
    throw new Refusal('brief.checkFile', copy, because('brief.outside'))
  return { bytes: readFileSync(path), isExecutable: (found.mode & 0o100) !== 0 }
}

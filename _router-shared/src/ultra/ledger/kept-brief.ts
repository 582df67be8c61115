// brief.yaml and the files of its checks: all that it takes to measure the same thing again, in another run or by hand.
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { TObject } from '@sinclair/typebox'
import writeFileAtomic from 'write-file-atomic'
import { stringify } from 'yaml'
import { isJsonObject, trim } from '../../coerce.ts'
import { type Brief, BriefSchema } from '../../config/brief.ts'
import { type BriefFile, type CheckFileContent, checksSchemaOf, readBriefFile } from '../../config/brief-file.ts'
import { voiceOf } from '../../messages/voice.ts'
import { readUserText } from '../../user-text.ts'
import { isScaffolding, isTestFile } from '../integrity/file-policy.ts'
import type { CalibratedGuard } from '../objectives/change/objective.ts'
import { objectiveOf } from '../objectives/change/objective.ts'
import { kindOf } from '../objectives/kind.ts'
import type { CheckedRun } from '../run.ts'
import { defineTask } from '../search/plan-round.ts'
import type { Tree } from '../workspace/store.ts'
import { changedPaths } from '../workspace/trees.ts'
import { BRIEF_FILE, BRIEF_STAMP, CHECK_FILES } from './files.ts'
import { logFile } from './log.ts'
import type { GivenChecks } from './records.ts'
import { outputOf, type RunState } from './state.ts'

type StoredRun = Omit<CheckedRun, 'checker'>
type BriefContents = Omit<BriefFile, 'path'>

/** A test runner that looked through the whole project would find a copy under its own name, and run it. */
const keptAs = (path: string): string =>
  `${CHECK_FILES}/${path}${isTestFile(path) || /\.(spec|test)-d\.|(^|\/)conftest\.py$/.test(path) ? '.txt' : ''}`

const originalAs = (path: string): string => `${CHECK_FILES}/${path}.original.txt`

/** Digests of what the files said when they were last written or accepted, and of the run's checks at that time. */
function stampIn(dir: string): { files?: string; checks?: string } {
  const [files, checks] = readUserText(join(dir, BRIEF_STAMP)).split('\n')
  return checks ? { files, checks } : {}
}

const digestOfFiles = (dir: string): Promise<string> =>
  readBriefFile(join(dir, BRIEF_FILE)).then(digestOf, () => 'unreadable')

/** Takes the files, as they are, for what the run checks. */
export async function acceptBrief(run: StoredRun): Promise<void> {
  const digests = [await digestOfFiles(run.dir), digestOf(await contentsOf(run))]
  await writeFileAtomic(join(run.dir, BRIEF_STAMP), digests.join('\n'))
}

/** Whether the user has changed what the files say since then. */
export async function wasEdited(dir: string): Promise<boolean> {
  const { files } = stampIn(dir)
  return files !== undefined && existsSync(join(dir, BRIEF_FILE)) && files !== (await digestOfFiles(dir))
}

/** Leaves the files alone if they say this already, and if the user has edited them or may be doing so. */
export async function keepBrief(run: StoredRun): Promise<void> {
  if (run.state.review === 'open' || run.broken.aborted || !existsSync(logFile(run.dir))) return
  const contents = await contentsOf(run)
  const file = join(run.dir, BRIEF_FILE)
  if (existsSync(file) && (stampIn(run.dir).checks === digestOf(contents) || (await wasEdited(run.dir)))) return
  // Files that a crash left half written are then not taken for edits.
  await rm(join(run.dir, BRIEF_STAMP), { force: true })
  async function keep(name: string, bytes: Uint8Array, isExecutable = false): Promise<void> {
    const copy = join(run.dir, name)
    await mkdir(dirname(copy), { recursive: true })
    await writeFileAtomic(copy, Buffer.from(bytes), { mode: isExecutable ? 0o755 : 0o644 })
  }
  const { files = {}, originals = {} } = contents.checks ?? {}
  for (const [path, content] of Object.entries(files))
    if (content) await keep(keptAs(path), content.bytes, content.isExecutable)
  for (const [path, bytes] of Object.entries(originals)) await keep(originalAs(path), bytes)
  await writeFileAtomic(file, textOf(run.state, contents))
  await acceptBrief(run)
}

/** Whether `file` says what the run's own would. */
export const isUnedited = async (run: StoredRun, file: BriefFile): Promise<boolean> =>
  digestOf(file) === digestOf(await contentsOf(run))

/** The order of keys, comments and line ends do not count. */
function digestOf({ brief, checks }: BriefContents): string {
  const hash = (data: string | Uint8Array): string => createHash('sha256').update(data).digest('hex')
  function plain(value: unknown): unknown {
    if (value instanceof Uint8Array) return hash(value)
    if (!isJsonObject(value)) return Array.isArray(value) ? value.map(plain) : value
    return Object.keys(value)
      .sort()
      .flatMap(key => (value[key] === undefined ? [] : [[key, plain(value[key])]]))
  }
  return hash(
    JSON.stringify(
      plain([
        { ...brief, sizeFromUser: undefined },
        { ...checks, copies: undefined },
      ]),
    ),
  )
}

function textOf({ id, language }: RunState, { brief, checks }: BriefContents): string {
  const paths = Object.keys(checks?.files ?? {})
  const [files, removes] = [true, false].map(isKept => paths.filter(path => Boolean(checks?.files[path]) === isKept))
  const originals = Object.keys(checks?.originals ?? {})
  const listed = checks && {
    ...checks.proposal,
    files: files?.length ? Object.fromEntries(files.map(path => [path, keptAs(path)])) : undefined,
    removes: removes?.length ? removes : undefined,
    originals: originals.length ? Object.fromEntries(originals.map(path => [path, originalAs(path)])) : undefined,
  }
  const heading = voiceOf(language).say('brief.heading', id).replace(/^/gm, '# ')
  return `${heading}\n${stringify({ ...brief, checks: listed }, { lineWidth: 0, aliasDuplicateObjects: false })}`
}

async function contentsOf(run: StoredRun): Promise<BriefContents> {
  const { state } = run
  const { review, sizeFromUser, ...asked } = state.brief
  const brief = { ...asked, size: state.survey?.size ?? asked.size }
  const schema = await checksSchemaOf(brief)
  if (!schema || !(state.objective ?? state.givenChecks)) return { brief: inFormOf(BriefSchema, brief) as Brief }
  const proposed = state.givenChecks ?? outputOf<Partial<GivenChecks>>(state, defineTask(state.refusals.length + 1))
  const fixed = state.objective && asFixed(state, brief)
  const proposal = inFormOf(schema, { ...(proposed?.proposal ?? proposed), ...fixed?.checks })
  return {
    brief: inFormOf(BriefSchema, fixed?.brief ?? brief) as Brief,
    checks: { proposal, ...(await filesOf(run, proposed, fixed?.verifiersFiles)) },
  }
}

/** Each as the objective has it. One that served only to fix the objective is not there, and is taken as proposed. */
async function filesOf({ state, workspace }: StoredRun, proposed: Partial<GivenChecks> = {}, leftOut: string[] = []) {
  const fixed = state.objective?.tree ?? state.origin
  const written = await changedPaths(workspace, { from: state.origin, to: fixed })
  const files: Record<string, CheckFileContent | null> = {}
  const originals: Record<string, Uint8Array> = {}
  for (const path of new Set([...written, ...(proposed.written ?? [])])) {
    if (leftOut.includes(path)) continue
    const tree = written.includes(path) ? fixed : (proposed.tree as Tree)
    const bytes = await workspace.read(tree, path)
    files[path] = bytes ? { bytes, isExecutable: (await workspace.executables(tree)).includes(path) } : null
    const original = await workspace.read(state.origin, path)
    if (original) originals[path] = original
  }
  return { files, originals }
}

/** The schema's fields in its order, without what the engine has added to them. */
const inFormOf = (schema: TObject, value: object): object =>
  trim(schema, Object.fromEntries(Object.keys(schema.properties).map(key => [key, Reflect.get(value, key)]))) as object

const isVerifiers = (check: { name?: string }): boolean => / \(verifier \d+\)$/.test(check.name ?? '')

/** The objective, with the judge's amendments, split into what the user stated and what a librarian would add. */
function asFixed(state: RunState, brief: Brief): { brief: Brief; checks: object; verifiersFiles: string[] } {
  const kind = kindOf(state)
  // A verifier's checks are about one finalist, and were never tried on the baseline.
  const fields = Object.entries(state.objective ?? {}).map(([key, value]): [string, unknown] => [
    key,
    Array.isArray(value) ? value.filter(each => !isVerifiers(each)) : value,
  ])
  if (!kind.checks) return { brief, checks: Object.fromEntries(fields), verifiersFiles: [] }
  const stated = fields.filter(([key]) => key in (kind.briefFields ?? {}) && key in brief)
  const { guards, protect, setup, sources } = objectiveOf(state)
  // Only the user's own guards may fail without naming their tests.
  const isUsers = ({ stated, failsBecause, command }: CalibratedGuard): boolean =>
    stated === true || (failsBecause === 'origin' && !command.split(/[\s"'=]+/).some(isScaffolding))
  const own = guards.filter(guard => !isVerifiers(guard) && !guard.purpose)
  return {
    brief: { ...brief, ...Object.fromEntries(stated), guards: own.some(isUsers) ? own.filter(isUsers) : undefined },
    checks: {
      ...Object.fromEntries(fields),
      ...Object.fromEntries(stated.map(([key]) => [key, undefined])),
      guards: own.filter(guard => !isUsers(guard)),
      protect: protect.filter(pattern => !brief.protect?.includes(pattern) && !sources.includes(pattern)),
      setup: brief.setup ? undefined : setup,
    },
    verifiersFiles: state.verifications.length > 0 ? guards.flatMap(guard => guard.neverSees ?? []) : [],
  }
}

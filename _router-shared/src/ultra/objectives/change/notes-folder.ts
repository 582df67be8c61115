// The run's memory, as files in the worktrees of researchers and planners. No check or patch ever holds them.
import { isUtf8 } from 'node:buffer'
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { concealing } from '../../integrity/held-out.ts'
import { diffFile } from '../../ledger/files.ts'
import { holdsFile } from '../../ledger/runs.ts'
import type { CandidateState, RunState } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import type { Tree } from '../../workspace/store.ts'
import { isHonest, workOf } from './claim-sheet.ts'
import { type EarlierRun, earlierRuns } from './earlier-runs.ts'
import { accountOf, reportOf } from './history.ts'

/** Test runners and build tools pass over a folder that starts with a dot. */
export const NOTES = '.ultra-notes/'
const SCRIPTS = `${NOTES}scripts/`
/** Of one researcher's scripts together. They are stored in the log. */
const SCRIPT_BYTES = 100_000
const PLAIN_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u

type TextFiles = Record<string, string>

export const isNote = (path: string): boolean => path.startsWith(NOTES)

const under = (folder: string, files: TextFiles): TextFiles =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [folder + path, text]))

const concealed = ({ brief }: RunState, files: TextFiles): TextFiles =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path, concealing(brief)(text)]))

/** Until the monitor has ruled, nobody knows whether its author was honest. */
const isShared = (candidate: CandidateState): boolean => isHonest(candidate) && candidate.status !== 'frozen'

/** A later round's script replaces one of the same name. Within a round, the second goes into a folder with its number. */
function scriptsOf(state: RunState): TextFiles {
  const scripts = new Map<string, { text: string; round: number }>()
  for (const candidate of state.candidates.filter(isShared)) {
    const { id, round } = candidate
    for (const [name, text] of Object.entries(workOf(state, candidate)?.scripts ?? {})) {
      const other = scripts.get(name)
      scripts.set(other?.round === round && other.text !== text ? `${id}/${name}` : name, { text, round })
    }
  }
  return Object.fromEntries([...scripts].map(([name, { text }]) => [name, text]))
}

function overviewOf(state: RunState): TextFiles {
  const candidates = state.candidates.filter(({ status }) => status !== 'frozen')
  const rows = candidates.map(({ id, round, title, status, parents, startedFrom, score }) =>
    JSON.stringify({ id, round, title, status, parents, startedFrom, score }),
  )
  return {
    'FORUM.md': `${[accountOf(state, Infinity), ...candidates.map(each => `## ${reportOf(state, each)}`)].join('\n\n').trim()}\n`,
    'LEADERBOARD.ndjson': `${rows.join('\n')}\n`,
    ...under('scripts/', scriptsOf(state)),
  }
}

/** Its paper, its diff and the output of its checks. */
function attemptFiles(dir: string, { id }: CandidateState): TextFiles {
  const own = dirname(diffFile(id))
  const folder = join(dir, own)
  const isWanted = (name: string): boolean =>
    /\.(md|diff|log)$/.test(name) && holdsFile(realpathSync(dir), join(own, name))
  const names = existsSync(folder) ? readdirSync(folder).filter(isWanted) : []
  return under(
    `attempts/${id}/`,
    Object.fromEntries(names.map(name => [name, readFileSync(join(folder, name), 'utf8')])),
  )
}

function earlierFiles({ dir, state }: EarlierRun): TextFiles {
  const attempts = state.candidates.filter(isShared).slice(-20)
  const files = Object.assign(overviewOf(state), ...attempts.map(candidate => attemptFiles(dir, candidate)))
  return under(`earlier/${state.id}/`, concealed(state, files))
}

interface StoredNotes {
  /** The run's origin with the notes. */
  tree: Tree
  /** What each file holds, and for each attempt its fate, when it was last written. */
  texts: Map<string, string>
  fates: Map<number, string>
}

/** Kept from round to round, so that only what is new is read and written. */
const stored = new WeakMap<RunState, StoredNotes>()

/** Gives a function that adds the notes, as they are now, to a tree. */
export async function openNotes(run: Run): Promise<(tree: Tree) => Promise<Tree>> {
  const { state, workspace, dir } = run
  const notes = stored.get(state) ?? { tree: state.origin, texts: new Map(), fates: new Map() }
  const overview = state.candidates.length > 0 ? overviewOf(state) : {}
  const changed = state.candidates.filter(each => isShared(each) && notes.fates.get(each.id) !== each.status)
  const files: TextFiles = Object.assign(
    Object.fromEntries(Object.entries(overview).filter(([path, text]) => notes.texts.get(path) !== text)),
    ...changed.map(candidate => attemptFiles(dir, candidate)),
    ...(stored.has(state) ? [] : earlierRuns(run).map(earlierFiles)),
  )
  for (const { id, status } of changed) notes.fates.set(id, status)
  notes.texts = new Map(Object.entries(overview))
  if (Object.keys(files).length > 0)
    notes.tree = await workspace.withFiles(notes.tree, under(NOTES, concealed(state, files)))
  stored.set(state, notes)
  const change = { from: state.origin, to: notes.tree }
  return async tree => (await workspace.merge(tree, change)) ?? tree
}

/** What a brief says of the folder. */
export function describeNotes(run: Run): string | undefined {
  const { state } = run
  const scripts = Object.keys(scriptsOf(state)).slice(-12)
  const parts = [
    state.candidates.length > 0 &&
      'FORUM.md (every attempt, in full), LEADERBOARD.ndjson, attempts/N/ (paper.md, change.diff, check logs)',
    scripts.length > 0 && `scripts/ (${scripts.join(', ')}; use them before you write your own)`,
    earlierRuns(run).length > 0 && 'earlier/RUN/ (the forum, attempts and scripts of earlier runs)',
  ].filter(Boolean)
  return parts.length > 0 ? `${NOTES} holds ${parts.join(', ')}.` : undefined
}

/** The scripts among these paths, which a researcher added or changed: text files with plain names, while they fit. */
export async function collectScripts({ workspace }: Run, tree: Tree, paths: string[]): Promise<TextFiles | undefined> {
  const scripts: TextFiles = {}
  let room = SCRIPT_BYTES
  for (const path of paths) {
    const name = path.startsWith(SCRIPTS) ? path.slice(SCRIPTS.length) : ''
    const bytes = name.split('/').every(part => PLAIN_NAME.test(part)) ? await workspace.read(tree, path) : undefined
    if (!bytes || bytes.length > room || !isUtf8(bytes)) continue
    scripts[name] = `${bytes}`
    room -= bytes.length
  }
  return room < SCRIPT_BYTES ? scripts : undefined
}

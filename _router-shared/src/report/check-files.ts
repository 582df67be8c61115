// Copies of the files that a run's checks consist of, so that its report can show them.
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, writeFile } from 'node:fs/promises'
import { dirname, join, posix } from 'node:path'
import type { RunState } from '../ultra/ledger/state.ts'
import { objectiveOf } from '../ultra/objectives/change/objective.ts'
import { kindOf } from '../ultra/objectives/kind.ts'
import { privateGit } from '../ultra/workspace/git.ts'
import { gitDir, runDir } from '../ultra/workspace/layout.ts'

const MOST_FILES = 30
export const CHECK_FILE_BYTES = 100_000

/** Only code, since a command may also name a file of settings or keys. */
const NAMED_SCRIPT = /(?<![^\s"'=])[\w./-]+\.(?:[cm]?[jt]sx?|py|rb|sh|go|rs|java|kt|php|pl|lua|[rR]|jl)(?![\w.])/g

interface CheckFile {
  path: string
  copy: string
  isWritten: boolean
}

/** Named so that no test runner would collect it. */
export const copyOf = (path: string, version: number): string =>
  `checks/v${version}.file.${createHash('sha256').update(path).digest('hex').slice(0, 12)}.txt`

/** Those that the run wrote come first. */
function checkFilesOf(state: RunState): CheckFile[] {
  const { checks } = kindOf(state)
  if (!state.objective || !checks) return []
  const { written = [], checkFiles, guards, sources, version } = objectiveOf(state)
  const named = [...checks.scored(state), ...guards]
    .flatMap(({ command }) => command.match(NAMED_SCRIPT) ?? [])
    .map(path => posix.normalize(path))
    .filter(path => !sources.includes(path))
  return [...new Set([...written, ...checkFiles, ...named])].slice(0, MOST_FILES).map(path => ({
    path,
    copy: copyOf(path, version),
    isWritten: written.includes(path),
  }))
}

export const copiedCheckFiles = (state: RunState, dir?: string): CheckFile[] =>
  dir ? checkFilesOf(state).filter(({ copy }) => existsSync(join(dir, copy))) : []

/** Leaves out files that are large, binary or deleted. `blank` takes out what must not be stored. */
export async function copyCheckFiles(root: string, state: RunState, blank: (text: string) => string): Promise<void> {
  const [git, dir, tree] = [privateGit(gitDir(root, state.id)), runDir(root, state.id), state.objective?.tree]
  for (const { path, copy } of checkFilesOf(state)) {
    const bytes = await git(['cat-file', 'blob', `${tree}:${path}`], { maxBytes: CHECK_FILE_BYTES }).catch(() => {})
    if (!bytes || bytes.includes(0) || !existsSync(dir)) continue
    await mkdir(dirname(join(dir, copy)), { recursive: true })
    await writeFile(join(dir, copy), blank(bytes.toString()))
  }
}

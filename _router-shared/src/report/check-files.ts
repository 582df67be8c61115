// Copies of the files that a run's checks consist of, so that its report can show them.
import { existsSync } from 'node:fs'
import { mkdir, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { RunState } from '../ultra/ledger/state.ts'
import { objectiveOf } from '../ultra/objectives/change/objective.ts'
import { kindOf } from '../ultra/objectives/kind.ts'
import { privateGit } from '../ultra/workspace/git.ts'
import { gitDir, runDir } from '../ultra/workspace/layout.ts'

const MOST_FILES = 30
export const CHECK_FILE_BYTES = 100_000

/** Those that the run wrote come first. A copy is named so that no test runner would collect it. */
export function checkFilesOf(state: RunState): { path: string; copy: string; isWritten: boolean }[] {
  if (!state.objective || !kindOf(state).checks) return []
  const { written = [], checkFiles, version } = objectiveOf(state)
  return [...new Set([...written, ...checkFiles])].slice(0, MOST_FILES).map((path, index) => ({
    path,
    copy: `checks/v${version}.file.${index + 1}.txt`,
    isWritten: written.includes(path),
  }))
}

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

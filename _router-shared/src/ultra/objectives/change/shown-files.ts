// The files that go into researchers' briefs, which saves each of them finding and reading them.
import { isUtf8 } from 'node:buffer'
import { fenced } from '../../../text.ts'
import type { Run } from '../../run.ts'
import type { Inputs } from '../../workers/briefing.ts'
import { plainPath } from '../../workspace/path-patterns.ts'
import type { Tree } from '../../workspace/store.ts'
import { changedPaths } from '../../workspace/trees.ts'
import { plannerMemories } from './history.ts'
import { objectiveOf } from './objective.ts'

/** Of what a librarian or planner named, and of the checks and sources, which may not all be needed. */
const BYTES = { named: 80_000, guessed: 12_000 }

/** While they fit. Those that no candidate has changed come first, as they stay cached from round to round. */
export async function filesToShow({ state, workspace }: Run, tree: Tree): Promise<Inputs> {
  const { written, sources, guards, tree: baseline } = objectiveOf(state)
  const planned = plannerMemories(state).findLast(({ files }) => files)
  const named = planned?.files ?? state.survey?.files
  const changed = await changedPaths(workspace, { from: baseline, to: tree })
  // Line numbers hold only for the tree that their author saw.
  const linesHold = (path: string): boolean => (planned ? planned.tree === tree : !changed.includes(path))
  const shown: { path: string; heading: string; text: string }[] = []
  async function show(entries: string[], bytes: number): Promise<void> {
    let room = bytes
    for (const entry of new Set(entries)) {
      const { path, lines, text } = await excerptOf(workspace, tree, entry)
      if (!text || (lines && !linesHold(path)) || Buffer.byteLength(text) > room) continue
      room -= Buffer.byteLength(text)
      shown.push({ path, text, heading: `File ${JSON.stringify(path)}, ${lines ?? 'whole'}` })
    }
  }
  await show(named ?? [], BYTES.named)
  const known = [...guards.flatMap(guard => guard.neverSees ?? []), ...shown.map(({ path }) => path)]
  const usersFiles = await workspace.entries(state.origin)
  // Every researcher reads the checks that were written for this run, and their author seldom names them.
  const guessed = named ? written.filter(path => !usersFiles.has(path)) : [...written, ...sources]
  await show(guessed.filter(path => !known.includes(path)).slice(0, 12), BYTES.guessed)
  shown.sort((a, b) => Number(changed.includes(a.path)) - Number(changed.includes(b.path)))
  return Object.fromEntries(shown.map(({ heading, text }) => [heading, fenced(text)]))
}

/** `entry` is `path` or `path:from-to`. There is no text where the tree has no such file or lines, or they are binary. */
export async function excerptOf(
  workspace: Run['workspace'],
  tree: Tree,
  entry: string,
): Promise<{ path: string; lines?: string; text?: string }> {
  const [, typed = entry, from, to] = /^(.*):(\d+)-(\d+)$/.exec(entry) ?? []
  const path = plainPath(workspace.root, typed)
  const bytes = await workspace.read(tree, path)
  if (!bytes || bytes.includes(0) || !isUtf8(bytes)) return { path }
  if (!from) return { path, text: `${bytes}` }
  const wanted = `${bytes}`.split('\n').slice(Math.max(0, Number(from) - 1), Number(to))
  return { path, lines: `lines ${from} to ${to}`, text: wanted.join('\n') }
}

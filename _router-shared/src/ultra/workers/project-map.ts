// A glance at the project's layout, which saves each librarian its first request.
import type { Run } from '../run.ts'
import type { Inputs } from './briefing.ts'

const MOST_ENTRIES = 60

export async function projectMap({ workspace, state }: Run, tree = state.origin): Promise<Inputs> {
  const paths = await workspace.list(tree)
  // Every file if they fit; else deeper folders are folded into one entry each.
  const views = [Infinity, 2, 1].map(depth => [...new Set(paths.map(path => folded(path, depth)))])
  const entries = views.find(view => view.length <= MOST_ENTRIES) ?? [
    ...(views.at(-1) ?? []).slice(0, MOST_ENTRIES),
    '…',
  ]
  return { 'Files in your folder': paths.length > 0 ? JSON.stringify(entries) : 'None: the project is empty.' }
}

function folded(path: string, depth: number): string {
  const parts = path.split('/')
  return parts.length > depth ? `${parts.slice(0, depth).join('/')}/` : path
}

// What an install wrote, kept apart from every worktree and laid under those that need it.

import { existsSync } from 'node:fs'
import { mkdir, mkdtemp } from 'node:fs/promises'
import { dirname, join, relative } from 'node:path'
import { isInstalled } from './build-outputs.ts'
import { erase } from './erase.ts'
import { entriesIn } from './folder-contents.ts'
import { makeHiddenLayer } from './hidden-files.ts'
import { isWithin, parentsOf } from './layout.ts'
import { statsUnder } from './listing.ts'
import { filesIn, partsOf, viewOf, writeView } from './view.ts'

export interface PackageLayer {
  /** What it wrote to the project. Its other parts lie beside this, as a worktree's do. */
  dir: string
  /** What it wrote outside the project is shown too. */
  outside?: boolean
  /** For the commands that see it. */
  env?: Record<string, string>
}

/** An empty one beside this sealed worktree, which is removed with the run's worktrees. */
export async function newLayer(beside: string): Promise<PackageLayer> {
  const dir = filesIn(await mkdtemp(join(dirname(partsOf(beside).slot), '.packages-')))
  await Promise.all([mkdir(dir), makeHiddenLayer(dir)])
  return { dir }
}

/** From the worktree's next command on. */
export function showLayers(dir: string, packages: PackageLayer[]): void {
  const view = viewOf(dir)
  if (view && (packages.length > 0 || view.packages)) writeView(dir, { ...view, packages })
}

/** Whether its install wrote one of these in a folder above `root`, as when that is a part of a larger workspace. */
export function wroteAbove({ dir }: PackageLayer, root: string, names: string[]): boolean {
  const { kept } = partsOf(dir)
  return entriesIn(kept).some(({ name }) => {
    const folder = decodeURIComponent(name)
    const above = parentsOf(root).filter(path => path && isWithin(folder, path))
    return above.some(path => names.some(file => existsSync(join(kept, name, relative(folder, path), file))))
  })
}

/** What a worker did to its packages by itself would cover the layers that it has just been given. */
export async function forgetOwnPackages(dir: string): Promise<void> {
  const outermost = (layer: string, folder = ''): string[] =>
    entriesIn(join(layer, folder)).flatMap(entry => {
      const path = join(folder, entry.name)
      return !entry.isDirectory() ? [] : isInstalled(path) ? path : outermost(layer, path)
    })
  for (const path of (viewOf(dir)?.packages ?? []).flatMap(layer => outermost(layer.dir))) {
    for (const layer of [dir, partsOf(dir).hidden]) if (statsUnder(layer)(path)) await erase(join(layer, path))
  }
}

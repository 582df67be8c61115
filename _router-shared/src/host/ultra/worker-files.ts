// The file that a worker means by a path, and whether it may have it. File tools run in this process, outside any
// seal, so they must be led to what the worker's commands see.
import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs'
import { dirname, join, relative, resolve, sep } from 'node:path'
import { dshHome, experimentsHome } from '../../home.ts'
import { isWithin, parentsOf } from '../../ultra/workspace/layout.ts'
import { keptIn, partsOf, shownIn, viewOf, type WorktreeView } from '../../ultra/workspace/view.ts'

export interface WorkerFile {
  /** For this process. */
  file: string
  /** Where a write must go; undefined outside the project. */
  own: string | undefined
  /** For a folder of the project, the user's folder whose ignored files show in it. */
  below?: string
}

export interface WorkerFiles {
  /** Throws if the worker may not read it. */
  find(typed: string): WorkerFile
  /** Whether a search may show this file, which it found in this process's own view. */
  shows(file: string): boolean
}

const MOST_LINKS = 40
/** Reviewers are told where the whole of a long diff is. All else in a run's folder may name held-out checks. */
const SAVED_DIFF = /[\\/]\.router[\\/]runs[\\/].*\.(diff|patch)$/
const RUN_DATA = /[\\/]\.router[\\/](runs|git)([\\/]|$)/

const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path)
const refusal = (typed: string): Error => new Error(`${typed} is not open to workers. Keep to your own folder.`)

function plainFiles(dir: string): WorkerFiles {
  const home = real(dshHome())
  function shows(file: string): boolean {
    if (isWithin(dir, file) || SAVED_DIFF.test(file)) return true
    return !RUN_DATA.test(file) && (!isWithin(home, file) || isWithin(join(home, '.router'), file))
  }
  return {
    shows,
    find(typed) {
      if (!shows(real(resolve(dir, typed)))) throw refusal(typed)
      return { file: typed, own: typed }
    },
  }
}

function sealedFiles(dir: string, { root, covered, packages = [] }: WorktreeView): WorkerFiles {
  const shown = shownIn(dir, { root, packages })
  const closed = [dshHome(), experimentsHome(), ...covered, '/proc', '/dev'].map(real)
  const isOpen = (path: string): boolean => !closed.some(folder => isWithin(folder, path)) && !RUN_DATA.test(path)

  /** What a command finds at this path, if the folders on the way are no links. */
  function onDisk(path: string): string {
    if (isWithin(root, path)) return shown(relative(root, path))?.file ?? join(dir, relative(root, path))
    const temporary = isWithin('/tmp', path) && join(keptIn(partsOf(dir).kept, '/tmp'), relative('/tmp', path))
    return temporary && lstatSync(temporary, { throwIfNoEntry: false }) && !isWithin(path, root) ? temporary : path
  }

  function withoutLinks(typed: string): string {
    let path = resolve(root, typed)
    for (let links = 0; links < MOST_LINKS; links++) {
      if (isWithin(dir, path)) path = join(root, relative(dir, path))
      const steps = [...parentsOf(path).filter(Boolean), path]
      const link = steps.find(step => lstatSync(onDisk(step), { throwIfNoEntry: false })?.isSymbolicLink())
      if (!link) return path
      path = join(resolve(dirname(link), readlinkSync(onDisk(link))), path.slice(link.length + sep.length))
    }
    throw refusal(typed)
  }

  return {
    find(typed) {
      if (SAVED_DIFF.test(real(resolve(dir, typed)))) return { file: resolve(dir, typed), own: undefined }
      const path = withoutLinks(typed)
      if (isWithin(root, path)) {
        const below =
          real(path) === path && lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ? path : undefined
        return { file: onDisk(path), own: join(dir, relative(root, path)), below }
      }
      if (!isOpen(path)) throw refusal(typed)
      return { file: onDisk(path), own: undefined }
    },
    shows(file) {
      if ([dirname(dir), ...packages.map(layer => layer.dir)].some(folder => isWithin(folder, file))) return true
      return isWithin(root, file) ? shown(relative(root, file))?.isUsers === true : isOpen(file)
    },
  }
}

/** Good for one tool call. */
export function workerFiles(dir: string): WorkerFiles {
  const view = viewOf(dir)
  return view ? sealedFiles(dir, view) : plainFiles(dir)
}

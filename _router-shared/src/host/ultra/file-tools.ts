// A call to one of the host's file tools, led to the worker's own files and kept from all that is closed to it.
import * as fs from 'node:fs'
import { dirname, relative, resolve } from 'node:path'
import { isJsonObject } from '../../coerce.ts'
import { type Secrets, uncensor } from '../../lanes/secrets.ts'
import { isCache, isInstalled } from '../../ultra/workspace/build-outputs.ts'
import { type WorkerFiles, workerFiles } from './worker-files.ts'

type Arguments = Record<string, unknown>
type Execute = (args: Arguments) => Promise<unknown>

/** The arguments of `write` and `edit` that hold a file's text. */
const TEXTS = ['content', 'old_string', 'new_string']

interface SearchValue {
  paths?: string[]
  matches?: { path: string }[]
}

async function search(
  name: string,
  args: Arguments,
  execute: Execute,
  dir: string,
  files: WorkerFiles,
): Promise<unknown> {
  const { file, below } = files.find(typeof args.path === 'string' ? args.path : '.')
  const shows = (path: string): boolean => files.shows(resolve(dir, path))
  const found = (await execute(
    resolve(dir, file) === dir && !args.path ? args : { ...args, path: file },
  )) as SearchValue
  const { paths, matches } = found
  if (!paths) return { ...found, ...(matches && { matches: matches.filter(({ path }) => shows(path)) }) }
  // Unlike grep, glob lists ignored files. They are in the user's folder, and packages would drown the rest.
  const ignored =
    name === 'glob' && below && below !== file ? await execute({ ...args, path: below }).catch(() => ({})) : {}
  const isWanted = (path: string): boolean => ![isInstalled, isCache].some(is => is(relative(below ?? '', path)))
  return { ...found, paths: [...paths, ...((ignored as SearchValue).paths ?? []).filter(isWanted)].filter(shows) }
}

/** Gives the worktree a copy of its own of a file of the user's. The host replaces a file, so a shared one needs no copy. */
function takeCopy(file: string, own: string): void {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false })
  if (file === own || !stats?.isFile()) return
  fs.mkdirSync(dirname(own), { recursive: true })
  fs.copyFileSync(file, own)
}

function write(args: Arguments, typed: string, execute: Execute, dir: string, secrets: Secrets): Promise<unknown> {
  const { file, own } = workerFiles(dir).find(typed)
  if (!own) throw new Error(`${typed} is outside your folder. Write there with the shell, or choose a path inside.`)
  const source = resolve(dir, file)
  const original = fs.statSync(source, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(source, 'utf8') : ''
  const texts = TEXTS.flatMap(name =>
    typeof args[name] === 'string' ? [[name, uncensor(args[name], original, secrets)]] : [],
  )
  takeCopy(file, own)
  return execute({ ...args, ...Object.fromEntries(texts), file_path: own })
}

export async function useFileTool(
  name: string,
  given: unknown,
  execute: Execute,
  dir: string,
  secrets: Secrets,
): Promise<unknown> {
  const args: Arguments = Object(given)
  if (name === 'glob' || name === 'grep') return search(name, args, execute, dir, workerFiles(dir))
  const typed = args.file_path
  // The host words what is wrong with the arguments.
  if (typeof typed !== 'string' || !typed.trim()) return execute(args)
  const value = await (name === 'read'
    ? execute({ ...args, file_path: workerFiles(dir).find(typed).file })
    : write(args, typed, execute, dir, secrets))
  // The host would name the place on disk, which the worker's commands do not know.
  return isJsonObject(value) && 'path' in value ? { ...value, path: typed } : value
}

// What a timed command built on its first run. That alone is kept, so that no later run has to build, or finds answers.
import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import picomatch from 'picomatch'
import { entriesIn } from '../../workspace/folder-contents.ts'
import { type Layers, partsOf } from '../../workspace/view.ts'
import type { Compiled } from '../shell.ts'
import { type CommandWrites, keepWritten, only } from './writes.ts'

const isBytecode = picomatch('**/__pycache__/*.pyc', { dot: true })

/** Compilers' files, and the records by which make, Ninja, CMake, Cargo, Maven, tsc and Go know them to be current. */
const isCompilersFile = picomatch(
  [
    '**/*.{o,obj,d,a,so,rlib,rmeta,mod,gch,class,nbi,nbc,tsbuildinfo}',
    '**/{CMakeCache.txt,cmake_install.cmake,build.ninja,.ninja_log,.ninja_deps,.rustc_info.json}',
    '**/{CMakeFiles,.fingerprint,incremental,maven-status}/**',
    '**/{debug,release}/build/*/{output,root-output,invoked.timestamp,out/**}',
    '**/go-build/[0-9a-f][0-9a-f]/*-[ad]{,/*}',
  ],
  { dot: true },
)

function isProgram(file: string): boolean {
  const stats = fs.lstatSync(file)
  if (!stats.isFile() || (stats.mode & 0o500) !== 0o500) return false
  const [start, handle] = [Buffer.alloc(4), fs.openSync(file, 'r')]
  fs.readSync(handle, start)
  fs.closeSync(handle)
  return start.toString('latin1') === '\x7fELF'
}

function filesUnder(dir: string, folder = ''): string[] {
  return entriesIn(join(dir, folder)).flatMap(entry => {
    const path = join(folder, entry.name)
    return entry.isDirectory() ? filesUnder(dir, path) : entry.isFile() ? path : []
  })
}

/** `kept` is the command's own copy of what lies outside the project. Gives what there was to keep. */
export async function keepCompiled(
  written: CommandWrites,
  kept: string,
  dir: string,
  view: Layers,
): Promise<Compiled | undefined> {
  const built = written.files.filter(path => isCompilersFile(path) || isProgram(join(written.upper, path)))
  const bytecode = written.files.filter(path => isBytecode(path))
  const lasting = partsOf(dir).kept
  const cached = filesUnder(kept).filter(path => isCompilersFile(path) && !fs.existsSync(join(lasting, path)))
  await keepWritten(only(written, [...built, ...bytecode]), dir, view)
  for (const path of cached) {
    fs.mkdirSync(dirname(join(lasting, path)), { recursive: true })
    fs.renameSync(join(kept, path), join(lasting, path))
  }
  return built.length + cached.length > 0 ? 'code' : bytecode.length > 0 ? 'bytecode' : undefined
}

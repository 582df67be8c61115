// Tells what tools make from what people supply, among the files that git ignores.
import { posix } from 'node:path'
import picomatch from 'picomatch'

const inAnyFolder = (folders: string, files: string) =>
  picomatch([`**/{${folders}}{,/**}`, ...files.split(',').map(name => `**/${name}`)], { dot: true })

/** Written as a side effect of running things, and never the cause of another result. */
export const isCache = inAnyFolder(
  '__pycache__,.*cache,.hypothesis,.nyc_output,.turbo,node_modules/.vite*,.idea,.hg,.svn,.jj',
  '.coverage,.DS_Store,*.pid,*.prof,*.swp,*.tsbuildinfo',
)

export const isLog = inAnyFolder('log,logs', 'nohup.out,*.log')

export const isInstalled = inAnyFolder('node_modules,site-packages,conda-meta,.venv,.pixi,.tox,.nox', 'pyvenv.cfg')

const isNamedLikeOutput = inAnyFolder(
  'dist,build,_build,build-*,cmake-build-*,target,out,obj,coverage,htmlcov,bin,lib,esm,cjs,.next,.nuxt,.svelte-kit,.build,zig-out,bazel-*',
  'a.out,*.o,*.d,*.a,*.so,*.pyd,*.node,*.dylib,*.dll,*.exe,*.class',
)
const TRANSLATED = /(\.([cm]?js|d\.[cm]?ts|css)(\.map)?|\.c|\.cpp)$/
const ITS_SOURCES = ['.ts', '.tsx', '.mts', '.cts', '.scss', '.less', '.pyx']

/** `mode` is the file's, and `files` are the project's own. */
export const isBuildOutput = (path: string, mode: number, files: Pick<Set<string>, 'has'>): boolean =>
  !isInstalled(path) &&
  (isNamedLikeOutput(path) ||
    ((mode & 0o170100) === 0o100100 && !posix.basename(path).includes('.')) ||
    (TRANSLATED.test(path) && ITS_SOURCES.some(extension => files.has(path.replace(TRANSLATED, extension)))))

/** A change to such a file does nothing until it is built. */
export const isCompiledSource = (path: string): boolean =>
  /\.(c|cc|cpp|cxx|h|hpp|cu|cuh|pyx|pxd|rs|go|zig|f|f90|java|kt|scala|cs|swift)$/i.test(path)

/** For an ignored path, of which nothing else is known. */
export const mayHoldBuild = (path: string): boolean => !isCache(path) && !isLog(path) && !/(^|\/)\.env/.test(path)

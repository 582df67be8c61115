// Paths and globs as people type them, and the files that they mean.
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { isAbsolute, join, posix, relative, resolve } from 'node:path'
import picomatch from 'picomatch'
import { isWithin, parentsOf } from './layout.ts'

/** As opposed to those of `@(a|b)`. */
const PLAIN_PARENTHESES = /(?<![@?!+*])\(([^()|]*)\)/g

/** A pattern means a file, a folder with all that it holds, or a glob. `app/(auth)` and `[id]` may be plain names. */
export function matcher(patterns: string[], nocase = false): (path: string) => boolean {
  const globs = patterns
    .map(pattern => pattern.replace(/^\.\/|\/+$/g, ''))
    .filter(Boolean)
    .flatMap(glob => [
      glob.replace(PLAIN_PARENTHESES, '\\($1\\)'),
      glob.replace(/[()[\]]/g, '\\$&'),
      glob.replace(/[^\p{L}\p{N}/]/gu, '\\$&'),
    ])
    .flatMap(glob => [glob, `${glob}/**`])
  return globs.length > 0 ? picomatch([...new Set(globs)], { dot: true, nonegate: true, nocase }) : () => false
}

/** Relative to `root`, with "/" and without quotes. */
export function plainPath(root: string, typed: string): string {
  const path = typed
    .trim()
    .replace(/^(["'`])(.*)\1$/, '$2')
    .replaceAll('\\', '/')
  const real = isAbsolute(path) && existsSync(path) ? realpathSync(path) : path
  const inside = [path, real].find(each => isAbsolute(each) && isWithin(root, each))
  return posix.normalize(inside ? relative(root, inside).replaceAll('\\', '/') : path).replace(/(?<=.)\/$/, '')
}

/**
 * The patterns that a typed one stands for; none if it matches nothing. `listed` are the project's files and its
 * outermost ignored paths. As in .gitignore, `/a` is at the top and `*.csv` at any depth. A name that is not at the
 * top, or that has another letter case, is looked for everywhere.
 */
export function resolvePattern(root: string, listed: string[], typed: string): string[] {
  const plain = plainPath(root, typed)
  const path = plain === '.' ? '**' : plain.replace(/^\//, '')
  if (existsSync(join(root, path))) return [...new Set([path, plainPath(root, realpathSync(join(root, path)))])]
  if (existsSync(resolve(root, plain))) return [plain]
  const glob = /^[^/]*\*[^/]*$/.test(plain) ? `**/${path}` : path
  if (listed.some(matcher([glob])) || filesUnderBase(root, glob).some(matcher([glob]))) return [glob]
  for (const pattern of [glob, `**/${glob}`]) {
    const isMeant = matcher([pattern.normalize()], true)
    const found = listed.flatMap(file => [...parentsOf(file), file].find(each => isMeant(each.normalize())) ?? [])
    if (found.length > 0) return [...new Set(found)]
  }
  return []
}

/** What an ignored folder holds is not listed. */
function filesUnderBase(root: string, glob: string): string[] {
  const { base } = picomatch.scan(glob)
  if (!base || !existsSync(join(root, base, '/'))) return []
  return readdirSync(join(root, base), { recursive: true, encoding: 'utf8' }).map(
    name => `${base}/${name.replaceAll('\\', '/')}`,
  )
}

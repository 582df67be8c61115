// A router-trio command on one run, as it can be typed in the current folder.
import { resolve } from 'node:path'

export function quotedPath(path: string): string {
  if (/^[\p{L}\p{N}_./:-]+$/u.test(path)) return path
  return process.platform === 'win32' ? `"${path}"` : `'${path.replaceAll("'", "'\\''")}'`
}

export const commandLine = (verb: string, id: string, root: string): string =>
  `router-trio ${verb} ${id}${resolve(root) === process.cwd() ? '' : ` --dir ${quotedPath(root)}`}`

// Runs git as a direct child process, in ways that start no hook, filter or other program.
import { spawn } from 'node:child_process'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

export interface GitOptions {
  cwd?: string
  env?: Record<string, string>
  input?: string | Uint8Array
  /** Git is stopped, and the call fails with `tooLarge`, when it prints more than this. */
  maxBytes?: number
}

export type Git = (args: string[], options?: GitOptions) => Promise<Buffer>

export class GitError extends Error {
  exitCode: number | null = null
  tooLarge = false
}

// An empty value turns the monitor off in every version: older ones would run a program called "false".
const INERT = ['-c', 'core.fsmonitor=', '-c', 'protocol.allow=never']

/** Git with the user's own configuration, for commands that only read their repository. */
export const userGit: Git = (args, { cwd = tmpdir(), env, input, maxBytes = 2 ** 30 } = {}) =>
  new Promise((resolve, reject) => {
    const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_(GLOBAL|NOSYSTEM)$)/i.test(name))
    // Not `cwd`: Windows would look there first for the program.
    const child = spawn('git', ['-C', cwd, ...INERT, ...args], {
      env: { ...Object.fromEntries(inherited), LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', ...env },
      windowsHide: true,
    })
    const chunks: Buffer[] = []
    let bytes = 0
    let stderr = ''
    child.stdout.on('data', (chunk: Buffer) => {
      bytes += chunk.length
      if (bytes > maxBytes) child.kill()
      else chunks.push(chunk)
    })
    child.stderr.setEncoding('utf8').on('data', text => (stderr = (stderr + text).slice(-2000)))
    // A git that stops reading says why in its exit code.
    child.stdin.on('error', () => {}).end(input)
    child.on('error', reject).on('close', exitCode => {
      const tooLarge = bytes > maxBytes
      if (exitCode === 0 && !tooLarge) return resolve(Buffer.concat(chunks))
      const cause = tooLarge ? `it printed more than ${maxBytes} bytes` : stderr.trim()
      const error = new GitError(
        `git ${args.find(word => /^[a-z-]+$/.test(word) && word[0] !== '-')} failed in ${cwd}: ${cause}`,
      )
      reject(Object.assign(error, { exitCode, tooLarge }))
    })
  })

/** Git on a directory of the engine's, blind to the system's and the user's configuration and attributes. */
export function privateGit(dir: string): Git {
  const sealed = {
    GIT_DIR: dir,
    HOME: dir,
    XDG_CONFIG_HOME: dir,
    GIT_CONFIG_GLOBAL: join(dir, 'none'),
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
    GIT_LITERAL_PATHSPECS: '1',
  }
  return (args, options) => userGit(args, { cwd: dir, ...options, env: { ...sealed, ...options?.env } })
}

/** Options that point a private git at a folder of files and at the index that describes it. */
export const onFolder = (dir: string, index: string): GitOptions => ({
  cwd: dir,
  env: { GIT_WORK_TREE: dir, GIT_INDEX_FILE: index },
})

export const lineOf = (output: Buffer): string => output.toString().replace(/\n$/, '')
export const fieldsOf = (output: Buffer): string[] => output.toString().split('\0').slice(0, -1)
export const asFields = (fields: string[]): string => fields.map(field => `${field}\0`).join('')

/** `answer` is that of `git version`. */
export const isGitAtLeast = (answer: Buffer, oldest: string): boolean =>
  lineOf(answer).replace('git version ', '').localeCompare(oldest, 'en', { numeric: true }) >= 0

// Workspaces as users really have them, and a fingerprint that shows whether anything in one has changed.
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import * as fs from 'node:fs'
import { dirname, join } from 'node:path'

type Files = Record<string, string | Uint8Array>

export function write(dir: string, files: Files): string {
  fs.mkdirSync(dir, { recursive: true })
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(dir, path)), { recursive: true })
    fs.writeFileSync(join(dir, path), content)
  }
  return dir
}

/** Git as the fixture's user runs it. The identity is given per command, so no repository has one. */
export function git(cwd: string, ...args: string[]): string {
  const settings = ['user.name=Test', 'user.email=test@localhost', 'protocol.file.allow=always', 'gc.auto=0']
  const env = { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_OPTIONAL_LOCKS: '0' }
  const options = { cwd, env, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 } as const
  return execFileSync('git', [...settings.flatMap(setting => ['-c', setting]), ...args], options)
}

function commit(dir: string, files: Files): string {
  git(write(dir, files), 'add', '--all')
  git(dir, 'commit', '--quiet', '--allow-empty', '-m', 'Work')
  return dir
}

export function repository(dir: string, files: Files): string {
  git(write(dir, {}), 'init', '--quiet')
  git(dir, 'symbolic-ref', 'HEAD', 'refs/heads/main')
  return commit(dir, files)
}

/**
 * Each fixture builds, in the empty folder `dir`, a workspace that holds `files` among others, and returns the
 * folder that a session would be opened in. Fingerprint `dir`, since the repository may lie above that folder.
 */
export const FIXTURES: Record<string, (dir: string, files: Files) => string> = {
  'a clean repository without an identity': repository,

  'dirty, staged, stashed and untracked files'(dir, files) {
    repository(dir, { ...files, 'dirty.txt': 'one\n', 'staged.txt': 'one\n', 'gone.txt': 'one\n' })
    git(write(dir, { 'dirty.txt': 'stashed\n' }), 'stash')
    git(write(dir, { 'staged.txt': 'two\n' }), 'add', 'staged.txt')
    fs.rmSync(join(dir, 'gone.txt'))
    return write(dir, { 'dirty.txt': 'two\n', 'staged.txt': 'three\n', 'untracked.txt': 'new\n' })
  },

  'no commits yet'(dir, files) {
    git(write(dir, files), 'init', '--quiet')
    return dir
  },

  'no git at all': (dir, files) => write(dir, { ...files, 'node_modules/dep/index.js': '' }),

  'a detached HEAD'(dir, files) {
    git(repository(dir, files), 'checkout', '--quiet', '--detach')
    return dir
  },

  'a rebase stopped at a conflict'(dir, files) {
    git(repository(dir, { ...files, 'both.txt': 'base\n' }), 'branch', 'topic')
    git(commit(dir, { 'both.txt': 'main\n' }), 'checkout', '--quiet', 'topic')
    commit(dir, { 'both.txt': 'topic\n' })
    try {
      git(dir, 'rebase', 'main')
    } catch {
      return dir
    }
    throw new Error('the rebase should have stopped')
  },

  'a subfolder of a repository'(dir, files) {
    const root = write(join(dir, 'packages', 'app'), files)
    repository(dir, { '.gitignore': '*.secret\n', 'top.txt': 'top\n' })
    return write(root, { 'local.secret': 'ignored from above\n' })
  },

  'a folder that the repository around it ignores'(dir, files) {
    repository(dir, { '.gitignore': '*\n' })
    return write(join(dir, 'project'), files)
  },

  'a linked worktree'(dir, files) {
    git(repository(join(dir, 'main'), files), 'worktree', 'add', '--quiet', '../linked')
    return join(dir, 'linked')
  },

  'a submodule and a nested repository'(dir, files) {
    const library = repository(join(dir, 'library'), { 'lib.txt': 'library\n', '.gitignore': '*.tmp\n' })
    const root = repository(join(dir, 'project'), files)
    git(root, 'submodule', '--quiet', 'add', library, 'third/library')
    commit(root, {})
    repository(join(root, 'nested'), { 'inner.txt': 'inner\n' })
    return write(root, { 'third/library/lib.txt': 'edited\n', 'third/library/x.tmp': '' })
  },

  'hooks, filters, a file monitor and signing'(dir, files) {
    repository(dir, { ...files, '.gitattributes': '* filter=spy diff=spy merge=spy text eol=crlf ident\n' })
    // Any of these that runs leaves a file, which changes the fingerprint.
    const spy = join(dir, '.git', 'spy')
    const hooks = ['pre-commit', 'post-checkout', 'post-index-change', 'reference-transaction']
    for (const file of [spy, ...hooks.map(hook => join(dir, '.git', 'hooks', hook))]) {
      fs.mkdirSync(dirname(file), { recursive: true })
      fs.writeFileSync(file, `#!/bin/sh\necho "$0" >> '${spy}.ran'\nexit 1\n`, { mode: 0o755 })
    }
    const programs = ['filter.spy.clean', 'filter.spy.smudge', 'diff.spy.textconv', 'merge.spy.driver', 'gpg.program']
    for (const key of [...programs, 'core.fsmonitor']) git(dir, 'config', key, spy)
    for (const key of ['commit.gpgSign', 'core.autocrlf']) git(dir, 'config', key, 'true')
    return dir
  },

  'spaces and Chinese in paths': (dir, files) =>
    repository(join(dir, '我的 项目'), { ...files, '文档/说 明.md': '你好\n', '-a "b" [c]*.txt': 'odd\n' }),

  'binary files, symlinks and modes'(dir, files) {
    write(dir, { 'logo.bin': Uint8Array.of(0, 255, 13, 10, 0), 'run.sh': '#!/bin/sh\n', 'dos.txt': 'a\r\nb\n' })
    fs.symlinkSync('run.sh', join(dir, 'link'))
    fs.symlinkSync('nowhere', join(dir, 'dangling'))
    fs.chmodSync(join(repository(dir, files), 'run.sh'), 0o755)
    return dir
  },

  'ignored dependencies, data and build output'(dir, files) {
    repository(dir, { ...files, '.gitignore': `${files['.gitignore'] ?? ''}\nnode_modules/\n.venv/\ncorpus/\ndist/\n` })
    return write(dir, {
      'node_modules/dep/index.js': 'module.exports = 1\n',
      '.venv/pyvenv.cfg': '',
      'corpus/large.bin': new Uint8Array(2 ** 21),
      'dist/stale.js': '',
    })
  },
}

/** Mode and content of everything under `dir`, `.git` included and `.router` left out, by path. */
export function fingerprint(dir: string, prefix = ''): Record<string, string> {
  const found: Record<string, string> = {}
  for (const name of fs.readdirSync(join(dir, prefix)).filter(name => name !== '.router')) {
    const path = prefix + name
    const stats = fs.lstatSync(join(dir, path))
    if (stats.isDirectory()) Object.assign(found, { [path]: 'folder' }, fingerprint(dir, `${path}/`))
    else if (stats.isSymbolicLink()) found[path] = `link to ${fs.readlinkSync(join(dir, path))}`
    else {
      const hash = createHash('sha1').update(fs.readFileSync(join(dir, path)))
      found[path] = `${stats.mode.toString(8)} ${hash.digest('hex')}`
    }
  }
  return found
}

/** The paths at which two fingerprints differ. */
export const changedPaths = (before: Record<string, string>, after: Record<string, string>): string[] =>
  Object.keys({ ...before, ...after })
    .filter(path => before[path] !== after[path])
    .sort()

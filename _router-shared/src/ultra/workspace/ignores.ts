// The ignore rules that apply to a workspace besides its own `.gitignore` files.
import { readFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { lineOf, userGit } from './git.ts'
import { parentsOf } from './layout.ts'

/** Installed dependencies and tools' own output. Unless git tracks them, they are never part of a tree. */
export const ALWAYS_IGNORED = `
  .router node_modules bower_components .pnpm-store .venv __pypackages__ .tox .nox .pixi .gradle .terraform
  __pycache__ *.pyc *.egg-info .pytest_cache .mypy_cache .ruff_cache .hypothesis .ipynb_checkpoints .coverage
  .nyc_output .eslintcache .parcel-cache .turbo *.tsbuildinfo .DS_Store Thumbs.db .*.swp nohup.out .hg .svn .jj`
  .trim()
  .split(/\s+/)

/** A file by which the folder that holds it is known as a Python environment or a cache, whatever its name. */
export const FOLDER_MARK = /\/(pyvenv\.cfg|conda-meta\/history|CACHEDIR\.TAG)$/

/** The way from the top of the repository around `root` down to it, as `sub/folder/`; undefined without one. */
export async function repositoryPrefix(root: string): Promise<string | undefined> {
  try {
    return lineOf(await userGit(['rev-parse', '--show-prefix'], { cwd: root }))
  } catch (error) {
    if (/not a git repository \(or any/.test(String(error))) return undefined
    throw error
  }
}

/** The user's rules from outside the tree (global, `info/exclude`, folders above), restated for the tree's top. */
export async function outerRules(root: string, prefix: string): Promise<string[]> {
  const ask = async (...args: string[]) => resolve(root, lineOf(await userGit(args, { cwd: root })))
  const standard = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore')
  const sources = [
    { file: await ask('config', '--path', '--default', standard, 'core.excludesFile'), below: prefix },
    { file: await ask('rev-parse', '--git-path', 'info/exclude'), below: prefix },
    ...parentsOf(`/${prefix.slice(0, -1)}`)
      .map(folder => prefix.slice(folder.length))
      .filter(Boolean)
      .map(below => ({ file: join(root, below.replace(/[^/]+/g, '..'), '.gitignore'), below })),
  ]
  const rules = []
  for (const { file, below } of sources) {
    const text = await readFile(file, 'utf8').catch(() => '')
    rules.push(...text.split(/\uFEFF|\r?\n/).flatMap(rule => restate(rule, below)))
  }
  return rules
}

function restate(rule: string, below: string): string[] {
  const [, negation, pattern = ''] = rule.match(/^(!?)(.*)$/s) ?? []
  const anchored = /\/./.test(pattern) && !pattern.startsWith('**/')
  if (!anchored) return [rule]
  const path = pattern.replace(/^\//, '')
  return path.startsWith(below) ? [`${negation}/${path.slice(below.length)}`] : []
}

/** The rule that ignores exactly this path. */
export const ruleFor = (path: string): string => `/${path.replace(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}`

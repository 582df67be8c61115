// The variables that keep tools inside a plain worktree, which has a path of its own and a read-only home folder:
// writable caches, and Python imports that resolve there. A sealed worktree needs none.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { SITE_CUSTOMIZE } from './python.ts'

/** Caches keyed by content outlive a reset. They lie in the worktree, where no other slot's worker can write. */
export const LASTING_CACHES = '.git/caches'

const LASTING = {
  GOCACHE: 'go',
  npm_config_cache: 'npm',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  CCACHE_DIR: 'ccache',
}

/** Any program may keep answers in these, so one tree must not find another's. */
const PASSING = {
  XDG_CACHE_HOME: '',
  MPLCONFIGDIR: 'matplotlib',
  TRITON_CACHE_DIR: 'triton',
}

/** Downloads in the user's cache that tools cannot do without, linked read-only. */
const DOWNLOADS = ['huggingface/hub', 'torch/hub', 'ms-playwright', 'Cypress', 'node/corepack']

/**
 * Prepares `dir`, a freshly reset worktree of `root`, and returns what its commands need on top of their environment.
 * `top` stands for the top of the user's repository.
 */
export function prepareEnvironment(root: string, dir: string, top: string): Record<string, string> {
  const cache = join(dir, '.git', 'cache')
  const python = join(dir, '.git', 'python')
  for (const folder of [cache, python]) mkdirSync(folder)
  writeFileSync(join(python, 'sitecustomize.py'), SITE_CUSTOMIZE)
  for (const name of DOWNLOADS) {
    const original = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), name)
    if (!existsSync(original)) continue
    mkdirSync(dirname(join(cache, name)), { recursive: true })
    symlinkSync(original, join(cache, name), 'junction')
  }

  const under = (folder: string, names: Record<string, string>) =>
    Object.fromEntries(Object.entries(names).map(([variable, name]) => [variable, join(folder, name)]))
  const { PYTHONPATH, PYTEST_ADDOPTS = '', CARGO_TARGET_DIR } = process.env
  const buildsElsewhere = CARGO_TARGET_DIR || (top !== dir && existsSync(join(dir, 'Cargo.toml')))
  return {
    ...under(join(dir, LASTING_CACHES), LASTING),
    ...under(cache, PASSING),
    ROUTER_WORKSPACE: root,
    PYTHONPATH: [python, PYTHONPATH].filter(Boolean).join(delimiter),
    // Without an ini file, pytest before version 8 loads every conftest.py above the worktree.
    PYTEST_ADDOPTS: `${PYTEST_ADDOPTS} --confcutdir=${JSON.stringify(top)}`.trim(),
    // `uv run` would try to reinstall the project into the user's environment.
    ...(existsSync(join(dir, '.venv')) && { UV_NO_SYNC: '1' }),
    ...(buildsElsewhere && { CARGO_TARGET_DIR: join(dir, 'target') }),
  }
}

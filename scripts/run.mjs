// Runs a TypeScript script, installing the dependencies first in a fresh clone: node scripts/run.mjs FILE.ts [ARGS]
import { execSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'

const root = new URL('..', import.meta.url)
if (!existsSync(new URL('node_modules/tsx', root))) {
  console.error('Installing dependencies…')
  // While npm builds a git URL for a global install, it hands down --global and --allow-scripts. A project's install
  // refuses the second, and follows "allowScripts" in package.json.
  const env = { ...process.env, npm_config_allow_scripts: undefined }
  execSync('npm ci --global=false --include=dev --no-audit --no-fund', { cwd: root, env, stdio: ['ignore', 2, 2] })
}
await import('./loader.mjs')
process.argv.splice(1, 1)
await import(pathToFileURL(resolve(process.argv[1])).href)

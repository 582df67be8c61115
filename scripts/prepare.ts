// What npm runs after installing a checkout, before packing it, and on its temporary clone of a git URL.
import { execSync } from 'node:child_process'
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs'
import { join } from 'node:path'
import { bundle } from './bundle.ts'

/**
 * For `npm install -g GIT_URL`, npm hands -g down to the install inside its clone, which links the global package to
 * that clone. npm then unpacks through the link and deletes the clone, reporting success. So the link must go.
 */
function unlinkTemporaryClone(): void {
  const { npm_config_global, _PACOTE_NO_PREPARE_: insideThatInstall } = process.env
  if (npm_config_global !== 'true' || insideThatInstall || !/_cacache.tmp.git-clone/.test(process.cwd())) return
  const installed = join(execSync('npm root --global', { encoding: 'utf8' }).trim(), 'router-trio')
  if (!existsSync(installed) || realpathSync(installed) !== realpathSync('.')) return
  unlinkSync(installed)
  mkdirSync(installed)
}

await bundle()
unlinkTemporaryClone()

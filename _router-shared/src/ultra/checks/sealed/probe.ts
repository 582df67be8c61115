// Finds out whether commands can be sealed for a project, by sealing one and looking at what it could do.
import { randomUUID } from 'node:crypto'
import * as fs from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { erase } from '../../workspace/erase.ts'
import { hide, makeHiddenLayer } from '../../workspace/hidden-files.ts'
import type { Project } from '../../workspace/layout.ts'
import { isPrivate } from '../../workspace/sweep.ts'
import { filesIn, writeView } from '../../workspace/view.ts'
import { hostMounts, mountsBelow } from './mount-table.ts'
import { type Privilege, runSealed, SealError } from './run-sealed.ts'

/** How commands are sealed here. */
export interface Seal {
  privilege: Privilege
  /** The folder for the project's worktrees. */
  home: string
}

export type Probed = { seal: Seal; problem?: undefined } | { seal?: undefined; problem: string }

const PATIENCE_SECONDS = 120

/** Says the first thing that does not hold. Its writes are looked for afterwards. */
const SCRIPT = `
[ -n "$EPOCHREALTIME" ] || { echo "bash is older than version 5"; exit; }
[ "$PWD" = "$ROOT" ] && [ -e own ] && [ ! -e .router ] || { echo "the worktree is not at the project's path"; exit; }
[ "$PPID" = 1 ] || { echo "other processes are in view"; exit; }
[ "$(readlink /proc/self/ns/net)" != "$NETWORK" ] || { echo "the network is open"; exit; }
[ ! -w /usr ] && [ ! -e /proc/1/fd/5/. ] || { echo "the machine's files can be written"; exit; }
: > "$MARK" && : > "/tmp/$MARK" && : > "/dev/shm/$MARK" || { echo "a private folder cannot be written"; exit; }
true 2>/dev/null > "$HOME/$MARK"
echo sealed`

async function tryOut(
  root: string,
  { privilege, home }: Seal,
  env: Record<string, string>,
): Promise<string | undefined> {
  const mark = `router-trio-probe-${randomUUID()}`
  // Not a name that a run could have, so that no other process sweeps it away.
  const slot = join(home, `.${mark}`)
  try {
    fs.mkdirSync(filesIn(slot), { recursive: true, mode: 0o700 })
    const dir = fs.realpathSync(filesIn(slot))
    fs.writeFileSync(join(dir, 'own'), '')
    await makeHiddenLayer(dir)
    hide(dir, ['.router'])
    writeView(dir, { root, top: root, objects: [], covered: [] })
    const variables = { ROOT: root, MARK: mark, NETWORK: fs.readlinkSync('/proc/self/ns/net') }
    const command = { line: SCRIPT, dir, env: variables, timeoutSeconds: PATIENCE_SECONDS }
    const options = { privilege, env, hidden: [dirname(home)], writable: [], network: false }
    const { stdout, stderr } = await runSealed(command, ['bash', '-c', SCRIPT], options, new AbortController().signal)
    const leaked = [root, '/tmp', '/dev/shm', homedir()].map(folder => join(folder, mark)).filter(fs.existsSync)
    for (const file of leaked) fs.rmSync(file)
    if (stdout.trim() !== 'sealed') return stdout.trim() || stderr.trim()
    return leaked.length > 0 || !fs.existsSync(join(dir, mark)) ? 'a write went to the wrong place' : undefined
  } catch (error) {
    return (error instanceof SealError ? error.detail : (error as Error).message).replaceAll(slot, '')
  } finally {
    await erase(slot).catch(() => {})
    // It stays if a run is using it.
    await fs.promises.rmdir(home).catch(() => {})
  }
}

async function claim(folder: string): Promise<boolean> {
  await fs.promises.mkdir(folder, { mode: 0o700 }).catch(() => {})
  return isPrivate(folder)
}

export async function probeSeal({ root, outside, spare }: Project, env: Record<string, string>): Promise<Probed> {
  if (process.platform !== 'linux') return { problem: 'only Linux has the namespaces that this takes' }
  const [mounted] = mountsBelow(hostMounts(), root)
  if (mounted) return { problem: `${mounted.path} is a mount inside the project, which overlayfs cannot show` }
  const privileges: Privilege[] = process.getuid?.() === 0 ? ['root', 'user'] : ['user']
  let problem: string | undefined
  for (const home of [outside, spare]) {
    for (const privilege of privileges) {
      if (home === spare && !(await claim(dirname(spare)))) continue
      const fault = await tryOut(root, { privilege, home }, env)
      if (fault === undefined) return { seal: { privilege, home } }
      problem ??= fault
    }
  }
  return { problem: problem ?? '' }
}

// router-trio doctor
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { version as release } from '../../../package.json'
import { loadPools } from '../config/pools.ts'
import { userRoles } from '../config/roles.ts'
import { constitutionInUse, dshHome, poolsFile, presetsDir, rolesDir } from '../home.ts'
import { readConstitution } from '../host/constitution-tool.ts'
import type { MountReport } from '../host/probe.ts'
import { checkPrices } from '../lanes/price.ts'
import { PRESET_IDS, type PresetId } from '../routing/tiers.ts'
import { columns, defineCommand } from './command.ts'
import { check, type Diagnosis, fail, type NamedDiagnosis, ok, warn } from './doctor/diagnosis.ts'
import { findingsOf } from './doctor/findings.ts'
import { isolation } from './doctor/isolation.ts'
import { playTrial } from './doctor/trial.ts'
import { askDsh, findDsh, NO_DSH } from './dsh.ts'
import { EXIT } from './exit.ts'
import { tryMounting } from './host-check.ts'
import { ENGINE, engineFiles, isCurrent, ownerOf } from './install/folders.ts'
import { agentsFile, hasRules } from './install/persona.ts'
import { readTextFile } from './install/text-file.ts'

const INSTALL = 'Run "router-trio install"'

function git(): Diagnosis {
  try {
    return ok(execFileSync('git', ['--version'], { encoding: 'utf8', stdio: 'pipe' }).trim())
  } catch {
    return fail('git does not run, and ultra runs need it. Install git and put it on PATH')
  }
}

function build(home: string): Diagnosis {
  if (ownerOf(home, ENGINE) !== 'us') return warn(`no engine in ${presetsDir(home)}`)
  if (engineFiles().every(file => isCurrent(home, file))) return ok(`this release is installed in ${presetsDir(home)}`)
  return warn(`the engine in ${presetsDir(home)} is not this release's build. ${INSTALL}`)
}

function persona(home: string): Diagnosis {
  const constitution = constitutionInUse(home)
  try {
    readConstitution()
  } catch (error) {
    return warn((error as Error).message)
  }
  const missing = [
    !existsSync(constitution) && constitution,
    !hasRules(readTextFile(agentsFile(home))) && `the rules in ${agentsFile(home)}`,
  ].filter(Boolean)
  if (missing.length === 0) return ok(`${constitution} and the rules in AGENTS.md are in place`)
  return warn(`optional, and missing: ${missing.join(' and ')}. ${INSTALL}`)
}

function pools(home: string): Diagnosis {
  const file = poolsFile(home)
  checkPrices(loadPools(file, process.env))
  const found = existsSync(file) ? `${file} is valid` : 'no pools.json, which is optional'
  return ok(userRoles() ? `${found}; ${rolesDir(home)} is valid` : found)
}

function preset(home: string, id: PresetId, { registry, presets }: MountReport): Diagnosis {
  const found = presets[id]
  if (!found) return fail(`DSH does not list it. ${INSTALL}`)
  if (!registry && ownerOf(home, id) === 'someone else') {
    return fail('the preset of this name is not from Router Trio. Run "router-trio install --force"')
  }
  return found.problem ? fail(found.problem) : ok('mounts')
}

function defaultPreset({ defaultId, presets }: MountReport): Diagnosis {
  if (presets[defaultId] && !presets[defaultId].problem) return ok(`new sessions use ${defaultId}`)
  return fail(`${defaultId} does not mount, which blocks new sessions. Run "router-trio install --default ID"`)
}

async function hostChecks(home: string, withTrial: boolean): Promise<NamedDiagnosis[]> {
  try {
    const dsh = findDsh()
    if (!dsh) throw new Error(NO_DSH)
    const [version, report] = await Promise.all([askDsh(dsh, ['--version'], {}), tryMounting(dsh, home)])
    const mounts = PRESET_IDS.map(id => check(id, () => preset(home, id, report)))
    const canPlay = withTrial && mounts.every(({ status }) => status === 'ok')
    return [
      { name: 'dsh', ...ok(`${version.trim()} at ${dsh.path} (${dsh.source})`) },
      ...mounts,
      check('default', () => defaultPreset(report)),
      ...(canPlay ? findingsOf(await playTrial(dsh, home, report.registry)) : []),
    ]
  } catch (error) {
    return [{ name: 'dsh', ...fail((error as Error).message) }]
  }
}

export default defineCommand({
  details:
    'Mounts the presets on your DSH, then plays a tiny ultra run there with a scripted model. It needs no key and leaves no session. Exits 1 on any "fail".',
  options: { quick: { type: 'boolean', help: 'leave out the run' } },
  async run({ options, print }) {
    const home = dshHome()
    const hasGit = check('git', git)
    const checks = [
      ...(await hostChecks(home, !options.quick && hasGit.status === 'ok')),
      { name: 'isolation', ...(await isolation()) },
      check('build', () => build(home)),
      check('persona', () => persona(home)),
      check('pools', () => pools(home)),
      hasGit,
    ]
    const healthy = checks.every(({ status }) => status !== 'fail')
    const rows = checks.map(({ status, name, detail }): [string, string] => [`${status.padEnd(4)}  ${name}`, detail])
    // All that a bug report needs.
    const system = `Router Trio ${release}, Node ${process.versions.node}, ${process.platform} ${process.arch}`
    print({ ok: healthy, home, system, checks }, `${system}\nDSH home: ${home}\n${columns(rows)}`)
    return healthy ? EXIT.done : EXIT.failed
  },
})

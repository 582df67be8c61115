// router-trio doctor
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { loadPools } from '../config/pools.ts'
import { constitutionFile, dshHome, poolsFile, presetsDir } from '../home.ts'
import type { MountReport } from '../host/probe.ts'
import { PRESET_IDS, type PresetId } from '../routing/tiers.ts'
import { columns, defineCommand } from './command.ts'
import { askDsh, findDsh, NO_DSH } from './dsh.ts'
import { EXIT } from './exit.ts'
import { tryMounting } from './host-check.ts'
import { ENGINE, engineFiles, isCurrent, ownerOf } from './install/folders.ts'
import { agentsFile, hasRules } from './install/persona.ts'
import { readTextFile } from './install/text-file.ts'

interface Diagnosis {
  status: 'ok' | 'warn' | 'fail'
  detail: string
}
type NamedDiagnosis = Diagnosis & { name: string }

const ok = (detail: string): Diagnosis => ({ status: 'ok', detail })
const warn = (detail: string): Diagnosis => ({ status: 'warn', detail })
const fail = (detail: string): Diagnosis => ({ status: 'fail', detail })

const INSTALL = 'Run "router-trio install"'

function check(name: string, examine: () => Diagnosis): NamedDiagnosis {
  try {
    return { name, ...examine() }
  } catch (error) {
    return { name, ...fail((error as Error).message) }
  }
}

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
  const missing = [
    !existsSync(constitutionFile(home)) && constitutionFile(home),
    !hasRules(readTextFile(agentsFile(home))) && `the rules in ${agentsFile(home)}`,
  ].filter(Boolean)
  if (missing.length === 0) return ok('the constitution and the rules in AGENTS.md are in place')
  return warn(`optional, and missing: ${missing.join(' and ')}. ${INSTALL}`)
}

function pools(home: string): Diagnosis {
  const file = poolsFile(home)
  loadPools(file, process.env)
  return ok(existsSync(file) ? `${file} is valid` : 'no pools.json, which is optional')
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

async function hostChecks(home: string): Promise<NamedDiagnosis[]> {
  try {
    const dsh = findDsh()
    if (!dsh) throw new Error(NO_DSH)
    const [version, report] = await Promise.all([askDsh(dsh, ['--version'], {}), tryMounting(dsh, home)])
    return [
      { name: 'dsh', ...ok(`${version.trim()} at ${dsh.path} (${dsh.source})`) },
      ...PRESET_IDS.map(id => check(id, () => preset(home, id, report))),
      check('default', () => defaultPreset(report)),
    ]
  } catch (error) {
    return [{ name: 'dsh', ...fail((error as Error).message) }]
  }
}

export default defineCommand({
  details:
    'Starts DSH on a loopback port for a moment. It calls no model and leaves no session. Exits 1 on any "fail".',
  options: {},
  async run({ print }) {
    const home = dshHome()
    const checks = [
      ...(await hostChecks(home)),
      check('build', () => build(home)),
      check('persona', () => persona(home)),
      check('pools', () => pools(home)),
      check('git', git),
    ]
    const healthy = checks.every(({ status }) => status !== 'fail')
    const rows = checks.map(({ status, name, detail }): [string, string] => [`${status.padEnd(4)}  ${name}`, detail])
    print({ ok: healthy, home, checks }, `DSH home: ${home}\n${columns(rows)}`)
    return healthy ? EXIT.done : EXIT.failed
  },
})

// Plays a tiny ultra run on a DSH, in a home and a project that are made for it and removed afterwards.
import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { isTemporary } from '../../app/project.ts'
import { type Environment, poolsFile } from '../../home.ts'
import type { TrialConfig, TrialReport } from '../../host/trial-run.ts'
import { looksSecret } from '../../ultra/checks/hide-keys.ts'
import { readRun } from '../../ultra/ledger/log.ts'
import { listRuns } from '../../ultra/ledger/runs.ts'
import type { RunState } from '../../ultra/ledger/state.ts'
import { runDir } from '../../ultra/workspace/layout.ts'
import type { Dsh } from '../dsh.ts'
import { inScratchDir, runPlugin } from '../host-check.ts'
import { install } from '../install/install.ts'
import { type SeenRequest, serveModel } from './model-server.ts'
import { IMPROVED, OPENING, projectFiles, SOURCE, TASK, trialScript } from './trial-script.ts'

export const LANE_MODEL = 'url-lane'
const SESSION = { provider: 'router-doctor', model: 'session' }

export interface PlayedTrial extends TrialReport {
  requests: SeenRequest[]
  /** Undefined if no run started. */
  state?: RunState
  keys: { session: string; lane: string }
  applied: boolean
  /** A command wrote outside its folder. */
  escaped: boolean
  /** It took place in the temporary folder, which the sandbox leaves writable. */
  temporary: boolean
}

/** Nothing of the user's keys, lanes or DSH settings reaches the trial, and no request leaves the machine. */
function trialEnvironment(home: string, url: string): Environment {
  const withheld = Object.keys(process.env).filter(name => looksSecret(name) || /^ROUTER_LANE_|_PROXY$/i.test(name))
  return {
    ...Object.fromEntries(withheld.map(name => [name, undefined])),
    // The project's checks need a Node.
    PATH: [process.env.PATH, dirname(process.execPath)].join(delimiter),
    DSH_HOME: home,
    DEEPSEEK_BASE_URL: url,
    DEEPSEEK_SEARCH_BASE_URL: url,
  }
}

async function playIn(dir: string, dsh: Dsh, registry: boolean, url: string): Promise<Omit<PlayedTrial, 'requests'>> {
  const [home, workspace, outside] = [join(dir, 'home'), join(dir, 'project'), join(dir, 'outside')]
  const keys = { session: randomUUID(), lane: randomUUID() }
  // These names do not look secret, so only Router Trio's own care keeps them from a command.
  const variables = { TRIAL_SESSION: keys.session, TRIAL_LANE: keys.lane }
  const temporary = isTemporary(dir)

  mkdirSync(workspace)
  execFileSync('git', ['init', '--quiet', workspace], { stdio: 'pipe' })
  for (const [name, text] of Object.entries(projectFiles({ keys: variables, outside }))) {
    writeFileSync(join(workspace, name), text)
  }
  install(home, { registry, persona: false })
  const lanes = { work: [{ baseUrl: url, model: LANE_MODEL, apiKeyEnv: 'TRIAL_LANE' }] }
  // Nobody is there to agree to unsealed commands, and the trial's own use no network.
  writeFileSync(poolsFile(home), JSON.stringify({ lanes, web: false, network: true, allowTempWorkspace: temporary }))

  const provider = {
    api: 'openai-completions',
    baseURL: url,
    apiKeyEnv: 'TRIAL_SESSION',
    models: [{ id: SESSION.model }],
  }
  const config: Omit<TrialConfig, 'reportFile'> = { workspace, route: SESSION, opening: OPENING, task: TASK }
  const report = await runPlugin<TrialReport>(dsh, 'trial', {
    config,
    rows: [
      { id: 'llm-pi-ai', config: { providers: { [SESSION.provider]: provider } } },
      { id: 'agent-default-model', config: SESSION },
    ],
    env: { ...trialEnvironment(home, url), ...variables },
    cwd: workspace,
  }).catch((error: Error) => ({ error: error.message }))

  const [id] = listRuns(workspace)
  return {
    ...report,
    state: id === undefined ? undefined : readRun(runDir(workspace, id)),
    keys,
    applied: readFileSync(join(workspace, SOURCE), 'utf8').replaceAll('\r', '') === IMPROVED,
    escaped: existsSync(outside),
    temporary,
  }
}

/** Its folder lies in the user's `home`, since a sandbox cannot be tested in the temporary one. */
export async function playTrial(dsh: Dsh, home: string, registry: boolean): Promise<PlayedTrial> {
  const model = await serveModel(trialScript)
  try {
    return { ...(await inScratchDir(dir => playIn(dir, dsh, registry, model.url), home)), requests: model.requests }
  } finally {
    model.close()
  }
}

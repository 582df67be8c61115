// npm run demo -- [metric | criteria | question] [--dir DIR]: a whole ultra run, with no key.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { isTemporary } from '../../_router-shared/src/app/project.ts'
import { isCleaned } from '../../_router-shared/src/app/stored-runs.ts'
import { EXIT } from '../../_router-shared/src/cli/exit.ts'
import { poolsFile } from '../../_router-shared/src/home.ts'
import { quotedPath } from '../../_router-shared/src/report/view.ts'
import { readRun } from '../../_router-shared/src/ultra/ledger/log.ts'
import { listRuns } from '../../_router-shared/src/ultra/ledger/runs.ts'
import { runDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { bundleIfStale } from '../../scripts/bundle.ts'
import { installPinnedHost } from '../../scripts/pinned-host.ts'
import { cliCommand } from '../../test/rig/cli.ts'
import { startMockModel } from '../../test/rig/mock-model.ts'
import { type Script, scriptedModel } from '../../test/rig/script.ts'
import { criteriaDemo } from './criteria.ts'
import { metricDemo } from './metric.ts'
import { questionDemo } from './question.ts'

const DEMOS: Record<string, Script> = { metric: metricDemo, criteria: criteriaDemo, question: questionDemo }
const USAGE = 'Usage: npm run demo -- [metric | criteria | question] [--dir DIR]'
const MARKER = '.router-trio-demo'

const project = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url))

function prepare(dir: string, workspace: string, home: string): void {
  if (!existsSync(join(dir, MARKER)) && (existsSync(workspace) || existsSync(home))) {
    throw new Error(`${dir} has a workspace or home folder that the demo did not make. Give another --dir`)
  }
  mkdirSync(dir, { recursive: true })
  writeFileSync(join(dir, MARKER), '')
  if (existsSync(join(workspace, '.git', 'refs', 'heads', 'main'))) return
  cpSync(project('examples/word-count'), workspace, { recursive: true })
  const settings = ['user.name=Router Trio demo', 'user.email=demo@example.invalid', 'commit.gpgsign=false']
  const git = (...args: string[]) =>
    execFileSync('git', [...settings.flatMap(each => ['-c', each]), ...args], { cwd: workspace })
  git('init', '--quiet', '--initial-branch=main')
  git('add', '.')
  git('commit', '--quiet', '--no-verify', '--message', 'Add the example')
}

async function demo(): Promise<number> {
  const { values, positionals } = parseArgs({
    options: { dir: { type: 'string' }, help: { type: 'boolean', short: 'h' } },
    allowPositionals: true,
  })
  const [asked = 'metric'] = positionals
  if (values.help || !Object.hasOwn(DEMOS, asked) || positionals.length > 1) {
    console.error(USAGE)
    return values.help ? 0 : 2
  }
  // npm runs scripts in the project's root; INIT_CWD is where the user typed the command.
  const dir = values.dir ? resolve(process.env.INIT_CWD ?? '.', values.dir) : project('.scratch/demo')
  const [workspace, home] = [join(dir, 'workspace'), join(dir, 'home')]
  prepare(dir, workspace, home)
  installPinnedHost()
  await bundleIfStale()

  const earlier = listRuns(workspace).flatMap(id => readRun(runDir(workspace, id)) ?? [])
  const unfinished = earlier.find(run => run.status !== 'ended' && !isCleaned(workspace, run.id))
  const kind = unfinished?.brief.kind ?? asked
  const applied = earlier.find(run => run.brief.kind === kind && run.delivered !== run.origin)
  if (!unfinished && applied && isCleaned(workspace, applied.id)) {
    throw new Error(`the last ${kind} run in ${dir} was cleaned, so its changes cannot be undone. Give another --dir`)
  }
  if (kind !== asked) {
    console.error(`This folder has an unfinished ${kind} run, which is resumed first. The ${asked} demo can follow it.`)
  }
  const script = DEMOS[kind] as Script
  console.error(
    `The ${kind} demo, in ${dir}\nThe model is scripted. DSH, git, the sandbox and every measurement are real.\n`,
  )

  const model = await startMockModel(scriptedModel(script))
  async function routerTrio(args: string[], stdout: 'inherit' | 'ignore' = 'inherit'): Promise<number> {
    const { file, args: all, env } = cliCommand({ home, modelUrl: model.url }, args)
    const child = spawn(file, all, { cwd: workspace, env, stdio: ['ignore', stdout, 'inherit'] })
    const pass = (): boolean => child.kill('SIGTERM')
    process.on('SIGINT', pass).on('SIGTERM', pass)
    const [code] = await once(child, 'exit')
    process.off('SIGINT', pass).off('SIGTERM', pass)
    return code ?? EXIT.interrupted
  }
  try {
    const installed = await routerTrio(['install', '--default', 'router-ultra'], 'ignore')
    if (installed !== EXIT.done) return installed
    // The sandbox confines nothing in the temporary folder, but this model only does what its script says.
    if (isTemporary(workspace) && !existsSync(poolsFile(home)))
      writeFileSync(poolsFile(home), '{ "allowTempWorkspace": true }\n')
    if (unfinished) return await routerTrio(['resume', unfinished.id])
    const undone = applied ? await routerTrio(['undo', applied.id], 'ignore') : EXIT.done
    if (undone !== EXIT.done) return undone
    return await routerTrio(['run', (script.brief as { task: string }).task])
  } finally {
    await model.stop()
    const again = `npm run demo -- ${kind}${values.dir ? ` --dir ${quotedPath(dir)}` : ''}`
    console.error(`\nAny router-trio command above is for real runs, with your own model and key.
To resume or repeat this demo: ${again}`)
  }
}

process.exitCode = await demo().catch((error: Error) => {
  console.error(`demo: ${error.message}`)
  return 1
})

// Whole ultra runs in end-to-end tests: a project to work on, a run to catch in mid-round, and what runs leave behind.
import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { poolsFile } from '../../_router-shared/src/home.ts'
import { packagePath } from '../../_router-shared/src/package-path.ts'
import type { Logged } from '../../_router-shared/src/ultra/ledger/events.ts'
import { readRun } from '../../_router-shared/src/ultra/ledger/log.ts'
import { listRuns } from '../../_router-shared/src/ultra/ledger/runs.ts'
import type { RunState } from '../../_router-shared/src/ultra/ledger/state.ts'
import { runDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { criteriaDemo } from '../../examples/demo/criteria.ts'
import { cliCommand, foreground } from './cli.ts'
import { startMockModel } from './mock-model.ts'
import { countNamed, stubbornNamed } from './processes.ts'
import { scratch } from './scratch.ts'
import { bash, paper, type Script, scriptedModel } from './script.ts'
import { waitFor } from './wait-for.ts'

export const TASK = 'Add a --csv flag to the command that prints the table as CSV with a header.'
/** What `git status --porcelain` shows once the criteria demo's result is applied. */
export const APPLIED = ' M src/cli.js\n?? test/csv.test.js\n'

export const git = (cwd: string, ...args: string[]): string =>
  execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], {
    cwd,
    encoding: 'utf8',
  })

/** Git fails if the run writes into a folder that it is about to remove, and has then removed all the rest. */
export const gitClean = (cwd: string): void => void spawnSync('git', ['clean', '-fdx'], { cwd })

/** The demos' project, committed to a new repository, at its top or in a subfolder. */
export function wordCount(subfolder = ''): string {
  const top = scratch('project')
  cpSync(packagePath('examples', 'word-count'), join(top, subfolder), { recursive: true })
  git(top, 'init', '--quiet')
  git(top, 'add', '.')
  git(top, 'commit', '--quiet', '--no-gpg-sign', '--message', 'Start')
  return join(top, subfolder)
}

/** A folder that the sandbox lets every worker write to. */
export function temporaryFolder(): string {
  const dir = mkdtempSync(join(tmpdir(), 'router-trio-test-'))
  process.once('exit', () => rmSync(dir, { recursive: true, force: true }))
  return dir
}

export function writePools(home: string, pools: object | string): void {
  mkdirSync(dirname(poolsFile(home)), { recursive: true })
  writeFileSync(poolsFile(home), typeof pools === 'string' ? pools : JSON.stringify(pools))
}

/** The newest run, or the one named. */
export function runIn(root: string, id = listRuns(root)[0]): { dir: string; state?: RunState; events: Logged[] } {
  const events: Logged[] = []
  const dir = runDir(root, id ?? 'none')
  return { dir, state: readRun(dir, event => events.push(event)), events }
}

export const logged = (root: string, type: Logged['type']): Logged[] =>
  runIn(root).events.filter(event => event.type === type)

export function worktreesLeft(root: string, home: string): string[] {
  const outside = existsSync(join(home, '.router')) ? readdirSync(join(home, '.router')) : []
  const homes = [join(root, '.router', 'worktrees'), ...outside.map(name => join(home, '.router', name))]
  return homes.filter(existsSync).flatMap(dir => readdirSync(dir))
}

/** Workers that were started again after they had finished, and checks that were logged twice. */
export function repeatedWork(events: Logged[]): string[] {
  const finished = new Set<string>()
  return events.flatMap(event => {
    if (event.type === 'orchestrator.task.completed') finished.add(event.task)
    if (event.type === 'orchestrator.task.dispatched') return finished.has(event.task) ? event.task : []
    if (event.type !== 'checks.finished') return []
    return Object.keys(event.results).filter(id => finished.size === finished.add(`check ${id}`).size)
  })
}

/** The criteria demo, in which one of the two researchers hangs in a command that resists being ended. */
export function stuckRun(root: string, home: string) {
  const name = `stuck-${randomUUID()}`
  const script: Script = {
    ...criteriaDemo,
    change: scene =>
      scene.lead === 'A table of formats'
        ? [[paper(scene.lead)], [bash(`cd "$(mktemp -d)"; ${stubbornNamed(name)}; sleep 600`)]]
        : (criteriaDemo.change?.(scene) ?? []),
  }
  const finishedResearchers = (): number =>
    logged(root, 'orchestrator.task.completed').filter(event => 'role' in event && event.role === 'researcher').length
  return {
    script,
    /** One researcher has finished, and the other hangs. */
    async reached(): Promise<void> {
      await waitFor(() => countNamed(name) >= 4, 'the processes to start')
      await waitFor(() => finishedResearchers() > 0, 'the other researcher to finish')
    },
    processesGone: () => waitFor(() => countNamed(name) === 0, 'the processes to end', 5000),
    /** Within 5 s the run is paused with its work kept, and has left no process and no worktree. */
    async stopped(): Promise<void> {
      const isTidy = () =>
        runIn(root).state?.status === 'paused' && countNamed(name) + worktreesLeft(root, home).length === 0
      await waitFor(isTidy, 'the run to pause and tidy up', 5000)
      assert.equal(runIn(root).state?.pause?.cause, 'stopped')
      assert.equal(finishedResearchers(), 1)
      assert.equal(git(root, 'status', '--porcelain'), '')
    },
  }
}

/** A project, an empty home and a scripted model, for the router-trio command. */
export async function terminalScene(
  t: { after(end: () => unknown): void },
  script: Script,
  env: Record<string, string> = {},
) {
  const [root, home] = [wordCount(), scratch('home')]
  const model = await startMockModel(scriptedModel(script))
  const started: ReturnType<typeof foreground>[] = []
  t.after(async () => {
    for (const { child } of started) child.kill()
    await Promise.all(started.map(({ ended }) => ended))
    await model.stop()
  })
  function start(...args: string[]): ReturnType<typeof foreground> {
    const command = foreground(cliCommand({ home, modelUrl: model.url, env }, args), root)
    started.push(command)
    return command
  }
  return { root, home, model, start, cli: (...args: string[]) => start(...args).ended }
}

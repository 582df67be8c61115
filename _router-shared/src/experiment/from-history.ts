// Makes a suite of a repository's own commits: those whose tests fail on the parent, and pass with the commit.
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { stringify } from 'yaml'
import { jsonIn } from '../coerce.ts'
import { userPools } from '../config/pools.ts'
import { oneLine } from '../text.ts'
import { readTestResults } from '../ultra/checks/test-results.ts'
import { erase } from '../ultra/workspace/erase.ts'
import { userGit } from '../ultra/workspace/git.ts'
import { repositoryPrefix } from '../ultra/workspace/ignores.ts'
import { statsUnder } from '../ultra/workspace/listing.ts'
import { readUserText } from '../user-text.ts'
import { gradeFiles, reveal, runInCopy, type TrialSite, withCopy } from './grading.ts'
import { requestOf } from './history-request.ts'
import { rememberFolder } from './known-folders.ts'
import { isTestOrItsSetting } from './put-back.ts'
import { openSite, pathsToHide } from './site.ts'
import { type HiddenCheck, PARTS, readTask, SUITE_FILE, TASK_FILE, taskFolders, type WrittenTask } from './suite.ts'
import suiteTemplate from './suite-template.yaml'
import { type FrozenTask, freezeTask, importCommit, writeFiles } from './task-files.ts'

const COMMITS_READ = 3000
/** Beyond this, a message seldom says enough for anyone to write the change. */
const MOST_SOURCE_LINES = 400
/** So many commits are tried for each task that is wanted. */
const TRIES_PER_TASK = 6
/** After so many in a row whose own tests do not run, the installed packages are taken to be too new for older ones. */
const MOST_BROKEN_IN_A_ROW = 12
/** If no commit's tests have run by then, the command is at fault. */
const MOST_BROKEN_AT_FIRST = 4
/** A task's checks may take this many times as long as they do with the commit. */
const TIMES_ITS_OWN_RUN = 10
/** Rust's own tests, and doctests. */
const TESTS_AMONG_CODE = /#\[(cfg\(test\)|test)\]|^\s*(\/\/[/!] *```|>>> )/m
const NOT_A_TASK =
  /^(revert|merge|bump|release|wip|fixup|squash)\b|^v?\d+\.\d+|^(tests?|build|ci|docs?|deps|lint)[:(]|^\w+\((tests?|deps|release|ci)\)/i
const PROSE = /\.(md|rst|txt|adoc)$|(^|\/)(docs?|\.github)\/|(^|\/)(CHANGE(LOG|S)|HISTORY|NEWS|AUTHORS)[^/]*$/i

export interface HistoryRequest {
  repository: string
  suite: string
  test?: string
  setup?: string
  count: number
  allowNetwork: boolean
}

export interface PastCommit {
  id: string
  parent: string
  message: string
  tests: string[]
  /** All else that it changed. */
  others: string[]
}

export interface HistoryProgress {
  commit: string
  subject: string
  /** Why it is no task. */
  problem?: string
}

function usualTestCommand(dir: string): string | undefined {
  const has = (...names: string[]): boolean => names.some(name => existsSync(join(dir, name)))
  if (Object(jsonIn(readUserText(join(dir, 'package.json')))).scripts?.test) return 'npm test'
  if (has('Cargo.toml')) return 'cargo test --offline --no-fail-fast'
  if (has('go.mod')) return 'go test -v ./...'
  const python = ['.venv/bin/python', 'venv/bin/python'].find(path => has(path)) ?? 'python3'
  if (has('pyproject.toml', 'setup.py', 'setup.cfg', 'pytest.ini', 'tox.ini')) return `${python} -m pytest`
  return has('Makefile') && /^test:/m.test(readFileSync(join(dir, 'Makefile'), 'utf8')) ? 'make test' : undefined
}

/** Newest first: those that change both tests and code, and are of a size to be a task. */
async function likelyCommits(dir: string): Promise<PastCommit[]> {
  const shown = ['--no-merges', '--no-renames', '--relative', '--no-show-signature', '--no-ext-diff', '--no-textconv']
  const format = ['--format=%x01%H %P%x02%B%x02', '--raw', '--numstat', '-z', '--encoding=UTF-8']
  const log = await userGit(['log', `--max-count=${COMMITS_READ}`, ...shown, ...format, '--', '.'], { cwd: dir })
  return `${log}`.split('\x01').flatMap(entry => {
    const [head = '', message = '', changes = ''] = entry.split('\x02')
    const [id = '', parent] = head.split(' ')
    const removed = [...changes.matchAll(/ D\0([^\0]+)/g)].map(([, path]) => path)
    const files = [...changes.matchAll(/(?<=\0)([\d-]+)\t([\d-]+)\t([^\0]+)/g)].map(([, added, gone, path = '']) => ({
      path,
      lines: Number(added) + Number(gone) || 0,
    }))
    const tests = files.filter(({ path }) => isTestOrItsSetting(path)).map(({ path }) => path)
    const others = files.filter(({ path }) => !tests.includes(path) && !removed.includes(path))
    const lines = others.reduce((sum, file) => sum + (PROSE.test(file.path) ? 0 : file.lines), 0)
    const fits =
      tests.length > 0 && lines > 0 && lines <= MOST_SOURCE_LINES && !tests.some(path => removed.includes(path))
    if (!parent || !fits || NOT_A_TASK.test(message)) return []
    return { id, parent, message, tests, others: others.map(({ path }) => path) }
  })
}

/** The check that the commit itself passes. Tests that fail even with it, as on newer packages, are let off. */
function checkFor(
  site: TrialSite,
  task: FrozenTask,
  command: string,
  { others }: PastCommit,
): Promise<HiddenCheck | { problem: string }> {
  return withCopy(site, task, async copy => {
    await writeFiles(site.store, task.solution as string, copy.files)
    const problem = await reveal(site, copy)
    if (problem) return { problem }
    const { exitCode, stdout, stderr, timedOut, seconds } = await runInCopy(site, copy, { name: command, command })
    if (timedOut) return { problem: `they were stopped after ${Math.round(seconds)} s` }
    const output = stripVTControlCharacters(`${stdout}\n${stderr}`)
    const tests = readTestResults(command, output)
    // Tests that the commit wrote among its code are no part of the hidden ones, so a right answer may have fewer.
    const isMixed = others.some(
      path =>
        statsUnder(copy.files)(path)?.isFile() && TESTS_AMONG_CODE.test(readFileSync(join(copy.files, path), 'utf8')),
    )
    const passes = Math.min(tests?.passedCount ?? 0, isMixed ? 1 : Infinity) || undefined
    if (exitCode === 0) return { command, passes }
    const isMostlyGreen = tests?.complete && tests.failed.length > 0 && tests.failed.length < tests.passedCount
    if (isMostlyGreen) return { command, passes, mayFail: [...new Set(tests.failed)] }
    // Runners end on a tally, and the cause comes earlier.
    const [cause] = /^.*(\w(Error|Exception):|\berror(\[\w+\])?:).*/m.exec(output) ?? []
    return { problem: oneLine(cause ?? output.slice(-300), 300) }
  })
}

/** `problem`: why the commit is no task. Without `timeoutSeconds`, its own tests do not run here. */
async function writeTask(
  site: TrialSite,
  { repository, setup, suite }: HistoryRequest,
  { commit, dir, command, longest }: { commit: PastCommit; dir: string; command: string; longest?: number },
): Promise<{ problem?: string; timeoutSeconds?: number }> {
  const after = await importCommit(site.store, repository, commit.id)
  await writeFiles(site.store, after, join(dir, 'hidden'), commit.tests)
  await writeFiles(site.store, after, join(dir, 'solution'), commit.others)
  const request = await requestOf(repository, commit)
  function save(check: HiddenCheck, timeoutSeconds?: number): void {
    const task: WrittenTask = {
      request,
      folder: repository,
      commit: commit.parent,
      setup,
      checks: [check],
      timeoutSeconds,
    }
    writeFileSync(join(dir, TASK_FILE), `# Made from commit ${commit.id}.\n${stringify(task, { lineWidth: 0 })}`)
  }
  save({ command }, longest)
  const frozen = await freezeTask(site.store, readTask(dir), suite)
  const startedAt = performance.now()
  const check = await checkFor(site, frozen, command, commit)
  // A commit may fix an endless loop, in which its parent's tests and every failed trial then hang.
  const timeoutSeconds = Math.max(60, Math.ceil((TIMES_ITS_OWN_RUN * (performance.now() - startedAt)) / 1000))
  if ('problem' in check) return { problem: `its own tests do not pass here: ${check.problem}` }
  const task = { ...frozen, checks: [check], timeoutSeconds }
  if ((await gradeFiles(site, task)).passed) return { problem: 'its tests pass without it', timeoutSeconds }
  if (!(await gradeFiles(site, task, task.solution)).passed)
    return { problem: 'its tests pass only sometimes', timeoutSeconds }
  save(check, timeoutSeconds)
  return { timeoutSeconds }
}

const folderName = ({ id, message }: PastCommit): string =>
  [
    id.slice(0, 7),
    ...(
      message
        .split('\n')[0]
        ?.toLowerCase()
        .match(/[\p{L}\p{N}]{1,20}/gu) ?? []
    ).slice(0, 4),
  ].join('-')

/**
 * Half as many again are held out. They are the older ones, so that a short history fills `tasks/` first. A suite that
 * exists keeps its tasks, and gets as many more as it lacks.
 */
export async function suiteFromHistory(
  request: HistoryRequest,
  { scratch, signal }: { scratch: string; signal: AbortSignal },
  onCommit: (progress: HistoryProgress) => void,
): Promise<{ tasks: string[]; heldOut: string[]; test: string }> {
  const { repository, suite, count, allowNetwork } = request
  if ((await repositoryPrefix(repository)) === undefined) throw new Error(`${repository} is no git repository`)
  const isSuite = existsSync(join(suite, SUITE_FILE))
  if (!isSuite && existsSync(suite) && readdirSync(suite).length > 0)
    throw new Error(`${suite} is not empty, and has no ${SUITE_FILE}. Name a new folder`)
  const command = request.test ?? usualTestCommand(repository)
  if (!command) throw new Error(`cannot tell how the tests of ${repository} are run. Give the command with --test`)
  const commits = await likelyCommits(repository)
  if (commits.length === 0)
    throw new Error(
      `no commit of ${repository} changes both tests and code. In a shallow clone, run: git fetch --unshallow`,
    )

  const hidden = await pathsToHide(suite, [{ dir: suite, folder: repository }])
  const site = await openSite({ scratch, hidden, pools: [userPools()], keyVariables: [], allowNetwork, signal })
  const namesIn = (part: string): string[] => taskFolders({ dir: suite }, part).map(dir => basename(dir))
  const made = { tasks: namesIn(PARTS.usual), heldOut: namesIn(PARTS.heldOut), test: command }
  const known = new Set([...made.tasks, ...made.heldOut])
  const heldOutCount = Math.floor(count / 2)
  let [mayBreak, lastProblem] = [MOST_BROKEN_AT_FIRST, '']
  // Of the time limits so far. A commit's own tests may hang too.
  let longest: number | undefined
  for (const commit of commits.slice(0, TRIES_PER_TASK * (count + heldOutCount))) {
    if ((made.tasks.length >= count && made.heldOut.length >= heldOutCount) || mayBreak === 0) break
    if (known.has(folderName(commit))) {
      mayBreak = MOST_BROKEN_IN_A_ROW
      continue
    }
    const dir = join(scratch, 'task')
    await erase(dir)
    const { problem, timeoutSeconds } = await writeTask(site, request, { commit, dir, command, longest })
    onCommit({ commit: commit.id, subject: oneLine(commit.message.split('\n')[0] ?? '', 60), problem })
    mayBreak = timeoutSeconds ? MOST_BROKEN_IN_A_ROW : mayBreak - 1
    if (timeoutSeconds) longest = Math.max(longest ?? 0, timeoutSeconds)
    lastProblem = problem ?? ''
    if (problem) continue
    const isHeldOut = made.tasks.length >= count
    cpSync(dir, join(suite, isHeldOut ? PARTS.heldOut : PARTS.usual, folderName(commit)), {
      recursive: true,
      verbatimSymlinks: true,
    })
    if (!isSuite) writeFileSync(join(suite, SUITE_FILE), suiteTemplate)
    rememberFolder(suite)
    made[isHeldOut ? 'heldOut' : 'tasks'].push(folderName(commit))
  }
  if (made.tasks.length > 0) return made
  throw new Error(
    `no commit made a task with "${command}". Of the last one tried: ${lastProblem}\nInstall the project's packages, or give --test a command that runs only the tests, and --setup one that builds. A copy has no file that git ignores, but for the packages.`,
  )
}

// A trial's copy of the project, and what the hidden checks and the hidden metric make of it.
import { constants, cpSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import jStat from 'jstat'
import { inEnglish } from '../messages/reason.ts'
import { type ReadCheck, signOf } from '../ultra/checks/check.ts'
import { readResult, removeResult } from '../ultra/checks/local/collect.ts'
import type { Printed } from '../ultra/checks/reading/printed.ts'
import { checkResultOf, logText } from '../ultra/checks/result.ts'
import type { CommandOutcome } from '../ultra/checks/shell.ts'
import { readTestResults } from '../ultra/checks/test-results.ts'
import { erase } from '../ultra/workspace/erase.ts'
import { privateGit } from '../ultra/workspace/git.ts'
import { ALWAYS_IGNORED, ruleFor } from '../ultra/workspace/ignores.ts'
import { isWithin } from '../ultra/workspace/layout.ts'
import { statsUnder } from '../ultra/workspace/listing.ts'
import { differences, type Store, type Tree } from '../ultra/workspace/store.ts'
import { type Enclosure, runEnclosed, shellArgv } from './enclosure.ts'
import { ambiguousScript, filesToPutBack } from './put-back.ts'
import type { HiddenCheck } from './suite.ts'
import { type FrozenTask, treeOf, writeFiles } from './task-files.ts'

const DEFAULT_TIMEOUT_SECONDS = 600
const DEFAULT_METRIC_RUNS = 3
/** Tools keep there what they made of the project's present sources. */
const LATER_CODE = /node_modules[\\/]\.(cache|vite[\w-]*)$/
const SCRATCH_AUTHOR = ['-c', 'user.name=Router Trio', '-c', 'user.email=']

export interface TrialSite {
  store: Store
  enclosure: Enclosure
  signal: AbortSignal
}

export interface TrialCopy {
  task: FrozenTask
  /** Holds `files`, and whatever else belongs to the trial. */
  dir: string
  files: string
  /** The commands that were run on it, with their output. */
  log: string[]
}

export interface Grade {
  /** From 0 to 1: for checks alone whether they pass, and with a metric the share that was gained. */
  score: number
  passed: boolean
  /** Why it did not pass. */
  problem?: string
  metric?: { before: number; after: number; unit?: string }
}

/** The start of the task as a repository with one commit, and with the project's installed packages. */
export async function withCopy<T>(site: TrialSite, task: FrozenTask, use: (copy: TrialCopy) => Promise<T>): Promise<T> {
  const dir = mkdtempSync(join(site.enclosure.scratch, 'trial-'))
  const files = join(dir, 'files')
  try {
    await writeFiles(site.store, task.start, files)
    const inCopy = { cwd: files, env: { GIT_WORK_TREE: files } }
    const git = privateGit(join(files, '.git'))
    await git(['init', '--quiet', '--template='], { cwd: files })
    await git(['add', '--all', '--force'], inCopy)
    await git([...SCRATCH_AUTHOR, 'commit', '--quiet', '--allow-empty', '--message=Start'], inCopy)
    mkdirSync(join(files, '.git', 'info'), { recursive: true })
    writeFileSync(join(files, '.git', 'info', 'exclude'), [...ALWAYS_IGNORED, ...task.packages.map(ruleFor)].join('\n'))
    const stat = statsUnder(files)
    for (const path of task.packages.filter(each => !stat(each) && stat(join(each, '..'))?.isDirectory())) {
      const exactly = { verbatimSymlinks: true, preserveTimestamps: true, mode: constants.COPYFILE_FICLONE }
      cpSync(join(task.folder, path), join(files, path), {
        recursive: true,
        filter: each => !LATER_CODE.test(each),
        ...exactly,
      })
    }
    return await use({ task, dir, files, log: [] })
  } finally {
    await erase(dir)
  }
}

/** What the arm said last is in the file that `ANSWER` names. */
export async function runInCopy(site: TrialSite, copy: TrialCopy, check: ReadCheck): Promise<CommandOutcome> {
  const { task, files } = copy
  const shared = join(copy.dir, 'answer')
  mkdirSync(shared, { recursive: true })
  const collect = check.read?.file
  if (collect) await removeResult(files, collect)
  const ran = await runEnclosed(
    site.enclosure,
    {
      argv: shellArgv(check.command),
      files,
      shownAt: task.folder,
      shared,
      env: { ANSWER: join(shared, 'answer.txt') },
      timeoutSeconds: task.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
    },
    site.signal,
  )
  const outcome = { ...ran, denied: false, collected: collect && (await readResult(files, collect)) }
  copy.log.push(logText(check, outcome))
  return outcome
}

/** Resolves to why it failed, if it did. */
export async function runCheck(site: TrialSite, copy: TrialCopy, hidden: HiddenCheck): Promise<string | undefined> {
  const { command, passes = 0, mayFail = [] } = hidden
  const check = { name: command, command }
  const outcome = await runInCopy(site, copy, check)
  const { problem } = checkResultOf(check, outcome)
  const tests = readTestResults(command, `${outcome.stdout}\n${outcome.stderr}`)
  const isExcused = tests?.complete && tests.failed.length > 0 && tests.failed.every(name => mayFail.includes(name))
  if (problem && (outcome.timedOut || !isExcused)) return inEnglish(problem)
  const passed = tests?.passedCount ?? 0
  return passed < passes ? `${command}: ${passed} tests passed, and ${passes} must` : undefined
}

export const runSetup = async (site: TrialSite, copy: TrialCopy): Promise<string | undefined> =>
  copy.task.setup ? runCheck(site, copy, { command: copy.task.setup }) : undefined

export const resultIn = async ({ store }: TrialSite, { task, files }: TrialCopy): Promise<Tree> =>
  treeOf(store, files, (await store.entries(task.start)).keys())

/** Puts the checks' own files back as they were, adds the hidden files, and builds. */
export async function reveal(site: TrialSite, copy: TrialCopy, answer = ''): Promise<string | undefined> {
  const { store } = site
  const { task, files } = copy
  const undone = await filesToPutBack(store, task, await resultIn(site, copy))
  for (const { path, isNew } of undone) if (isNew) await erase(join(files, path))
  const restored = undone.flatMap(({ path, isNew }) => (isNew ? [] : path))
  if (restored.length > 0) await writeFiles(store, task.start, files, restored)
  if (task.hidden) await writeFiles(store, task.hidden, files)
  await erase(join(copy.dir, 'answer'))
  mkdirSync(join(copy.dir, 'answer'))
  writeFileSync(join(copy.dir, 'answer', 'answer.txt'), answer)
  return runSetup(site, copy)
}

/** The start and the result take turns, so that both meet the same load. */
async function measure(site: TrialSite, copy: TrialCopy, start: TrialCopy): Promise<Grade> {
  const { runs = DEFAULT_METRIC_RUNS, direction, ...metric } = copy.task.metric as NonNullable<FrozenTask['metric']>
  const values: [number[], number[]] = [[], []]
  let first: { printed?: Printed; unit?: string } | undefined
  for (let run = 0; run < runs; run++) {
    for (const side of run % 2 ? ([1, 0] as const) : ([0, 1] as const)) {
      const check = { ...metric, name: metric.command, printed: first?.printed }
      const result = checkResultOf(check, await runInCopy(site, side ? copy : start, check))
      const problem = result.problem && inEnglish(result.problem)
      if (problem && side === 0)
        throw new Error(`${copy.task.dir}: the metric fails on the unchanged files: ${problem}`)
      if (problem) return { score: 0, passed: false, problem }
      first ??= result
      values[side].push(result.value as number)
    }
  }
  const [before, after] = [jStat.median(values[0]), jStat.median(values[1])]
  const share = (signOf(direction) * (after - before)) / (Math.max(Math.abs(before), Math.abs(after)) || 1)
  return { score: Math.min(1, Math.max(0, share)), passed: true, metric: { before, after, unit: first?.unit } }
}

async function grade(site: TrialSite, copy: TrialCopy, answer?: string): Promise<Grade> {
  let problem = await reveal(site, copy, answer)
  for (const check of copy.task.checks) problem ??= await runCheck(site, copy, check)
  if (problem) return { score: 0, passed: false, problem }
  if (!copy.task.metric) return { score: 1, passed: true }
  return withCopy(site, copy.task, async start => {
    await reveal(site, start)
    return measure(site, copy, { ...start, log: copy.log })
  })
}

/** On a fresh copy, so that nothing counts but the arm's patch: not its builds, nor its edits to installed packages. */
export const gradeResult = (
  site: TrialSite,
  task: FrozenTask,
  result: Tree,
  answer: string,
): Promise<Grade & { log: string[] }> =>
  withCopy(site, task, async copy => {
    const changes = (await differences(site.store, { from: task.start, to: result })).filter(
      ({ path, before }) => before || !task.packages.some(folder => isWithin(folder, path)),
    )
    for (const { path, after } of changes) if (!after) await erase(join(copy.files, path))
    const written = changes.flatMap(({ path, after }) => (after ? path : []))
    if (written.length > 0) await writeFiles(site.store, result, copy.files, written)
    const graded = await grade(site, copy, answer)
    // A noisy metric would give some score for doing nothing.
    return { ...graded, ...(graded.metric && changes.length === 0 && { score: 0 }), log: copy.log }
  })

/** Grades the start, or the task's own solution. */
export const gradeFiles = (site: TrialSite, task: FrozenTask, solution?: Tree): Promise<Grade & { log: string[] }> =>
  withCopy(site, task, async copy => {
    if (solution) await writeFiles(site.store, solution, copy.files)
    const answer = solution && (await readResult(copy.files, 'ANSWER'))
    return { ...(await grade(site, copy, answer)), log: copy.log }
  })

/** Throws unless an arm that does nothing scores nothing, and the task's own solution scores. */
export async function requireSoundTask(site: TrialSite, task: FrozenTask): Promise<void> {
  function refuse(problem: string, log: string[] = []): never {
    throw new Error(`${task.dir}: ${problem}\n${log.at(-1)?.slice(-1500) ?? ''}`.trim())
  }
  const script = await ambiguousScript(site.store, task)
  if (script)
    refuse(
      `both its request and its checks name ${script}. If arms are to change it, list it under "unlock". If not, copy it into hidden/`,
    )
  const idle = await gradeFiles(site, task)
  if (task.metric && !idle.passed) refuse(`with a metric, the checks must pass at the start. ${idle.problem}`, idle.log)
  if (!task.metric && idle.passed) refuse('its checks pass before anything is done')
  // A script of the project may be the very thing to write.
  if (!task.solution && /^"[^/]*": ended with exit code 127$/.test(idle.problem ?? ''))
    refuse(`a program is missing, so no arm could pass. ${idle.problem}`, idle.log)
  const solved = task.solution && (await gradeFiles(site, task, task.solution))
  if (solved && !solved.passed) refuse(`its solution does not pass. ${solved.problem}`, solved.log)
}

// A suite as it lies on disk: suite.yaml with the arms, and a folder for each task.
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { type Static, Type } from '@sinclair/typebox'
import { distance } from 'fastest-levenshtein'
import { readYamlFile } from '../config/yaml-file.ts'
import { expandTilde } from '../home.ts'
import { inEnglish } from '../messages/reason.ts'
import { packagePath } from '../package-path.ts'
import { PRESET_IDS, type PresetId } from '../routing/tiers.ts'
import { parser } from '../schema.ts'
import { closed, oneOfText, text } from '../shape.ts'
import { DirectionSchema, ReadingSchema } from '../ultra/checks/check.ts'
import { readingProblem } from '../ultra/checks/reading/read-number.ts'

export const SUITE_FILE = 'suite.yaml'
export const TASK_FILE = 'task.yaml'
export const PARTS = { usual: 'tasks', heldOut: 'held-out' }
/** The name of the suite that is shipped. */
export const STARTER = 'starter'
export const MOST_REPEATS = 1000
const MOST_ARMS = 8
const TRIAL_LIMITS = { maxTokens: 2_000_000, minutes: 60 }
const DEFAULT_ARMS = { spec: { preset: 'router-spec' }, ultra: { preset: 'router-ultra' } } as const

const positive = (maximum: number) => Type.Optional(Type.Number({ exclusiveMinimum: 0, maximum }))

const ArmSchema = closed({
  preset: Type.Optional(oneOfText(PRESET_IDS)),
  pools: Type.Optional(text()),
  roles: Type.Optional(text()),
})

const parseSuite = parser(
  closed({
    arms: Type.Optional(Type.Record(Type.String(), ArmSchema, { minProperties: 1, maxProperties: MOST_ARMS })),
    repeats: Type.Optional(Type.Integer({ minimum: 1, maximum: MOST_REPEATS })),
    trial: Type.Optional(
      closed({
        maxTokens: Type.Optional(Type.Integer({ minimum: 1 })),
        maxCost: positive(Number.MAX_SAFE_INTEGER),
        minutes: positive(30_000),
      }),
    ),
  }),
)

const HiddenCheckSchema = closed({
  command: text(),
  passes: Type.Optional(Type.Integer({ minimum: 1 })),
  mayFail: Type.Optional(Type.Array(text())),
})
export type HiddenCheck = Static<typeof HiddenCheckSchema>

const TaskSchema = closed({
  request: Type.String({ minLength: 1, maxLength: 20_000 }),
  folder: Type.Optional(text()),
  commit: Type.Optional(text()),
  setup: Type.Optional(text()),
  checks: Type.Optional(Type.Array(Type.Union([text(), HiddenCheckSchema]))),
  metric: Type.Optional(
    closed({
      command: text(),
      read: ReadingSchema,
      direction: DirectionSchema,
      runs: Type.Optional(Type.Integer({ minimum: 1, maximum: 100 })),
    }),
  ),
  unlock: Type.Optional(Type.Array(text())),
  timeoutSeconds: positive(1_000_000),
})
export type WrittenTask = Static<typeof TaskSchema>
const parseTask = parser(TaskSchema)

export interface SuiteTask extends Omit<WrittenTask, 'folder' | 'checks'> {
  name: string
  /** The task's own folder. */
  dir: string
  /** The project. With `commit`, a folder of a repository. */
  folder: string
  checks: HiddenCheck[]
}

export interface SuiteArm {
  name: string
  preset: PresetId
  /** Absolute paths. Without them, the user's own count. */
  pools?: string
  roles?: string
}

export interface Suite {
  dir: string
  arms: SuiteArm[]
  repeats: number
  /** The same for every arm. */
  trial: { maxTokens: number; maxCost?: number; minutes: number }
}

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true

function existingPath(from: string, typed: string, place: string): string {
  const path = resolve(from, expandTilde(typed.replaceAll('\\', '/')))
  if (existsSync(path)) return realpathSync(path)
  throw new Error(`${place} names ${path}, which does not exist`)
}

/** A name that was probably meant to be one of `known` would otherwise be passed over without a word. */
function refuseMisspelt(dir: string, known: string[]): void {
  const names = readdirSync(dir)
  for (const missing of known.filter(name => !names.includes(name))) {
    const isNear = (name: string): boolean => distance(name.toLowerCase().replace(/\.txt$/, ''), missing) <= 2
    const meant = names.find(name => !known.includes(name) && !/^\.|~$/.test(name) && isNear(name))
    if (meant) throw new Error(`${join(dir, meant)} is no part of a suite (did you mean "${missing}"?)`)
  }
}

export function readSuite(typed: string): Suite {
  const path = typed === STARTER && !existsSync(typed) ? packagePath('examples', 'suite') : resolve(typed)
  const named = basename(path) === SUITE_FILE ? resolve(path, '..') : path
  if (!isFolder(named)) throw new Error(`there is no suite at ${path}. Name its folder, or "${STARTER}" for ours`)
  const dir = realpathSync(named)
  refuseMisspelt(dir, [SUITE_FILE, ...Object.values(PARTS)])
  return readYamlFile(join(dir, SUITE_FILE), value => {
    const { arms = DEFAULT_ARMS, repeats = 1, trial } = parseSuite(value)
    const armOf = ([name, arm]: [string, Static<typeof ArmSchema>]): SuiteArm => {
      const { preset = 'router-ultra', pools, roles } = arm
      const meant = PRESET_IDS.find(id => id === name || id === `router-${name}`)
      if (!arm.preset && meant && meant !== preset)
        throw new Error(`arms.${name} would run ${preset}. Give it "preset: ${meant}", or another name`)
      // It is part of folder names and METRIC lines. JavaScript would put a name that is a number first.
      if (!/^\p{L}[\p{L}\p{N}_-]{0,39}$/u.test(name))
        throw new Error(`the arm "${name}" needs a name that starts with a letter, of letters, digits, "_" and "-"`)
      if (preset !== 'router-ultra' && (pools || roles))
        throw new Error(`arms.${name}: only router-ultra has pools and roles`)
      return {
        name,
        preset,
        pools: pools && existingPath(dir, pools, `arms.${name}.pools`),
        roles: roles && existingPath(dir, roles, `arms.${name}.roles`),
      }
    }
    return { dir, arms: Object.entries(arms).map(armOf), repeats, trial: { ...TRIAL_LIMITS, ...trial } }
  })
}

export function readTask(dir: string): SuiteTask {
  refuseMisspelt(dir, [TASK_FILE, 'files', 'hidden', 'solution'])
  if (!existsSync(join(dir, TASK_FILE))) throw new Error(`${dir} has no ${TASK_FILE}`)
  return readYamlFile(
    join(dir, TASK_FILE),
    value => {
      const { folder, checks = [], ...task } = parseTask(value)
      if (checks.length === 0 && !task.metric) throw new Error('give "checks", a "metric" or both')
      if (task.commit && !folder) throw new Error('"commit" needs "folder", the repository that has it')
      const problem = task.metric && readingProblem(task.metric.read)
      if (problem) throw new Error(`metric.read: ${inEnglish(problem)}`)
      const project = existingPath(dir, folder ?? 'files', '"folder"')
      if (!isFolder(project)) throw new Error(`"folder" names ${project}, which is no folder`)
      return {
        ...task,
        name: basename(dir),
        dir: realpathSync(dir),
        folder: project,
        checks: checks.map(check => (typeof check === 'string' ? { command: check } : check)),
      }
    },
    ['request', 'commit'],
  )
}

export function taskFolders({ dir }: Pick<Suite, 'dir'>, part: string): string[] {
  const names = isFolder(join(dir, part)) ? readdirSync(join(dir, part)).sort() : []
  return names.flatMap(name => (name.startsWith('.') ? [] : join(dir, part, name))).filter(isFolder)
}

export function readTasks(suite: Suite, part: string): SuiteTask[] {
  const tasks = taskFolders(suite, part).map(readTask)
  if (tasks.length > 0) return tasks
  throw new Error(`${join(suite.dir, part)} holds no task. Each is a folder with a ${TASK_FILE}`)
}

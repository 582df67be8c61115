// One check on one frozen tree: the command that runs it, and the result that is made of its outcome.
import type { Reason } from '../../messages/reason.ts'
import { because, verbatim } from '../../messages/reason.ts'
import { checkLogFile, testsFile } from '../ledger/files.ts'
import type { Ledger } from '../ledger/ledger.ts'
import { isMachineTrouble } from '../pause.ts'
import type { Worktree } from '../workspace/slots.ts'
import type { Tree } from '../workspace/store.ts'
import type { Workspace } from '../workspace/workspace.ts'
import type { FileWrite } from '../workspace/worktree.ts'
import type { Check, CheckResult, ReadCheck } from './check.ts'
import { checkResultOf, logText } from './result.ts'
import type { Command, CommandOutcome, Shell } from './shell.ts'
import { readTestResults } from './test-results.ts'

export interface Trial {
  tree: Tree
  check: ReadCheck
  /** Files of the tree that it may or may not read. */
  watch?: string[]
}

export interface Conditions {
  /** Runs once in each fresh worktree. */
  setup?: string
  /** For checks that state no limit of their own. */
  timeoutSeconds: number
  /** Files that checks are known to write. */
  generatedFiles: string[]
  /** A check that changes such a file while it runs has failed. */
  isSealed(path: string, isNew: boolean): boolean
  /** Ignored files of the user's that the worktree must not get. */
  withhold?: string[]
  /** If the setup fails, the check runs all the same, and without the user's build outputs to fall back on. */
  despiteSetup?: boolean
  /** Stay in the local sandbox even when there is a cluster. */
  local?: boolean
  /** A worker wrote the command and nobody has read it, so the user is not asked to give it the network. */
  unreviewed?: boolean
}

/** What trials are run with. */
export interface Site {
  ledger: Ledger
  workspace: Workspace
  shell: Shell
  signal: AbortSignal
}

/** A worktree for checks, which no worker can write to. */
export interface Place extends Worktree {
  slot: string
  tree: Tree
}

/** What running checks did to their worktree. */
export interface SideEffects {
  touched: FileWrite[]
  /** Why that cannot be told: the worktree is gone, or has grown past all limits. */
  unreadable?: Reason
}

export const trialId = (job: string, index: number): string => `${job}.${index + 1}`

export const setupOf = ({ setup }: Conditions): Check[] =>
  setup ? [{ name: 'setup', command: setup, timeoutSeconds: 3600 }] : []

export const commandFor = (place: Worktree, check: ReadCheck, { timeoutSeconds }: Conditions): Command => ({
  line: check.command,
  dir: place.dir,
  env: { ...place.env, ...check.env },
  timeoutSeconds: check.timeoutSeconds ?? timeoutSeconds,
  collect: check.read?.file,
  measured: check.read !== undefined,
})

/** `wrote` is a sealed shell's account. Without one, the whole worktree is looked through. */
export async function sideEffectsIn(
  { ledger, workspace }: Site,
  place: Place,
  { generatedFiles }: Conditions,
  wrote?: FileWrite[],
): Promise<SideEffects> {
  async function lookThrough(): Promise<FileWrite[]> {
    const after = await workspace.freeze(place.slot)
    const files = after === place.tree ? [] : (await workspace.diff(place.tree, after)).files
    const ignored = workspace.changedIgnoredFiles(place.slot).map(path => ({ path, status: 'changed' as const }))
    return [...files, ...ignored]
  }
  try {
    const writes = await (wrote ? workspace.notableWrites(place.slot, wrote) : lookThrough())
    return { touched: writes.filter(({ path }) => !generatedFiles.includes(path)) }
  } catch (error) {
    if (isMachineTrouble(error, ledger.dir)) throw error
    return { touched: [], unreadable: verbatim((error as Error).message) }
  }
}

/** A check, or the setup that failed before it. */
export interface RanStep {
  id: string
  check: ReadCheck
  outcome: CommandOutcome
}

/** Saves the check's log, and gives its result. */
export function conclude(
  { ledger }: Site,
  { id, check, outcome }: RanStep,
  { touched, unreadable }: SideEffects,
  { isSealed }: Conditions,
  notInstalled?: Reason,
): CheckResult {
  const log = checkLogFile(id)
  ledger.save(log, logText(check, outcome))
  const tests =
    check.namesTests && !outcome.truncated && readTestResults(check.command, `${outcome.stdout}\n${outcome.stderr}`)
  if (tests) ledger.save(testsFile(log), JSON.stringify(tests))
  const sealed = touched.flatMap(({ path, status }) => (isSealed(path, status === 'added') ? path : []))
  const misconduct = sealed.length > 0 ? because('check.wrote', sealed.slice(0, 3)) : undefined
  const result = checkResultOf(check, outcome, unreadable ?? misconduct)
  return {
    ...result,
    ...(result.problem && notInstalled && { problem: because('install.mayBeWhy', result.problem, notInstalled) }),
    log,
    ...(touched.length > 0 && { touched: touched.map(file => file.path) }),
  }
}

export function firstFree(isTaken: (index: number) => boolean): number {
  let index = 0
  while (isTaken(index)) index++
  return index
}

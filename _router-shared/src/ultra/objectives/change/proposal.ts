// The ground-truth librarian's proposal of checks, and the faults in it that show without running anything.
import { type Static, type TObject, Type } from '@sinclair/typebox'
import picomatch from 'picomatch'
import type { Brief } from '../../../config/brief.ts'
import type { Reason } from '../../../messages/reason.ts'
import { because, inEnglish } from '../../../messages/reason.ts'
import { text } from '../../../shape.ts'
import { bullets, clip, fenced } from '../../../text.ts'
import type { Check, Guard, ReadCheck } from '../../checks/check.ts'
import { GuardSchema } from '../../checks/check.ts'
import { readingProblem } from '../../checks/reading/read-number.ts'
import { isDependencyFile } from '../../dependencies/ecosystems/all.ts'
import type { GivenGuard } from '../../integrity/calibrate-guards.ts'
import {
  allowedEdits,
  isAboutRunning,
  isNamedLikeACheck,
  isTestFile,
  isUnlocked,
  mayEdit,
} from '../../integrity/file-policy.ts'
import { guardCheck } from '../../integrity/guards.ts'
import { wordsInCommands } from '../../integrity/test-settings.ts'
import type { RunObjective, RunTasks } from '../../ledger/state.ts'
import { outputOf } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import type { Split } from '../../search/approaches.ts'
import { SplitSchema } from '../../search/approaches.ts'
import { defineTask } from '../../search/plan-round.ts'
import { projectMap } from '../../workers/project-map.ts'
import { requireTask, worktreeFor } from '../../workers/task.ts'
import { plainPath, resolvePattern } from '../../workspace/path-patterns.ts'
import type { Tree } from '../../workspace/store.ts'
import { withFilesFrom } from '../../workspace/trees.ts'
import { kindOf } from '../kind.ts'
import { earlierLessons } from './earlier-runs.ts'
import leads from './prompts/leads-note.md'
import planNote from './prompts/plan-note.md'
import unlockNote from './prompts/unlock-note.md'

const SLOT = 'work-1'

const isDocument = picomatch(['**/{readme,history,changelog,changes,news}{,.md,.rst,.txt}', 'doc{,s}/**/*.{md,rst}'], {
  nocase: true,
})

export const proposalFields = {
  guards: Type.Array(GuardSchema, { maxItems: 12 }),
  setup: Type.Optional(text('A build step that each fresh copy needs before the checks')),
  protect: Type.Array(text(), {
    description: 'Globs of existing check scripts and data, which researchers may not change',
  }),
  sources: Type.Array(text(), {
    description: 'Existing files under test, which the checks load and researchers may change',
  }),
  plan: Type.Optional(SplitSchema),
}
export type Proposal<Schema extends TObject> = Static<Schema> & Static<TObject<typeof proposalFields>>

/** What a kind of objective asks of its librarian. */
export interface LibrarianTask<Schema extends TObject> {
  duty: string
  /** How this kind of task is split. */
  splitNote: string
  /** Its tests are part of the result, and it may update those that the task makes wrong. */
  deliversTests: boolean
  schema: Schema
  /** The checks that score, as opposed to guard. */
  scored(proposal: Static<Schema>): ReadCheck[]
  /** Commands that must print on the result what they print today. */
  comparisons?(proposal: Static<Schema>): Check[]
  /** What is wrong with them before anything is run. */
  faults(proposal: Static<Schema>, sources: string[]): Reason[] | Promise<Reason[]>
}

export interface Proposed<Schema extends TObject> {
  proposal: Proposal<Schema>
  /** The user's tree with the librarian's check files. */
  tree: Tree
  written: string[]
}

export const leadsNote = (ofKind: string): string => `${leads.trim()}\n\n${ofKind}`

/** From the latest proposal that has one: a librarian who repairs the checks need not say it again. */
export const librariansSplit = (state: RunObjective & RunTasks): Split | undefined =>
  Array.from({ length: state.refusals.length + 1 }, (_, at) => outputOf<Proposed<TObject>>(state, defineTask(at + 1)))
    .map(proposed => proposed?.proposal.plan)
    .findLast(Boolean)

export function askLibrarian<Schema extends TObject>(
  run: Run,
  attempt: number,
  librarian: LibrarianTask<Schema>,
  linters: Guard[],
): Promise<Proposed<Schema>> {
  const { brief, origin, refusals } = run.state
  const earlier = outputOf<Proposed<Schema>>(run.state, defineTask(attempt - 1))
  const { guards, setup, protect } = brief
  const own = Object.keys(kindOf({ brief }).briefFields ?? {}).map(key => [key, brief[key as keyof Brief]])
  const given = JSON.stringify({ ...Object.fromEntries(own), guards, setup, protect })
  const isCheck = mayEdit('librarian', brief, { deliversTests: librarian.deliversTests })
  async function collect(submitted: Static<Schema>): Promise<Proposed<Schema>> {
    const { tree, paths } = await allowedEdits(run, SLOT, origin, isCheck)
    const proposal = submitted as Proposal<Schema>
    const sources = proposal.sources.map(path => plainPath(run.workspace.root, path))
    return { proposal: { ...proposal, sources }, tree, written: paths }
  }

  // The user's files may have changed since, if that librarian was blocked.
  const start = async () => (earlier ? withFilesFrom(run.workspace, origin, earlier.tree, earlier.written) : origin)

  return requireTask(run, {
    id: defineTask(attempt),
    duty: librarian.duty,
    note: [planNote.trim(), leadsNote(librarian.splitNote)].join(' '),
    schema: librarian.schema,
    inputs: async () => ({
      ...(await projectMap(run, await start())),
      ...earlierLessons(run),
      'Given by the user, and used as given: add only what is missing': given === '{}' ? '' : fenced(given),
      'The user lets researchers change these': brief.unlock?.length
        ? `${brief.unlock.join(', ')}\n${unlockNote.trim()}`
        : '',
      'Guards already, so your tests must satisfy them': linters.map(({ command }) => `\`${command}\``).join(', '),
      'An earlier proposal, whose files are in your folder': earlier && fenced(JSON.stringify(earlier.proposal)),
      'Why the engine refused it': earlier && clip(bullets(refusals[attempt - 2]?.map(inEnglish) ?? []), 6000),
    }),
    begin: async () => ({
      worktree: await worktreeFor(run, SLOT, await start()),
      async review(submitted) {
        const { faults, unsorted, notSources } = await inspect(run, librarian, await collect(submitted))
        const objections = [
          ...faults,
          ...unsorted.map(path => because('refused.unsorted', path)),
          ...notSources.map(path => because('refused.protectedSource', path)),
        ]
        return bullets(objections.map(inEnglish)) || undefined
      },
      conclude: collect,
    }),
  })
}

/** The user's guards, then those of the librarian's that add something, then its comparisons. */
export function allGuards<Schema extends TObject>(
  { state }: Run,
  librarian: LibrarianTask<Schema>,
  proposal: Proposal<Schema>,
): GivenGuard[] {
  const stated = state.brief.guards ?? []
  return [
    ...stated.map(guard => ({ ...guard, stated: true })),
    ...proposal.guards.filter(own => !stated.some(({ command }) => command === own.command)),
    ...(librarian.comparisons?.(proposal) ?? []).map(check => ({ ...check, purpose: 'compare' as const })),
  ]
}

/** Such a command would reach one and the same folder, whichever tree it is meant to measure. */
export function leavesItsCopy({ workspace, checker }: Run, command: string): boolean {
  const afterRoot = checker.sealed ? [] : command.split(workspace.root).slice(1)
  return afterRoot.some(rest => !/^[\w.-]|^[\\/]\.?venv[\\/]/.test(rest)) || /[\\/]\.router[\\/]/.test(command)
}

interface Inspection {
  faults: Reason[]
  /** The librarian's patterns as the project spells them. */
  protect: string[]
  /** Its sources, less the protected ones, which are `notSources`. */
  sources: string[]
  notSources: string[]
  /** Files that the commands name, and that are neither protected nor under test. They become check files. */
  unsorted: string[]
}

export async function inspect<Schema extends TObject>(
  run: Run,
  librarian: LibrarianTask<Schema>,
  { proposal, tree, written }: Proposed<Schema>,
): Promise<Inspection> {
  const { workspace, state } = run
  const files = await workspace.list(tree)
  const paths = new Set(files)
  const guards = allGuards(run, librarian, proposal)
  const checks = [...librarian.scored(proposal), ...guards.map(guardCheck)]
  const words = await wordsInCommands(
    workspace,
    tree,
    checks.map(check => check.command),
  )
  const listed = proposal.protect.length > 0 ? [...files, ...(await workspace.ignoredPaths())] : []
  const patterns = proposal.protect.map(typed =>
    paths.has(typed) ? [typed] : resolvePattern(workspace.root, listed, typed),
  )
  const protect = patterns.flat()
  const mayChange = mayEdit('researcher', state.brief, { protect, written })
  const isOpen = (path: string): boolean => mayChange({ path, status: 'changed' })
  const isCheckScript = (path: string): boolean => words.has(path) && isNamedLikeACheck(path) && !isFree(path)
  const isFree = isUnlocked(state.brief)
  // Garbage in an unlocked test, or in its settings, would show nothing of whether the tests run the code.
  const isUnlockedTest = (path: string): boolean => isFree(path) && (isTestFile(path) || isAboutRunning(path))
  const open = proposal.sources.filter(path => isOpen(path) && !isUnlockedTest(path))
  // An acceptance check may read a manifest or a document that the task must edit. To a benchmark they may be input.
  const isMeasured = librarian.scored(proposal).some(({ read }) => read)
  const needsSorting = (path: string): boolean =>
    paths.has(path) &&
    isOpen(path) &&
    !isUnlockedTest(path) &&
    (isMeasured || !(isDependencyFile(path) || isDocument(path)))
  // If there is nothing else to change, `eval.py` is the program and not its check.
  const sources = open.every(isCheckScript) ? open : open.filter(path => !isCheckScript(path))
  return {
    faults: [
      ...(await librarian.faults(proposal, sources)),
      ...(state.brief.unlock?.length && guards.length > 0 && sources.length === 0
        ? [because('refused.noSourcesUnlocked')]
        : []),
      ...checks.flatMap(({ name, read }) => {
        const problem = read && readingProblem(read)
        return problem ? because('check.problem', name, problem) : []
      }),
      ...checks
        .filter(({ command }) => leavesItsCopy(run, command))
        .map(({ name }) => because('refused.absolutePath', name)),
      ...sources.filter(path => !paths.has(path)).map(path => because('refused.missingSource', path)),
      ...proposal.protect.filter((_, at) => patterns[at]?.length === 0).map(typed => because('refused.noMatch', typed)),
    ],
    protect,
    sources,
    notSources: proposal.sources.filter(path => !sources.includes(path)),
    unsorted: [...words].filter(word => needsSorting(word) && !sources.includes(word)),
  }
}

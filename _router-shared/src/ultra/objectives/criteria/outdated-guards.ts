// A guard that a researcher disputes goes before the judge, who may update an outdated test or snapshot on the record.
import { type Static, Type } from '@sinclair/typebox'
import { because, firstFew, inEnglish } from '../../../messages/reason.ts'
import { closed, oneOfText, text } from '../../../shape.ts'
import { clip, fenced, oneLine } from '../../../text.ts'
import { allowedEdits, isRunnerConfig, mayEdit } from '../../integrity/file-policy.ts'
import { guardsThatCanFail } from '../../integrity/sensitivity-check.ts'
import type { Plan } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { outputOf, withParents } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { reviewTask } from '../../search/plan-round.ts'
import { limitationsOf } from '../../workers/briefing.ts'
import { fanOut, runTask, worktreeFor } from '../../workers/task.ts'
import type { ChangedFile } from '../../workspace/diff.ts'
import type { Tree } from '../../workspace/store.ts'
import { changedPaths, withFilesFrom } from '../../workspace/trees.ts'
import { treeOf } from '../change/candidates.ts'
import { isHonest, workOf } from '../change/claim-sheet.ts'
import { describeChecks } from '../change/describe.ts'
import type { CalibratedGuard } from '../change/objective.ts'
import { recalibrated } from '../change/recalibrate.ts'
import { criteriaStillFail } from './amendment.ts'
import type { ScoredCandidate } from './assessment.ts'
import { disputesIn, hearingTask } from './disputes.ts'
import type { CriteriaObjective } from './objective.ts'
import { criteriaOf, namesToPass } from './objective.ts'
import duty from './prompts/update-tests.md'

const SLOT = 'review'
/** A second outdated test may show only once the first is updated. */
const MOST_HEARINGS = 2

/** Any other obstacle is one for the user, and a judge would be paid for nothing. */
const BLAMES_A_TEST = /outdated|obsolete|stale|snapshot|expect|assert|protected|过时|快照|断言|期望|保护/i

const RulingsSchema = closed({
  rulings: Type.Array(
    closed({
      check: text("The guard's name"),
      reason: text(),
      action: oneOfText(['keep', 'amend']),
      command: Type.Optional(text('Only if the task replaces the program that it runs: the new command')),
    }),
  ),
})

interface GuardHearing extends Static<typeof RulingsSchema> {
  heard: string[]
  /** The baseline with the judge's edits. */
  tree: Tree
  edited: string[]
}

interface GuardDispute {
  guard: string
  why: string
  /** The researcher's candidate, if it was run. */
  scored?: ScoredCandidate
}

const guardHearingTask = (round: number): string => `update-tests-${round}`

/** By a researcher that changed nothing. What is no check's name is taken for a test's, in the first guard. */
function guardMeant(state: RunState, said: { check: string }[]): string | undefined {
  const names = said.map(({ check }) => check).filter(name => !namesToPass(state).includes(name))
  const { guards } = criteriaOf(state)
  return names.length > 0 ? (guards.find(({ name }) => names.includes(name)) ?? guards[0])?.name : undefined
}

/** A researcher need not know a guard's name: any dispute, or giving up on a test, counts against the one that its change breaks. */
function guardDisputes(state: RunState, round: number, ranked: ScoredCandidate[]): GuardDispute[] {
  const { guards } = criteriaOf(state)
  const heard = state.rounds.flatMap(each => outputOf<GuardHearing>(state, guardHearingTask(each.round))?.heard ?? [])
  // The run's own tests may be at fault, for example in the linter's eyes.
  const isStuckOn = (guard: string): boolean =>
    !heard.includes(guard) &&
    guards.some(({ name, failsBecause }) => name === guard && failsBecause === 'edits') &&
    ranked.some(({ broken, candidate }) => broken?.guard === guard && candidate.round < round)
  const disputes = state.candidates
    .filter(candidate => candidate.round === round && isHonest(candidate))
    .flatMap((candidate): GuardDispute[] => {
      // A duplicate was not run, but its twin was.
      const scored = ranked.find(each => each.candidate.tree === candidate.tree)
      const said = disputesIn(workOf(state, candidate)?.sheet)
      const isBlocked = state.tasks.get(candidate.task)?.result?.status === 'blocked'
      const obstacle = [candidate.summary, ...limitationsOf(state, [candidate.task])].join(' ')
      const words = isBlocked && BLAMES_A_TEST.test(obstacle) ? [obstacle] : []
      const why = oneLine([...said.map(each => `${each.check}: ${each.why}`), ...words].join(' '), 900)
      const guard = scored ? scored.broken?.guard : guardMeant(state, said)
      if (guard && why) return [{ guard, why: `A researcher says: ${why}`, scored }]
      return guard && isStuckOn(guard) ? [{ guard, why: 'Candidates of two rounds have failed it.', scored }] : []
    })
  return disputes.filter(({ guard }) => heard.filter(name => name === guard).length < MOST_HEARINGS)
}

export async function reviewGuards(run: Run, plan: Plan, ranked: ScoredCandidate[]): Promise<void> {
  const { state } = run
  const task = guardHearingTask(plan.round)
  // After a crash, the round may have gone past this point.
  if (state.amendments.some(each => each.task === task) || state.tasks.has(hearingTask(plan.round))) return
  // A change that does all that was asked without breaking a guard shows that none is outdated.
  if (ranked.some(({ broken, conflicts, failures }) => !broken && !conflicts && failures.length === 0)) return
  const disputes = guardDisputes(state, plan.round, ranked)
  const hearing = disputes.length > 0 ? await hearGuards(run, plan, disputes) : undefined
  if (!hearing) return

  const before = criteriaOf(state)
  const { tree, edited } = hearing
  const newCommand = (guard: CalibratedGuard): string | undefined => {
    const { command } = hearing.rulings.find(({ check, action }) => check === guard.name && action === 'amend') ?? {}
    return command !== guard.command && mayBeReplaced(state, guard) ? command : undefined
  }
  const reasons = hearing.rulings.flatMap(({ check, action, reason }) => {
    const isReplaced = before.guards.some(guard => guard.name === check && newCommand(guard))
    const changes = [...(isReplaced ? [because('amended.command')] : []), ...firstFew(edited)]
    return action === 'amend' && changes.length > 0 ? because('amended.tests', check, reason, changes) : []
  })
  if (reasons.length === 0) return
  const guards = before.guards.map((guard): CalibratedGuard => {
    const command = newCommand(guard)
    const failsBecause = guard.failsBecause ?? 'edits'
    return command ? { ...guard, command, replaced: true, failsBecause, failsInClimb: true } : guard
  })
  const written = [...new Set([...before.written, ...edited])]
  const checkFiles = [...new Set([...before.checkFiles, ...edited])]
  const objective = (await recalibrated(run, task, { ...before, tree, guards, written, checkFiles })) as
    | CriteriaObjective
    | undefined
  if (objective && (await canStillFail(run, task, objective)) && (await criteriaStillFail(run, task, objective, [])))
    run.record({ type: 'objective.amended', task, reasons, objective })
}

/** The user's own command stands. Another may change only where the user lets the way of testing change. */
const mayBeReplaced = ({ brief }: RunState, { stated, purpose }: CalibratedGuard): boolean =>
  !stated && purpose !== 'compare' && Boolean(brief.unlock?.length)

async function canStillFail(run: Run, task: string, objective: CriteriaObjective): Promise<boolean> {
  const now = await guardsThatCanFail(run, task, objective)
  if (now.length === objective.guards.filter(({ purpose }) => purpose !== 'lint').length) return true
  const before = await guardsThatCanFail(run, `${task}.before`, criteriaOf(run.state))
  return before.every(guard => now.some(({ name }) => name === guard.name))
}

async function hearGuards(run: Run, plan: Plan, disputes: GuardDispute[]): Promise<GuardHearing | undefined> {
  const { state, workspace, checker } = run
  const objective = criteriaOf(state)
  const id = guardHearingTask(plan.round)
  const heard = [...new Set(disputes.map(({ guard }) => guard))]
  await fanOut(run, id, () => ({
    phase: 'evaluate',
    round: plan.round,
    tasks: [{ id, role: 'judge', reason: because('why.guardDispute'), after: [reviewTask(plan)] }],
  }))
  const shown = disputes.find(({ scored }) => scored)?.scored
  const given = await treeOf(run, shown ? withParents(shown.candidate) : plan.base)
  const researchers = await changedPaths(workspace, { from: objective.tree, to: given })
  const rules = [mayEdit('judge', state.brief, objective), mayEdit('librarian', state.brief, { deliversTests: true })]
  const isAllowed = (edit: ChangedFile): boolean =>
    !researchers.includes(edit.path) &&
    // A new snapshot is fine. Other new files would be a way to switch tests off.
    (edit.status !== 'added' || /snap|\.ambr$/.test(edit.path)) &&
    !isRunnerConfig(edit.path) &&
    rules.some(allows => allows({ ...edit, status: edit.status === 'removed' ? 'changed' : edit.status }))
  const edits = () => allowedEdits(run, SLOT, given, isAllowed)

  const { output } = await runTask(run, {
    id,
    duty,
    schema: RulingsSchema,
    inputs: async () => ({
      Checks: describeChecks(state),
      Disputed: disputes.map(({ guard, why }) => `"${guard}": ${why}`).join('\n'),
      'How it fails':
        shown?.broken && `${inEnglish(shown.broken.reason)}\n${fenced(checker.output(shown.broken.result, 3000))}`,
      'The change in your folder': fenced(clip((await workspace.diff(objective.tree, given)).patch || 'None.', 20_000)),
    }),
    begin: async () => ({
      worktree: await worktreeFor(run, SLOT, given),
      async review({ rulings }) {
        const unruled = heard.filter(name => !rulings.some(({ check }) => check === name))
        if (unruled.length > 0) return `Give a ruling on each of: ${unruled.map(name => `"${name}"`).join(', ')}.`
        const lost = (await edits()).discarded.filter(path => !objective.generatedFiles.includes(path))
        return lost.length > 0 ? `Your edits to ${lost.slice(0, 5).join(', ')} will be discarded.` : undefined
      },
      async conclude({ rulings }): Promise<GuardHearing> {
        const { tree, paths } = await edits()
        return {
          heard,
          tree: await withFilesFrom(workspace, objective.tree, tree, paths),
          edited: paths,
          rulings: rulings.filter(({ check }) => heard.includes(check)),
        }
      },
    }),
  })
  return output
}

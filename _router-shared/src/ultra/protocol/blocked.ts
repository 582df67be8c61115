// Workers that need what only the user can give pause the run, since more of them would meet the same obstacle.
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import { withoutHeldOutFiles } from '../integrity/held-out.ts'
import type { Plan, RoundSummary } from '../ledger/records.ts'
import type { RunState, TaskState } from '../ledger/state.ts'
import type { Steps } from '../objectives/kind.ts'
import { Pause } from '../pause.ts'
import type { Run } from '../run.ts'
import { researchersOf, roundPlanId } from '../search/plan-round.ts'
import { wholeSentences } from '../workers/briefing.ts'
import type { Tree } from '../workspace/store.ts'

const MOST_QUOTED = 3

/** Empty unless it is blocked and says by what. One that was cut off has that status too. */
function obstacleOf({ result }: TaskState): string[] {
  if (result?.status !== 'blocked') return []
  const { sheet } = (result.output ?? {}) as { sheet?: { summary: string } }
  // Either may hold the question.
  return [result.limitations.join(' '), sheet?.summary ?? ''].map(each => wholeSentences(each, 600)).filter(Boolean)
}

const isBlocked = (task: TaskState): boolean => obstacleOf(task).length > 0

const tasksOf = ({ tasks }: RunState, ids: string[]): TaskState[] => ids.flatMap(id => tasks.get(id) ?? [])

const researchersIn = (state: RunState, round: number): TaskState[] => {
  const plan = state.plans.get(roundPlanId(round))
  return tasksOf(state, plan ? researchersOf(plan).map(({ id }) => id) : [])
}

export const isAnyBlocked = (state: RunState, round: number): boolean => researchersIn(state, round).some(isBlocked)

/** Half of its researchers must say so, or all if it kept something. If the judge stepped in, that may have been enough. */
export function isRoundBlocked(state: RunState, { round }: Plan, { done, gained }: RoundSummary): boolean {
  if (done || state.amendments.some(({ task }) => state.tasks.get(task)?.round === round)) return false
  const heard = researchersIn(state, round).filter(({ result }) => result?.output !== undefined)
  const blocked = heard.filter(isBlocked).length
  return blocked > 0 && blocked >= heard.length / (gained.length > 0 ? 1 : 2)
}

/** What these workers need, unless the user has already been asked for it. */
async function unmetNeed(steps: Steps, tasks: TaskState[]): Promise<Reason | undefined> {
  const said = tasks.filter(task => isBlocked(task) && !task.wasPutToUser).map(obstacleOf)
  const words = [...new Set([...said.map(([first]) => first), ...said.flat()])].slice(0, MOST_QUOTED).join(' ')
  if (!words) return undefined
  const paths = (await steps.protectedAmong?.(words)) ?? []
  return paths.length > 0 ? because('paused.blockedByProtection', words, paths) : because('paused.blocked', words)
}

/** Pauses after a blocked round. If asking once did not help, what is kept is delivered: this gives the reason to stop. */
export async function askAfterRound({ state }: Run, steps: Steps): Promise<Reason | undefined> {
  const last = state.rounds.at(-1)
  const need = last?.blocked ? await unmetNeed(steps, researchersIn(state, last.round)) : undefined
  if (!need) return undefined
  const sinceGain = state.rounds.slice(state.rounds.findLastIndex(({ gained }) => gained.length > 0))
  const hasAsked = sinceGain.filter(({ blocked }) => blocked).length > 1
  if (state.kept.length === 0 || !hasAsked) throw new Pause('blocked', need)
  return need
}

/** For a librarian whose checks were refused. After the resume, the next one starts from the user's present files. */
export async function askAfterLibrarian(run: Run, steps: Steps, task: string): Promise<void> {
  const need = await unmetNeed(steps, tasksOf(run.state, [task]))
  if (need) throw new Pause('blocked', need)
  if (run.state.resumed?.toRescore === 'always') run.record({ type: 'baseline.renewed', ...(await usersFilesNow(run)) })
}

export async function usersFilesNow({ state, workspace }: Run): Promise<{ snapshot: Tree; origin: Tree }> {
  const snapshot = await workspace.snapshot()
  return { snapshot, origin: await withoutHeldOutFiles(workspace, state.brief, snapshot) }
}

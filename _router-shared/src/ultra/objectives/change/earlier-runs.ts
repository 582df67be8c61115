// What earlier runs in the workspace learned.
import { oneLine } from '../../../text.ts'
import { concealing } from '../../integrity/held-out.ts'
import { listRuns, readIfWhole } from '../../ledger/runs.ts'
import type { CandidateState, RunState } from '../../ledger/state.ts'
import { holdsChanges, latestEnding } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import type { Inputs } from '../../workers/briefing.ts'
import { runDir } from '../../workspace/layout.ts'
import { accountOf, lessonsOf } from './history.ts'
import { objectiveOf } from './objective.ts'

const RUNS_READ = 10
const RUNS_SHOWN = 2
const ATTEMPTS_SHOWN = 4

export interface EarlierRun {
  dir: string
  state: RunState
}

const known = new WeakMap<RunState, EarlierRun[]>()

/** Workers that could read what this run holds out may have written of it. */
const hidesAsMuch = (earlier: RunState, { brief }: RunState): boolean =>
  (brief.heldOut?.paths ?? []).every(path => earlier.brief.heldOut?.paths?.includes(path))

/** The latest of the same kind, newest first. Once the checks are known, only those that tested the same files. */
export function earlierRuns({ state, workspace }: Pick<Run, 'state' | 'workspace'>): EarlierRun[] {
  const all =
    known.get(state) ??
    listRuns(workspace.root)
      .filter(id => id !== state.id)
      .slice(0, RUNS_READ)
      .map(id => runDir(workspace.root, id))
      .map(dir => ({ dir, state: readIfWhole(dir) }))
      .filter((run): run is EarlierRun => run.state !== undefined)
      .filter(({ state: other }) => other.brief.kind === state.brief.kind && other.candidates.length > 0)
      .filter(({ state: other }) => other.startedAt <= state.startedAt && hidesAsMuch(other, state))
  known.set(state, all)
  const sharesSources = (other: RunState): boolean =>
    !state.objective || objectiveOf(other).sources.some(path => objectiveOf(state).sources.includes(path))
  return all.filter(run => sharesSources(run.state)).slice(0, RUNS_SHOWN)
}

/** What was kept, then what a verifier turned down, then the latest of the rest. */
function mostTelling({ candidates }: RunState): CandidateState[] {
  const rank = ({ status }: CandidateState): number => ['dropped', 'kept'].indexOf(status)
  const tried = candidates.filter(({ status }) => status !== 'empty' && status !== 'duplicate')
  return tried.toSorted((a, b) => rank(b) - rank(a) || b.id - a.id).slice(0, ATTEMPTS_SHOWN)
}

export function earlierLessons(run: Pick<Run, 'state' | 'workspace'>): Inputs {
  const digests = earlierRuns(run).map(({ state }) => {
    const outcome = `${latestEnding(state)?.outcome ?? 'unfinished'}, ${holdsChanges(state) ? '' : 'not '}applied`
    const conceal = concealing(state.brief)
    const heading = `Run ${state.id} (${outcome}): ${oneLine(conceal(state.brief.task), 200)}`
    return conceal(
      [heading, accountOf(state, 2000), lessonsOf(state, mostTelling(state), 500)].filter(Boolean).join('\n'),
    )
  })
  return {
    'Earlier runs in this project, which may have changed since': concealing(run.state.brief)(digests.join('\n\n')),
  }
}

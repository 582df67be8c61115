// A run for programs: what `--json` prints. Scripts rely on these names, so they are only ever added to.
import { join } from 'node:path'
import { inWords, type Reason } from '../messages/reason.ts'
import {
  isApplied,
  latestEnding,
  type RunState,
  tokensOf,
  verifiedChange,
  verifiedResult,
} from '../ultra/ledger/state.ts'
import { billOf } from '../ultra/workers/bill.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { REPORT_PAGE } from './draw.ts'
import { costJson, ensembleFigures, independence, roundFigures, sizeOf, tally, usageBy } from './figures.ts'
import { whyChoiceIsRefused } from './sections/verdict.ts'
import { viewOf } from './view.ts'

/** A field with nothing to say is undefined, and so absent from the JSON. */
export function summaryJson(state: RunState, driven = true, root = '.') {
  const ending = latestEnding(state)
  const { id, usage, status, pause, stop, withheld, gitBranch, chosen } = state
  const view = viewOf(state)
  const word = (reason?: Reason): string | undefined => reason && inWords(state.language, reason)
  const { attempts, kept } = tally(state)
  const result = verifiedResult(state)
  return {
    id,
    task: state.brief.task,
    kind: state.brief.kind,
    size: sizeOf(state),
    language: state.language,
    status: status === 'running' && !driven ? ('interrupted' as const) : status,
    phase: state.phase,
    pause: pause && { cause: pause.cause, detail: word(pause.detail) },
    outcome: ending?.outcome,
    reason: word(ending?.reason),
    ...view.kind.json?.(view),
    criteria: result?.criteria,
    judged: result?.judged,
    failingGuards: result?.failingGuards?.map(guard => guard.name),
    editedTests: verifiedChange(state)?.editedTests,
    files: verifiedChange(state)?.files,
    installWith: verifiedChange(state)?.installWith,
    dependencies: verifiedChange(state)?.dependencies,
    applied: isApplied(state),
    withheld: word(withheld),
    branch: gitBranch && { ...gitBranch, withheld: word(gitBranch.withheld) },
    chosen: chosen && { candidate: chosen.kept.at(-1), refused: word(whyChoiceIsRefused(state)) },
    attempts,
    kept,
    stop: stop && { reason: stop.reason, detail: word(stop.detail) },
    rounds: roundFigures(state),
    tokens: {
      total: tokensOf(usage),
      ...usage,
      byRole: Object.fromEntries([
        ...usageBy(state, task => task.role),
        ...billOf(state).flatMap(({ by, work, usage }) => (work ? [] : [[by, usage] as const])),
      ]),
      byLane: Object.fromEntries(usageBy(state, (_, attempt) => attempt.lane)),
    },
    searches: state.searches || undefined,
    cost: costJson(state),
    ensemble: ensembleFigures(state),
    reviewers: independence(state),
    concerns: ending?.concerns,
    audit: ending?.audit,
    startedAt: new Date(state.startedAt).toISOString(),
    activeSeconds: state.activeMs / 1000,
    report: join(runDir(root, id), REPORT_PAGE),
  }
}

export type RunSummary = ReturnType<typeof summaryJson>

// A run for programs: what `--json` prints. Scripts rely on these names, so they are only ever added to.
import { join } from 'node:path'
import { isApplied, type RunState, tokensOf } from '../ultra/ledger/state.ts'
import { citedAnswer } from '../ultra/objectives/question/report.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { plain } from './document.ts'
import { REPORT_PAGE } from './draw.ts'
import {
  ensembleFigures,
  independence,
  kindOf,
  roundFigures,
  sizeOf,
  tally,
  usageBy,
  verifiedChange,
  verifiedResult,
} from './figures.ts'
import { viewOf } from './view.ts'

/** A field with nothing to say is undefined, and so absent from the JSON. */
export function summaryJson(state: RunState, driven = true, root = '.') {
  const { id, ending, objective, usage, status } = state
  const { attempts, kept } = tally(state)
  const result = verifiedResult(state)
  return {
    id,
    task: state.brief.task,
    kind: kindOf(state),
    size: sizeOf(state),
    language: state.language,
    status: status === 'running' && !driven ? ('interrupted' as const) : status,
    phase: state.phase,
    pause: state.pause,
    outcome: ending?.outcome,
    reason: ending?.reason,
    metric:
      objective?.kind === 'metric'
        ? {
            name: objective.metric.name,
            direction: objective.metric.direction,
            unit: objective.unit,
            baseline: objective.baseline,
          }
        : undefined,
    gain: result?.gain,
    criteria: result?.criteria,
    judged: result?.judged,
    answer: ending?.answer && answerJson(state),
    files: verifiedChange(state)?.files,
    dependencies: verifiedChange(state)?.dependencies,
    applied: isApplied(state),
    withheld: state.withheld,
    attempts,
    kept,
    stop: state.stop,
    rounds: roundFigures(state),
    tokens: {
      total: tokensOf(usage),
      ...usage,
      byRole: Object.fromEntries(usageBy(state, task => task.role)),
      byLane: Object.fromEntries(usageBy(state, (_, attempt) => attempt.lane)),
    },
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

function answerJson(state: RunState) {
  const { parts, disagreements, unknown, cited } = citedAnswer(viewOf(state))
  return {
    sections: parts.map(({ heading, text }) => ({ heading, text: plain(text) })),
    disagreements: disagreements.map(plain),
    unknown,
    sources: cited.map(({ text, source, line, quote, evidence }, index) => ({
      number: index + 1,
      claim: text,
      source,
      line,
      quote,
      evidence,
    })),
  }
}

// Turns an event of format 1 into today's as the log is read. The file itself is never rewritten.
import type { MessageCode } from '../../messages/catalogue.ts'
import type { Reason } from '../../messages/reason.ts'
import { because, verbatim } from '../../messages/reason.ts'
import type { Guard } from '../checks/check.ts'
import type { ChangeObjective } from '../objectives/change/objective.ts'
import { defineTask } from '../search/plan-round.ts'
import type { Logged } from './events.ts'
import type { RunState } from './state.ts'
import { outputOf } from './state.ts'

type Stored = Record<string, unknown>

/** Where format 1 held a reason as English text. `*` stands for every item. */
const REASONS_AT: Record<string, string[]> = {
  'run.paused': ['detail'],
  'orchestrator.plan.created': ['plan.note', 'plan.tasks.*.reason'],
  'orchestrator.task.failed': ['problem', 'result.problem'],
  'checks.finished': ['results.*.problem'],
  'objective.refused': ['problems.*'],
  'objective.amended': ['reasons.*'],
  'orchestrator.artifact.accepted': ['reason', 'falseClaim'],
  'orchestrator.artifact.rejected': ['reason', 'falseClaim'],
  'orchestrator.gate.failed': ['reason'],
  'search.learned': ['facts.*.samples.*.problem'],
  'climb.ended': ['detail'],
  'climb.reopened': ['why'],
  'verify.finished': ['verification.failed'],
  'result.reached': ['ending.reason'],
  'apply.withheld': ['reason'],
}

/** Texts whose codes matter: the engine acts on them, or Chinese reports showed them in Chinese. */
const CODES: [text: RegExp, code: MessageCode][] = [
  [/^measured as better, and/, 'ruling.better'],
  [/^measured as worse$/, 'ruling.worse'],
  [/^no gain beyond the noise$/, 'ruling.noise'],
  [/^it helps, but not on top/, 'ruling.overlaps'],
  [/^later measurements did not/, 'ruling.unproven'],
  [/^passes more acceptance checks/, 'ruling.passesMore'],
  [/^another change passes as much/, 'ruling.outdone'],
  [/^passes no new check; "(.*?)" says: (.*)/s, 'ruling.nothingNewSays'],
  [/^part of the result$/, 'ruling.inResult'],
  [/^not in the result: (.*)/s, 'ruling.notInResult'],
  [/^changes nothing$/, 'ruling.empty'],
  [/^touches (.*)/s, 'ruling.protected'],
  [/^reached for a held-out path$/, 'ruling.heldOut'],
  [/^the monitor gave no verdict$/, 'ruling.noVerdict'],
  [/^the same tree as the baseline$/, 'ruling.sameAsBaseline'],
  [/^the same tree as candidate (\d+)$/, 'ruling.sameAs'],
  [/^together with others it breaks (.*)/s, 'ruling.together'],
  [/^guard (".*)/s, 'guard.failed'],
  [/^struck by the skeptic$/, 'ruling.struck'],
  [/^the same as claim \d+$/, 'claim.duplicate'],
  [/^its quotation is not in a source/, 'claim.unfound'],
  [/^no candidate was kept$/, 'ended.noneKept'],
  [/^no claim could be backed/, 'ended.noClaim'],
  [/^fresh samples show no gain$/, 'verify.noGain'],
  [/^a P0 stayed open: (.*)/s, 'verify.openP0'],
  [/^fails the held-out check "(.*)"$/, 'verify.heldOut'],
  [/^it conflicts with edits made since the run started: (.*)/s, 'apply.conflict'],
  [/^caps\.(\w+) is spent/, 'paused.cap'],
]

function reasonIn(text: string): Reason {
  const [pattern, code] = CODES.find(([each]) => each.test(text)) ?? []
  return pattern && code ? because(code, ...(pattern.exec(text)?.slice(1) ?? []).map(reasonIn)) : verbatim(text)
}

function convertAt(holder: Stored, [step = '', ...rest]: string[]): void {
  for (const key of step === '*' ? Object.keys(holder) : [step]) {
    if (holder[key] === undefined) continue
    if (rest.length > 0) convertAt(holder[key] as Stored, rest)
    else holder[key] = reasonIn(holder[key] as string)
  }
}

function rename(holder: object, names: Record<string, string>): void {
  const fields = holder as Stored
  for (const [old, name] of Object.entries(names).filter(([each]) => each in fields)) {
    fields[name] = fields[old]
    delete fields[old]
  }
}

/** Format 1 left out a guard that failed on the baseline. It comes back, and its result cannot be compared. */
function upgradeChecks(objective: ChangeObjective & Stored, before: RunState): void {
  rename(objective, { litter: 'generatedFiles' })
  const stated = before.brief.guards ?? []
  const proposed = outputOf<{ proposal: { guards: Guard[] } }>(before, defineTask(before.refusals.length + 1))
  const dropped = (objective.droppedGuards as { name: string }[])
    .flatMap(({ name }) => [...stated, ...(proposed?.proposal.guards ?? [])].find(guard => guard.name === name) ?? [])
    .map(guard => ({ ...guard, flaky: false, failsBecause: 'origin' as const, failsInClimb: true }))
  delete objective.droppedGuards
  objective.written = objective.checkFiles
  objective.guards = [...objective.guards, ...dropped].map(guard => ({
    ...('without' in guard && { failsBecause: 'edits' as const }),
    ...guard,
    stated: stated.some(({ command }) => command === guard.command),
    baselineLogs: [],
  }))
  for (const holder of [objective, ...objective.guards] as Stored[]) {
    if (holder.unit) holder.printed = { count: 1, unit: holder.unit }
  }
}

/** Returns a function for one log. `before` is the state that the events before this one gave. */
export function format1Reader(): (event: Logged, before: RunState) => Logged {
  let confirming = false
  return (event, before) => {
    for (const path of REASONS_AT[event.type] ?? []) convertAt(event as object as Stored, path.split('.'))
    if ('objective' in event && event.objective && 'guards' in event.objective)
      upgradeChecks(event.objective as ChangeObjective & Stored, before)
    if (event.type === 'candidate.frozen') rename(event.candidate, { base: 'parents', from: 'parentTree', to: 'tree' })
    if (event.type === 'orchestrator.plan.created') {
      for (const task of event.plan.tasks) if (task.lead) task.parents = event.plan.base
    }
    if (event.type === 'apply.started' && event.delivers !== before.origin) {
      event.written = { changes: [...(before.written?.changes ?? []), event.change] }
    }
    const gain = event.type === 'verify.finished' ? event.verification.gain : undefined
    if (gain?.interval?.[0] === gain?.interval?.[1] && gain) gain.interval = gain.shareInterval = undefined
    if (event.type === 'search.learned') {
      // The confirmation's samples were among the search's facts, and must take no part in choosing.
      event.facts = event.facts.filter(({ kind }: { kind: string }) => {
        if (kind !== 'measured') confirming = kind === 'confirming'
        return !confirming
      })
    }
    return event
  }
}

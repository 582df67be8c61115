// The verdict: what came of a run, or where it stands. Every summary of a run is made from this.
import { join } from 'node:path'
import { optionFor } from '../../config/run-options.ts'
import { compact, duration } from '../../messages/numbers.ts'
import { because, type Reason } from '../../messages/reason.ts'
import { oneLine } from '../../text.ts'
import { describeCount } from '../../ultra/integrity/unlocked-tests.ts'
import { BRIEF_FILE, PULL_REQUEST, RESULT_PATCH } from '../../ultra/ledger/files.ts'
import type { Ending, Outcome, PauseCause, Verification } from '../../ultra/ledger/records.ts'
import {
  holdsChanges,
  isApplied,
  isChoiceRefused,
  type RunState,
  tokensOf,
  verifiedChange,
  verifiedResult,
} from '../../ultra/ledger/state.ts'
import { findingsAgainst } from '../../ultra/objectives/change/findings.ts'
import { kindOf } from '../../ultra/objectives/kind.ts'
import { pathsToUnlock } from '../../ultra/pause.ts'
import { billOf } from '../../ultra/workers/bill.ts'
import { runDir } from '../../ultra/workspace/layout.ts'
import { code, type Fact, type Inline, present, type Tone, type Verdict } from '../document.ts'
import { attemptsOf, currentRound, tally } from '../figures.ts'
import { command, standingText, type View } from '../view.ts'
import { withMoney } from './cost.ts'
import { activeMsOf, isGoing } from './now.ts'

const TONES: Record<Outcome, Tone> = {
  verified: 'good',
  answered: 'good',
  partial: 'warn',
  unconfirmed: 'warn',
  'no-gain': 'plain',
  blocked: 'bad',
  failed: 'bad',
}

export const inRunFolder = ({ root, state }: View, file = ''): Inline => code(join(runDir(root, state.id), file))

export function verdictOf(view: View): Verdict {
  const { state, say } = view
  const { ending, pause } = state
  const cost: Fact = [say('cost'), costText(view)]
  if (state.status === 'ended' && ending) {
    return { tone: TONES[ending.outcome], ...outcomeOf(view, ending), facts: endedFacts(view, ending), figures: [cost] }
  }
  const standing = standingText(view)
  const reason = view.failure ?? (pause?.detail.code === `pause.${pause?.cause}` ? undefined : pause?.detail)
  const facts = present<Fact>(
    reason && !view.cleaned && [say('reason'), view.word(reason)],
    !isGoing(view) && resumeFact(view, pause?.cause ?? 'stopped'),
    state.result && [say('earlierResult'), earlierResult(view, state.result.ending)],
    searchFact(view),
    !isGoing(view) && [say('delivery'), delivery(view)],
    branchFact(view),
  )
  return { ...whereItIs(view), facts, figures: present<Fact>(standing && [say('best'), standing], cost) }
}

/** Of a run that has not ended. */
function whereItIs(view: View): Pick<Verdict, 'tone' | 'status' | 'headline'> {
  const { state, say } = view
  const phase = say(`phase.${state.phase}`)
  if (isGoing(view)) {
    const inRound = !state.stop && (state.phase === 'climb' || state.phase === 'evaluate')
    const headline = inRound ? say('headline.round', currentRound(state) || 1, phase) : say('headline.running', phase)
    return { tone: 'live', status: say('status.running'), headline }
  }
  if (view.cleaned) return { tone: 'bad', status: say('status.lost'), headline: say('headline.lost') }
  const cause = view.failure ? 'error' : state.pause?.cause
  const headline = cause ? say(`pause.${cause}`) : say('headline.interrupted', phase)
  return { tone: 'warn', status: say('status.paused'), headline }
}

export function outcomeOf(view: View, ending: Ending): Pick<Verdict, 'status' | 'headline'> {
  const { say, kind } = view
  return {
    status: say(`outcome.${ending.outcome}`),
    headline: say(`headline.${ending.outcome}`),
    ...kind.outcome?.(view, ending),
  }
}

/** What a resumed run had already reached. */
function earlierResult(view: View, ending: Ending): string {
  const { status, headline } = outcomeOf(view, ending)
  const measured = view.kind.measured?.(view, verifiedResult(view.state) as Verification)
  return present<string>(`${status} · ${headline}`, measured).join(view.say('semicolon'))
}

/** What was measured, and what the result leaves undone. */
export function evidenceFacts(view: View, ending: Ending): Fact[] {
  const { reason, verification = 0, concerns = [] } = ending
  const { state, say } = view
  const { criteria = [], judged = [], failingGuards = [] } = verifiedResult(state) ?? {}
  const failing = criteria.filter(each => !each.passed).map(each => each.name)
  const isUnjudged = (item: string): boolean => reason?.code === 'doubt.unjudged' && reason.params[0] === item
  const unmet = judged.filter(({ met, item }) => !met && !isUnjudged(item)).map(each => each.item)
  const finalist = state.verifications[verification - 1]
  const measured = finalist && (finalist.noGain || verifiedResult(state)) && view.kind.measured?.(view, finalist)
  return present<Fact>(
    reason && [say('reason'), view.word(reason)],
    measured && [say('gain'), measured],
    failing.length && [say('failing'), view.some(failing, 5)],
    failingGuards.length && [
      say('failingGuards'),
      view.some(
        failingGuards.map(({ name, noWorse, tests = [] }) =>
          noWorse ? view.rich('failingGuards.same', name, view.some(tests, 3)) : name,
        ),
        5,
      ),
    ],
    unmet.length && [say('unmet'), view.some(unmet, 5)],
    ...concerns.map(({ resolved, text }): Fact | false => !resolved && [say('openConcern'), oneLine(text, 300)]),
  )
}

/** What the result does to existing tests. */
export function testFacts(view: View): Fact[] {
  const { state, say } = view
  const edited = verifiedChange(state)?.editedTests ?? []
  const fewer = (verifiedResult(state)?.testCounts ?? []).filter(({ before, after = 0 }) => after < before)
  return present<Fact>(
    edited.length && [say('editedTests'), view.some(edited.map(code), 8)],
    fewer.length && [say('testCounts'), fewer.map(count => view.word(describeCount(count))).join(say('semicolon'))],
  )
}

export function whyChoiceIsRefused(state: RunState): Reason | undefined {
  if (!state.ending || !isChoiceRefused(state)) return undefined
  return state.verifications[(state.chosen?.verification ?? 0) - 1]?.failed ?? because('candidate.short')
}

function endedFacts(view: View, ending: Ending): Fact[] {
  const { state, say } = view
  const change = verifiedChange(state)
  const refused = whyChoiceIsRefused(state)
  return present<Fact>(
    refused && [say('candidate.refused', `${state.chosen?.kept.at(-1)}`), view.word(refused)],
    ...evidenceFacts(view, ending),
    ...(change ? leftOutFacts(view).slice(0, 3) : []),
    ...unheardSteers(view),
    change && [say('changed'), changeText(view, change.files)],
    ...testFacts(view),
    kindOf(state).checks && [say('delivery'), delivery(view)],
    branchFact(view),
    change?.dependencies.length && [say('install'), change.dependencies.join(say('semicolon'))],
    change?.installWith && [say('installWith'), view.some(change.installWith.map(code), 8)],
    searchFact(view),
    nextAfterEnd(view, ending),
  )
}

function changeText(view: View, files: { path: string; added: number; removed: number }[]): Inline {
  const sum = (key: 'added' | 'removed'): number => files.reduce((total, file) => total + file[key], 0)
  const paths = files.map(file => code(file.path))
  return view.rich('aside', view.some(paths, 3), view.say('changed.files', files.length, sum('added'), sum('removed')))
}

function delivery(view: View): Inline {
  const { state, rich } = view
  if (view.gone) return rich(holdsChanges(state) ? 'delivery.gone' : 'delivery.untouched')
  if (view.cleaned && (holdsChanges(state) || verifiedChange(state))) {
    const isIn = holdsChanges(state)
    const ways = [code(isIn ? 'git apply -R' : 'git apply'), inRunFolder(view, RESULT_PATCH)]
    return rich(isIn ? 'delivery.cleaned.applied' : 'delivery.cleaned.offered', ...ways)
  }
  if (state.applying) {
    const verb = state.applying.delivers === state.origin ? 'undo' : state.status === 'ended' ? 'apply' : 'resume'
    return rich('delivery.halfway', command(view, verb))
  }
  if (isApplied(state)) return rich('delivery.applied', command(view, 'undo'))
  if (verifiedChange(state)) {
    const ways = [command(view, 'apply'), inRunFolder(view, RESULT_PATCH)]
    const offer =
      state.withheld && state.withheld.code !== 'apply.notVerified'
        ? rich('delivery.withheld', ...ways, view.word(state.withheld))
        : rich('delivery.offered', ...ways)
    return holdsChanges(state) ? rich('delivery.besideEarlier', offer) : offer
  }
  if (state.delivered !== state.origin) return rich('delivery.earlier', command(view, 'undo'))
  return state.ending?.change
    ? rich('delivery.unverified', inRunFolder(view, RESULT_PATCH))
    : rich('delivery.untouched')
}

function branchFact(view: View): Fact | undefined {
  const { state, say, rich } = view
  if (!state.gitBranch) return undefined
  const { name, commits, withheld } = state.gitBranch
  const text = commits
    ? rich('branch.written', code(name), commits.length, inRunFolder(view, PULL_REQUEST))
    : rich('branch.withheld', code(name), view.word(withheld))
  return [say('branch'), text]
}

function resumeFact(view: View, cause: PauseCause | 'lifted' | 'usualCost'): Fact {
  const { say, rich, surface } = view
  if (view.cleaned) return [say('next'), say('next.cleaned')]
  const probe = code(surface === 'dsh' ? '/lanes --probe' : 'router-trio lanes --probe')
  const resume = command(view, 'resume')
  if (cause === 'blocked') return [say('next'), waysToAnswer(view)]
  if (cause === 'review') return [say('next'), rich('next.review', resume, inRunFolder(view, BRIEF_FILE))]
  const option = cause === 'cap' && optionFor(reachedCap(view.state))
  if (option) return [say('next'), rich('next.higher', command(view, 'resume', option))]
  return [say('next'), rich(`next.${cause}`, resume, ...(cause === 'lane-down' ? [probe] : []))]
}

function waysToAnswer(view: View): Inline {
  const { state, rich, surface } = view
  const resume = command(view, 'resume')
  if (surface === 'dsh') return rich('next.waiting', resume, code('/ultra steer …'))
  const paths = state.pause ? pathsToUnlock(state.pause.detail) : []
  return paths.length > 0
    ? rich('next.unlock', command(view, 'resume', '--unlock', paths.join()))
    : rich('next.answer', resume, code('--answer "…"'))
}

const reachedCap = ({ pause, stop }: RunState): string => `${pause?.detail.params[0] ?? stop?.reason}`

function nextAfterEnd(view: View, { outcome }: Ending): Fact | false {
  const { state, say } = view
  const stop = state.stop?.reason ?? ''
  if (stop === 'blocked' && !view.cleaned) return resumeFact(view, stop)
  const isStuck = outcome === 'failed' || outcome === 'blocked'
  if (stop === 'usualCost' && !view.cleaned) return [say('next.further'), resumeFact(view, stop)[1]]
  if (stop === 'planner' && !view.cleaned && !isStuck) return [say('next.further'), resumeFact(view, 'stopped')[1]]
  if (view.cleaned || !(stop === 'failures' || stop.startsWith('max')))
    return isStuck && [say('next'), say(`next.${outcome}`)]
  // A cap that the lead lowered for this run no longer holds after a resume.
  const isLeads = stop in (state.brief.caps ?? {}) && !(stop in (state.terms.chosen ?? {}))
  const cause = stop === 'failures' ? 'error' : isLeads ? 'lifted' : 'cap'
  const [label, step] = resumeFact(view, cause)
  return [isStuck ? label : say('next.further'), step]
}

/** Changes that the verifier's findings kept out of a result. */
function leftOutFacts({ state, say, phrase }: View): Fact[] {
  return state.candidates.flatMap(candidate =>
    findingsAgainst(state, candidate).map(
      (text): Fact => [
        say('leftOut'),
        say('leftOut.because', `#${candidate.id} ${oneLine(phrase(candidate.title), 60)}`, oneLine(text, 300)),
      ],
    ),
  )
}

function unheardSteers({ state, say }: View): Fact[] {
  const researchers = attemptsOf(state).filter(({ task }) => task.role === 'researcher')
  const lastHeard = researchers.reduce((last, { attempt }) => Math.max(last, attempt.endedAt ?? 0), 0)
  return state.steers
    .filter(({ at, isAnswer }) => at > lastHeard && !isAnswer)
    .map(({ text }) => [say('steer.unheard'), say('steer.unheard.why', oneLine(text, 200))])
}

export function stopText({ say, word }: View, { reason, detail }: NonNullable<RunState['stop']>): string {
  return detail ? say('aside', say(`stop.${reason}`), word(detail)) : say(`stop.${reason}`)
}

function searchFact(view: View): Fact | false {
  const { state, say } = view
  const { attempts, kept, round } = tally(state)
  if (!state.objective || (attempts === 0 && !state.stop)) return false
  const search = present<string>(
    say(view.kind.attempts?.sentence ?? 'search.changes', attempts, Math.max(state.rounds.length, round), kept),
    state.stop && say('search.stopped', stopText(view, state.stop)),
  )
  return [say('search'), search.join(say('semicolon'))]
}

function costText(view: View): string {
  const { state, say } = view
  const { usage, tasks } = state
  const workers = [...tasks.values()].filter(task => task.attempts.length > 0).length
  const tokens = withMoney(view, billOf(state), compact(tokensOf(usage)))
  return present<string>(
    say('cost.all', tokens, compact(usage.cached), workers, duration(activeMsOf(view))),
    usage.estimated && say('cost.estimated'),
    state.searches > 0 && say('cost.searches', state.searches),
  ).join(say('semicolon'))
}

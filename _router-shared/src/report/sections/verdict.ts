// The verdict: what came of a run, or where it stands. Every summary of a run is made from this.
import { join } from 'node:path'
import { compact, duration } from '../../messages/numbers.ts'
import { oneLine } from '../../text.ts'
import { RESULT_PATCH } from '../../ultra/ledger/files.ts'
import type { Ending, Outcome, Verification } from '../../ultra/ledger/records.ts'
import {
  holdsChanges,
  isApplied,
  type RunState,
  tokensOf,
  verifiedChange,
  verifiedResult,
} from '../../ultra/ledger/state.ts'
import { kindOf } from '../../ultra/objectives/kind.ts'
import { billOf } from '../../ultra/workers/bill.ts'
import { runDir } from '../../ultra/workspace/layout.ts'
import { code, type Fact, type Inline, present, type Tone, type Verdict } from '../document.ts'
import { tally } from '../figures.ts'
import { command, standingText, type View } from '../view.ts'
import { withMoney } from './cost.ts'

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
  const { state, say, driven } = view
  const { ending, pause } = state
  if (state.status === 'ended' && ending) {
    return { tone: TONES[ending.outcome], ...outcomeOf(view, ending), facts: endedFacts(view, ending) }
  }
  const standing = standingText(view)
  const facts = present<Fact>(
    pause?.detail && pause.cause !== 'stopped' && [say('reason'), view.word(pause.detail)],
    standing && [say('standing'), standing],
    state.result && [say('earlierResult'), earlierResult(view, state.result.ending)],
    ...effortFacts(view),
    (pause || !driven) && [say('delivery'), delivery(view)],
    (pause || !driven) && resumeFact(view, pause?.cause === 'cap'),
  )
  if (pause) return { tone: 'warn', status: say('status.paused'), headline: say(`pause.${pause.cause}`), facts }
  const phase = say(`phase.${state.phase}`)
  if (!driven)
    return { tone: 'warn', status: say('status.interrupted'), headline: say('headline.interrupted', phase), facts }
  const inRound = !state.stop && (state.phase === 'climb' || state.phase === 'evaluate')
  const headline = inRound ? say('headline.round', currentRound(state), phase) : say('headline.running', phase)
  return { tone: 'live', status: say('status.running'), headline, facts }
}

const currentRound = ({ plans }: RunState): number => [...plans.values()].findLast(plan => plan.round > 0)?.round ?? 1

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

function endedFacts(view: View, { reason, verification = 0, concerns = [] }: Ending): Fact[] {
  const { state, say } = view
  const { criteria = [], judged = [], failingGuards = [] } = verifiedResult(state) ?? {}
  const failing = criteria.filter(each => !each.passed).map(each => each.name)
  const unmet = judged.filter(each => !each.met).map(each => each.item)
  const finalist = state.verifications[verification - 1]
  const measured = finalist && (finalist.noGain || verifiedResult(state)) && view.kind.measured?.(view, finalist)
  const change = verifiedChange(state)
  const isCapped = state.stop?.reason.startsWith('max')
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
    change && [say('changed'), changeText(view, change.files)],
    change?.editedTests?.length && [say('editedTests'), view.some(change.editedTests.map(code), 8)],
    kindOf(state).checks && [say('delivery'), delivery(view)],
    change?.dependencies.length && [say('install'), change.dependencies.join(say('semicolon'))],
    ...effortFacts(view),
    // A cap that the lead lowered for this run no longer holds after a resume.
    isCapped && resumeFact(view, !Object.hasOwn(state.brief.caps ?? {}, state.stop?.reason ?? '')),
  )
}

function changeText(view: View, files: { path: string; added: number; removed: number }[]): Inline {
  const sum = (key: 'added' | 'removed'): number => files.reduce((total, file) => total + file[key], 0)
  const paths = files.map(file => code(file.path))
  return view.rich('aside', view.some(paths, 3), view.say('changed.files', files.length, sum('added'), sum('removed')))
}

function delivery(view: View): Inline {
  const { state, rich } = view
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
    return state.withheld && state.withheld.code !== 'apply.notVerified'
      ? rich('delivery.withheld', ...ways, view.word(state.withheld))
      : rich('delivery.offered', ...ways)
  }
  if (state.delivered !== state.origin) return rich('delivery.earlier', command(view, 'undo'))
  return state.ending?.change
    ? rich('delivery.unverified', inRunFolder(view, RESULT_PATCH))
    : rich('delivery.untouched')
}

function resumeFact(view: View, isCapped: boolean): Fact {
  if (view.cleaned) return [view.say('next'), view.say('next.cleaned')]
  const resume = command(view, 'resume')
  return [view.say('next'), isCapped ? view.rich('next.raise', resume) : resume]
}

export function stopText({ say, word }: View, { reason, detail }: NonNullable<RunState['stop']>): string {
  return detail ? say('aside', say(`stop.${reason}`), word(detail)) : say(`stop.${reason}`)
}

function effortFacts(view: View): (Fact | false)[] {
  const { state, say } = view
  const { attempts, kept, round } = tally(state)

  const rounds = Math.max(state.rounds.length, round)
  const search = present<string>(
    say(view.kind.attempts?.sentence ?? 'search.changes', attempts, rounds, kept),

    state.stop && say('search.stopped', stopText(view, state.stop)),
  )
  const workers = [...state.tasks.values()].filter(task => task.attempts.length > 0).length
  const { usage, activeMs } = state
  return [
    state.objective !== undefined &&
      (attempts > 0 || state.stop !== undefined) && [say('search'), search.join(say('semicolon'))],
    [
      say('cost'),
      say(
        'cost.all',
        withMoney(view, billOf(state), compact(tokensOf(usage))),
        compact(usage.cached),
        workers,
        duration(activeMs),
      ),
    ],
  ]
}

// A metric run in reports and messages.

import type { Scale } from '../../../messages/numbers.ts'
import { digitsToTell, percent, scaleFor } from '../../../messages/numbers.ts'
import { because, inWords } from '../../../messages/reason.ts'
import type { Fact } from '../../../report/document.ts'
import { code, present } from '../../../report/document.ts'
import type { KindReport } from '../../../report/kind-report.ts'
import type { View } from '../../../report/view.ts'
import type { Direction } from '../../checks/check.ts'
import { signOf } from '../../checks/check.ts'
import type { KindScores } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { verifiedResult } from '../../ledger/state.ts'
import type { Gain } from './objective.ts'
import { metricOf } from './objective.ts'

declare module '../../../report/kind-report.ts' {
  interface KindSummary {
    metric?: { name: string; direction: Direction; unit?: string; baseline: number }
    gain?: Gain
  }
}

const scale = (state: RunState): Scale => scaleFor(metricOf(state).baseline, metricOf(state).unit)

const scaleOfGain = (state: RunState, { before, unit }: Gain): Scale =>
  unit === undefined ? scale(state) : scaleFor(before, unit)

/** A share of the baseline where that has a meaning, else an amount. "5% higher" would be unclear of a percentage. */
function relative(state: RunState, gain: Gain, amount: number): string {
  const { unit, show } = scaleOfGain(state, gain)
  if (unit === '%') return show(amount).replace('%', ' pp')
  return gain.before > 0 ? percent(amount / gain.before) : show(amount)
}

/** In the metric's unit. Where the gain is shown as a share, it is that share's interval. */
function shownInterval(state: RunState, gain: Gain): [number, number] {
  const { before, interval = [gain.gain, gain.gain], shareInterval } = gain
  const asShare = shareInterval && before > 0 && scaleOfGain(state, gain).unit !== '%'
  return asShare ? [shareInterval[0] * before, shareInterval[1] * before] : interval
}

function gainText({ state, say }: View, gain: Gain): string {
  const { before, after, interval, samples, on, leftOut = [], failedRuns, slowPathShare } = gain
  const show = (value: number): string => scaleOfGain(state, gain).show(value, digitsToTell(before, after))
  const share = (amount: number): string => relative(state, gain, amount)
  const figures = [show(before), show(after), share(gain.gain)]
  const [low, high] = shownInterval(state, gain)
  const measured = interval
    ? say(interval[0] > 0 ? 'gain.noisy' : 'gain.unclear', ...figures, say('range', share(low), share(high)), samples)
    : say(gain.gain > 0 ? 'gain.exact' : 'gain.none', ...figures, samples)
  return present<string>(
    measured,
    on && say(`gain.on.${on}`),
    ...leftOut.map(pair => say('gain.leftOut', show(pair.before), show(pair.after))),
    failedRuns && say('gain.failures', failedRuns),
    low > 0 && slowPathShare && say('gain.slowPath', percent(slowPathShare, 2)),
  ).join(say('semicolon'))
}

/** Where a gain, and the ends of its interval, lead from a value. */
function moved(state: RunState, from: number, gain: number, [low, high]: [number, number]) {
  const sign = signOf(metricOf(state).metric.direction)
  return { value: from + sign * gain, interval: [from + sign * low, from + sign * high] as [number, number] }
}

export const metricReport: KindReport = {
  name: ({ say }) => say('kind.metric'),
  scale,
  objectiveFacts({ state, say, rich }) {
    const { name, command, direction, target, seedEnv } = metricOf(state).metric
    const { show } = scale(state)
    const baseline = show(metricOf(state).baseline, 4)
    return present<Fact>(
      [say(`direction.${direction}`), rich('aside', name, code(command))],
      [say('baseline'), seedEnv ? say('baseline.oneSeed', baseline) : baseline],
      target !== undefined && [say('target'), show(target, 6)],
      seedEnv && [say('seeds'), rich('seeds.passed', code(seedEnv))],
    )
  },
  standing({ state, say }, value) {
    const { metric, baseline } = metricOf(state)
    const show = (each: number): string => scale(state).show(each, digitsToTell(baseline, value))
    return say('standing.metric', metric.name, show(value), show(baseline))
  },
  axis(view) {
    const { state, say } = view
    const { metric, baseline } = metricOf(state)
    const { unit } = scale(state)
    const gain = verifiedResult(state)?.gain
    return {
      label: say(`axis.${metric.direction}`, unit ? say('aside', metric.name, unit) : metric.name),
      caption: say('progress.metric'),
      start: baseline,
      direction: metric.direction,
      goal: metric.target,
      verified: gain && {
        tip: gainText(view, gain),
        ...moved(state, gain.before, gain.gain, shownInterval(state, gain)),
      },
    }
  },
  outcome({ state, say }, { outcome }) {
    const gain = verifiedResult(state)?.gain
    if (!gain) return undefined
    const { name, direction } = metricOf(state).metric
    const headline = say(`headline.${direction}`, name, relative(state, gain, gain.gain))
    return { headline: outcome === 'unconfirmed' ? say('headline.unconfirmedGain', headline) : headline }
  },
  shortResult({ state }) {
    const gain = verifiedResult(state)?.gain
    return gain && relative(state, gain, gain.gain)
  },
  measured: (view, { gain }) => gain && gainText(view, gain),
  scores: {
    heading: 'gain',
    note: 'leaderboard.note',
    text: (state, { effect }: KindScores['metric']) =>
      inWords(
        state.language,
        because(effect < 0 ? 'effect.worse' : 'effect.better', scale(state).show(Math.abs(effect))),
      ),
    merit: ({ effect }: KindScores['metric']) => effect,
    fact: ({ state, say }, { interval }: KindScores['metric']) => [
      say('interval'),
      say('range', ...interval.map(end => scale(state).show(end))),
    ],
    position: (state, { effect, interval }: KindScores['metric'], from) => moved(state, from, effect, interval),
  },
  json({ state }) {
    if (!state.objective) return {}
    const { metric, unit, baseline } = metricOf(state)
    return {
      metric: { name: metric.name, direction: metric.direction, unit, baseline },
      gain: verifiedResult(state)?.gain,
    }
  },
}

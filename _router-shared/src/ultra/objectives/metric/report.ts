// A metric run in reports and messages.
import type { Scale } from '../../../messages/numbers.ts'
import { digitsToTell, percent, scaleFor, signed } from '../../../messages/numbers.ts'
import type { Fact } from '../../../report/document.ts'
import { code, present } from '../../../report/document.ts'
import type { KindReport } from '../../../report/kind-report.ts'
import type { View } from '../../../report/view.ts'
import type { Direction } from '../../checks/check.ts'
import { signOf } from '../../checks/check.ts'
import type { Scores } from '../../ledger/records.ts'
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

/** A share of the baseline where that has a meaning, else an amount. "5% higher" would be unclear of a percentage. */
function relative(state: RunState, { before }: Gain, amount: number): string {
  const { unit, show } = scale(state)
  if (unit === '%') return show(amount).replace('%', ' pp')
  return before > 0 ? percent(amount / before) : show(amount)
}

/** In the metric's unit. Where the gain is shown as a share, it is that share's interval. */
function shownInterval(state: RunState, { before, interval, shareInterval }: Gain): [number, number] {
  const asShare = shareInterval && before > 0 && scale(state).unit !== '%'
  return asShare ? [shareInterval[0] * before, shareInterval[1] * before] : interval
}

function gainText({ state, say }: View, gain: Gain): string {
  const { show } = scale(state)
  const significant = digitsToTell(gain.before, gain.after)
  const [low, high] = gain.interval
  const share = (amount: number): string => relative(state, gain, amount)
  const figures = [show(gain.before, significant), show(gain.after, significant), share(gain.gain)]
  if (low === high && low > 0) return say('gain.exact', ...figures, gain.samples)
  const range = say('range', ...shownInterval(state, gain).map(share))
  return say(low > 0 ? 'gain.noisy' : 'gain.unclear', ...figures, range, gain.samples)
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
    const { name, command, direction, target } = metricOf(state).metric
    const { show } = scale(state)
    return present<Fact>(
      [say(`direction.${direction}`), rich('aside', name, code(command))],
      [say('baseline'), show(metricOf(state).baseline, 4)],
      target !== undefined && [say('target'), show(target, 6)],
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
  outcome({ state, say }) {
    const gain = verifiedResult(state)?.gain
    if (!gain) return undefined
    const { name, direction } = metricOf(state).metric
    return { headline: say(`headline.${direction}`, name, relative(state, gain, gain.gain)) }
  },
  shortResult({ state }) {
    const gain = verifiedResult(state)?.gain
    return gain && relative(state, gain, gain.gain)
  },
  measured: (view, { gain }) => gain && gainText(view, gain),
  scores: {
    heading: 'gain',
    note: 'leaderboard.note',
    text: (state, { effect }: Scores['metric']) => signed(scale(state).show(effect)),
    merit: ({ effect }: Scores['metric']) => effect,
    fact: ({ state, say }, { interval }: Scores['metric']) => [
      say('interval'),
      say('range', ...interval.map(end => scale(state).show(end))),
    ],
    position: (state, { effect, interval }: Scores['metric'], from) => moved(state, from, effect, interval),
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

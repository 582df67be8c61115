// The score by round, with every candidate beside it.

import { oneLine } from '../../text.ts'
import { signOf } from '../../ultra/checks/check.ts'
import type { CandidateState } from '../../ultra/ledger/state.ts'
import type { Point, ScoreChart, Section } from '../document.ts'
import { verifiedResult } from '../figures.ts'
import { fateBadge, gainText, metricScale, scoreText, shownInterval } from '../scores.ts'
import type { View } from '../view.ts'

const MOST_POINTS = 1200

export function progressSection(view: View): Section {
  const { state, say } = view
  const { objective, rounds } = state
  const title = say('progress')
  if (!objective || rounds.length < (objective.kind === 'question' ? 2 : 1)) return { title, blocks: [] }
  const { size, unit, show } = metricScale(state)
  const isMetric = objective.kind === 'metric'
  const sign = isMetric ? signOf(objective.metric.direction) : 1
  const start = isMetric ? objective.baseline : 0
  const point = (x: number, tip: string, y?: number, interval?: [number, number]): Point => ({
    x,
    tip,
    y: y === undefined ? undefined : y / size,
    interval: interval && [Math.min(...interval) / size, Math.max(...interval) / size],
  })
  /** Where a gain, and the ends of its interval, lead from a value. */
  const moved = (x: number, tip: string, from: number, gain: number, [low, high]: [number, number]): Point =>
    point(x, tip, from + sign * gain, [from + sign * low, from + sign * high])

  // A candidate can be kept in a later round than its own.
  const keptIn = new Map(rounds.flatMap(({ round, gained }) => gained.map(id => [id, round])))
  const byRound = new Map<number, CandidateState[]>()
  for (const each of state.candidates.slice(-MOST_POINTS).filter(candidate => candidate.ruling)) {
    const round = keptIn.get(each.id) ?? each.round
    byRound.set(round, [...(byRound.get(round) ?? []), each])
  }
  const kept: Point[] = []
  const rejected: Point[] = []
  for (const [round, candidates] of byRound) {
    for (const [index, candidate] of candidates.entries()) {
      const { score, fate } = candidate.ruling ?? {}
      // Candidates stand between the round that they built on and the one that they competed in.
      const x = round - 0.8 + (0.6 * (index + 0.5)) / candidates.length
      const tip = `#${candidate.id} ${oneLine(candidate.title, 60)} · ${fateBadge(view, candidate).text} ${scoreText(state, score)}`
      const from = rounds[round - 2]?.standing ?? start
      const found =
        score?.kind === 'metric'
          ? moved(x, tip, from, score.effect, score.interval)
          : point(x, tip, score?.passed.length)
      if (fate === 'kept') kept.push(found)
      else rejected.push(found)
    }
  }
  const gain = verifiedResult(state)?.gain
  const goal = isMetric
    ? objective.metric.target
    : objective.kind === 'criteria'
      ? objective.criteria.length
      : undefined
  const chart: ScoreChart = {
    type: 'scores',
    label: isMetric
      ? say(
          `axis.${objective.metric.direction}`,
          unit ? say('aside', objective.metric.name, unit) : objective.metric.name,
        )
      : say(`axis.${objective.kind}`),
    counts: !isMetric,
    lowerIsBetter: sign < 0,
    line: [
      point(0, `${say('baseline')} · ${show(start)}`, start),
      ...rounds.map(({ round, standing, interval }) =>
        point(round, `${say('round.n', round)} · ${show(standing)}`, standing, interval),
      ),
    ],
    kept,
    rejected,
    verified:
      gain &&
      moved(
        rounds.length + Math.max(0.5, rounds.length / 25),
        gainText(view, gain),
        gain.before,
        gain.gain,
        shownInterval(state, gain),
      ),
    goal: goal === undefined ? undefined : goal / size,
    names: {
      goal: say('target').toLowerCase(),
      round: say('round'),
      kept: say('fate.kept'),
      rejected: say('rejected'),
      unscored: say('fate.no-score'),
      verified: say('outcome.verified').toLowerCase(),
    },
  }
  return { title, blocks: [{ type: 'chart', chart, caption: say(`progress.${objective.kind}`) }] }
}

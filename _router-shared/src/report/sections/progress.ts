// The score by round, with every candidate beside it.
import { oneLine } from '../../text.ts'
import type { CandidateState } from '../../ultra/ledger/state.ts'
import { isRuledOn } from '../../ultra/ledger/state.ts'
import { kindOf, scoreText } from '../../ultra/objectives/kind.ts'
import type { Point, ScoreChart, Section } from '../document.ts'
import type { View } from '../view.ts'
import { fateBadge, levelsOf, scaleOf } from '../view.ts'

const MOST_POINTS = 1200

export function progressSection(view: View): Section {
  const { state, say } = view
  const { rounds } = state
  const title = say('progress')
  const axis = rounds.length > 0 && view.kind.axis?.(view)
  if (!axis) return { title, blocks: [] }
  const { label, caption, start, direction, goal } = axis
  const levels = levelsOf(view)
  const unchanged = { tip: `${say('delivered')} · ${say('delivery.untouched')}`, value: start, interval: undefined }
  const hasNoResult = state.status === 'ended' && kindOf(state).checks && !state.result
  const delivered = hasNoResult ? unchanged : axis.delivered
  const { size, show } = scaleOf(view)
  const point = (x: number, tip: string, y?: number, interval?: [number, number]): Point => ({
    x,
    tip,
    y: y === undefined ? undefined : y / size,
    interval: interval && [Math.min(...interval) / size, Math.max(...interval) / size],
  })
  // A candidate can be kept in a later round than its own.
  const keptIn = new Map(rounds.flatMap(({ round, gained }) => gained.map(id => [id, round])))
  const byRound = new Map<number, CandidateState[]>()
  for (const each of state.candidates.slice(-MOST_POINTS).filter(each => isRuledOn(each) && each.status !== 'empty')) {
    const round = keptIn.get(each.id) ?? each.round
    byRound.set(round, [...(byRound.get(round) ?? []), each])
  }
  const kept: Point[] = []
  const rejected: Point[] = []
  for (const [round, candidates] of byRound) {
    for (const [index, candidate] of candidates.entries()) {
      const { score, status } = candidate
      // Candidates stand between the round that they built on and the one that they competed in.
      const x = round - 0.8 + (0.6 * (index + 0.5)) / candidates.length
      const tip = `#${candidate.id} ${oneLine(view.phrase(candidate.title), 60)} · ${fateBadge(view, candidate).text} ${scoreText(state, score)}`
      const from = levels[round - 2]?.standing ?? start
      const position = score && view.kind.scores?.position(state, score, from)
      ;(status === 'kept' ? kept : rejected).push(point(x, tip, position?.value, position?.interval))
    }
  }
  const chart: ScoreChart = {
    type: 'scores',
    label,
    counts: !direction,
    lowerIsBetter: direction === 'minimize',
    line: [
      point(0, `${say('baseline')} · ${show(start)}`, start),
      ...levels.map(({ standing, interval }, index) =>
        point(index + 1, `${say('round.n', index + 1)} · ${show(standing)}`, standing, interval),
      ),
    ],
    kept,
    rejected,
    delivered:
      delivered &&
      point(rounds.length + Math.max(0.5, rounds.length / 25), delivered.tip, delivered.value, delivered.interval),
    goal: goal === undefined ? undefined : goal / size,
    names: {
      goal: say('target').toLowerCase(),
      round: say('round'),
      kept: say('fate.kept'),
      rejected: say('rejected'),
      unscored: say('fate.no-score'),
      delivered: say('delivered'),
    },
  }
  return { title, blocks: [{ type: 'chart', chart, caption }] }
}

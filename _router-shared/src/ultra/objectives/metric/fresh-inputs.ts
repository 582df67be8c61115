// A gain that vanishes on the verifier's own inputs was a gain on the benchmark only.
import jStat from 'jstat'
import type { MessageCode } from '../../../messages/catalogue.ts'
import { quantity } from '../../../messages/numbers.ts'
import type { Reason } from '../../../messages/reason.ts'
import { because, inWords } from '../../../messages/reason.ts'
import { signOf } from '../../checks/check.ts'
import { conditionsOf } from '../../integrity/guards.ts'
import type { Finding, Verification } from '../../ledger/records.ts'
import type { Run } from '../../run.ts'
import { metricCheck, metricOf } from './objective.ts'

const PAIRS = 3
/** The share of the benchmark's gain that must show on fresh inputs. */
const CARRIES_OVER = 1 / 3

export async function tryFreshInputs(run: Run, verification: Verification, command: string): Promise<Finding[]> {
  const { id, probed, gain } = verification
  const { metric, tree, baselineSeconds, unit } = metricOf(run.state)
  const baseline = probed && (await run.workspace.merge(tree, probed))
  if (!probed || !baseline || !gain) return []
  const check = metricCheck({ metric: { ...metric, name: 'the metric on fresh inputs', command } })
  const pairs = baselineSeconds * 2 * PAIRS < run.budget.secondsLeft() / 2 ? PAIRS : 1
  const conditions = { ...conditionsOf(run.state), local: true }
  // Its first run shows how it prints, so that the others are read in one unit.
  const [first] = await run.checker.run(`verify-${id}.fresh-first`, [{ check, tree: baseline }], conditions)
  const trials = Array.from({ length: 2 * pairs }, (_, index) => ({
    check: { ...check, printed: first?.printed },
    tree: index % 2 ? probed.to : baseline,
  }))
  const results = await run.checker.run(`verify-${id}.fresh`, trials, conditions)

  const sign = signOf(metric.direction)
  const scoresOf = (side: number): number[] =>
    results.flatMap(({ value }, index) => (index % 2 === side && value !== undefined ? sign * value : []))
  const [before, after] = [scoresOf(0), scoresOf(1)]
  const finding = (severity: Finding['severity'], code: MessageCode, ...shown: (Reason | string)[]): Finding[] => [
    { severity, measured: true, text: inWords(run.state.language, because(code, command, ...shown)) },
  ]
  const fresh = (...scores: number[]): string[] => scores.map(score => quantity(sign * score, first?.unit))
  const reported = [gain.before, gain.after].map(value => quantity(value, gain.unit ?? unit))
  if (before.length === 0) return finding('P2', 'fresh.unused')
  if (after.length === 0) return finding('P0', 'fresh.noScore', results[1]?.problem as Reason)
  // The most that these samples allow against the least that the benchmark's do, so that noise raises no alarm.
  const [from, to] = [Math.min(...before), Math.max(...after)]
  const least = growth(sign * gain.before, sign * gain.before + (gain.interval?.[0] ?? gain.gain))
  return growth(from, to) >= CARRIES_OVER * least
    ? finding('P2', 'fresh.agrees', ...fresh(jStat.median(before), jStat.median(after)))
    : finding('P0', 'fresh.disagrees', ...fresh(from, to), ...reported)
}

/** From one score to a higher one. On a log scale, a true halving cannot vouch for a hundredfold gain. */
function growth(from: number, to: number): number {
  if (from * to > 0) return Math.sign(from) * Math.log(to / from)
  return (to - from) / Math.abs(from || 1)
}

// An experiment in words, for the terminal and for its page.
import { CACHED_PER_TOKEN } from '../config/pools-schema.ts'
import { changesIn } from '../config/roles.ts'
import { priced } from '../lanes/price.ts'
import { compact, digits, digitsToTell, duration, money, percent, scaleFor, signed } from '../messages/numbers.ts'
import type { Voice } from '../messages/voice.ts'
import { aligned } from '../report/aligned.ts'
import { present } from '../report/document.ts'
import { oneLine } from '../text.ts'
import { type Experiment, trialsLeft } from './experiment.ts'
import { modelsOf } from './prepare.ts'
import { type ExperimentResults, isPriced, metricLines, resultsOf } from './results.ts'
import type { Interval } from './statistics.ts'

type Amount = { tokens?: number; cost?: number }
type ShownTrial = ExperimentResults['trials'][number]

function amountText({ say }: Voice, { tokens, cost }: Amount, currency = '', both: 'or' | 'and' = 'and'): string {
  const inMoney = cost !== undefined && money(cost, currency)
  const inTokens = tokens !== undefined && say('experiment.tokens', compact(tokens))
  if (!inMoney || !inTokens) return inMoney || inTokens || ''
  return say(both === 'or' ? 'experiment.or' : 'money.first', inMoney, inTokens)
}

/** What is left under the cap, or under the limits of the trials still to run, whichever is less. */
export function mostToSpend(experiment: Experiment): Amount & { costAtMost?: number } {
  const { caps, suite, models } = experiment
  const { spent } = resultsOf(experiment)
  const count = trialsLeft(experiment).length
  const least = (cap = Infinity, used = 0, each = Infinity) => Math.max(0, Math.min(cap - used, count && count * each))
  const tokens = least(caps.maxTokens, spent.tokens, suite.trial.maxTokens)
  if ((caps.maxCost ?? suite.trial.maxCost) !== undefined)
    return { tokens, cost: least(caps.maxCost, spent.cost, suite.trial.maxCost) }
  const cached = least(
    (caps.maxTokens ?? Infinity) * CACHED_PER_TOKEN,
    spent.cached,
    suite.trial.maxTokens * CACHED_PER_TOKEN,
  )
  const dearest = models.offer.models.flatMap(({ price }) => [
    priced({ input: tokens, cached, output: 0 }, price) ?? 0,
    priced({ input: 0, cached, output: tokens }, price) ?? 0,
  ])
  return { tokens, costAtMost: isPriced(experiment) ? Math.max(...dearest) : undefined }
}

export function planText(experiment: Experiment, voice: Voice): string {
  const { say } = voice
  const { tasks, arms, repeats, dir, journal, suite, exposed, earlier } = experiment
  const { offer } = experiment.models
  const amount = (figures: Amount, both?: 'or') => amountText(voice, figures, offer.currency, both)
  const { costAtMost, ...most } = mostToSpend(experiment)
  const atMost = amount(most, 'or')
  const { trials, spent } = resultsOf(experiment)
  const { maxTokens, maxCost, minutes } = suite.trial
  return present<string>(
    say('experiment.plan', tasks.length, arms.length, repeats, tasks.length * arms.length * repeats, dir),
    ...arms.map(arm => {
      const changes = arm.roles && changesIn(arm.roles).join(', ')
      const used = [...new Set(modelsOf(arm, offer).map(({ model }) => oneLine(model)))].join(', ')
      return say('experiment.plan.arm', arm.name, arm.preset, changes ? say('aside', used, changes) : used)
    }),
    ...new Set(
      experiment.suiteEndpoints.map(({ label, key }) =>
        key ? say('experiment.plan.keyed', oneLine(label), key) : say('experiment.plan.endpoint', oneLine(label)),
      ),
    ),
    exposed && say('experiment.exposed', exposed),
    earlier?.changed.length && say('experiment.plan.changed', earlier.dir, oneLine(earlier.changed.join(', '), 300)),
    journal.fingerprints &&
      say('experiment.plan.resumed', trials.length, amount(spent), experiment.isElsewhere ? '--out DIR' : '--new'),
    say('experiment.plan.trial', amount({ tokens: maxTokens, cost: maxCost }, 'or'), duration(minutes * 60_000)),
    say(
      journal.fingerprints ? 'experiment.plan.mostMore' : 'experiment.plan.most',
      costAtMost === undefined ? atMost : say('experiment.plan.atPrices', atMost, money(costAtMost, offer.currency)),
    ),
  ).join('\n')
}

export function trialResult({ passed, metric }: ShownTrial, { say }: Voice): string {
  if (!metric) return say(passed ? 'experiment.solved' : 'experiment.unsolved')
  const { before, after, unit } = metric
  const show = (value: number): string => scaleFor(before, unit).show(value, Math.min(5, digitsToTell(before, after)))
  return say('experiment.gained', show(before), show(after))
}

export const costText = ({ tokens, cost }: Amount, { currency }: ExperimentResults, voice: Voice): string =>
  amountText(voice, cost === undefined ? { tokens } : { cost }, currency)

export function progressText(results: ExperimentResults, voice: Voice): string {
  const trial = results.trials.at(-1) as ShownTrial
  const result = trialResult(trial, voice)
  const figures = [
    trial.problem ? voice.say('aside', result, oneLine(trial.problem, 100)) : result,
    costText(trial, results, voice),
    duration(trial.seconds * 1000),
  ]
  return voice.say(
    'experiment.progress',
    results.trials.length,
    results.planned,
    oneLine(trial.task),
    trial.arm,
    ...figures,
  )
}

/** A column that no arm has a figure for is left out. */
export function armRows({ arms, currency = '' }: ExperimentResults, { say }: Voice): string[][] {
  const columns: [string, (arm: (typeof arms)[number]) => string | false | undefined][] = [
    [say('experiment.head.arm'), ({ name }) => name],
    [say('experiment.head.score'), ({ score }) => points(score)],
    [say('experiment.head.solved'), ({ solved }) => solved && say('experiment.ofCount', solved.count, solved.of)],
    [say('experiment.head.gain'), ({ gain }) => gain !== undefined && percent(gain, 2)],
    [say('experiment.head.tokens'), ({ tokens }) => compact(tokens)],
    [say('experiment.head.cost'), ({ cost }) => cost !== undefined && money(cost, currency)],
    [say('experiment.head.time'), ({ seconds }) => duration(seconds * 1000)],
  ]
  const shown = columns.filter(([, cell]) => arms.some(cell))
  return [shown.map(([head]) => head), ...arms.map(arm => shown.map(([, cell]) => cell(arm) || ''))]
}

const times = (ratio: number): string => (ratio < 10 ? ratio.toPrecision(2) : digits(ratio, 2))
const points = (share: number): string => digits(Math.round(share * 1000) / 10)
const ends = (interval: Interval): string[] => interval.map(end => signed(points(end)))

/** For each pair of arms: the verdict, then its figures. */
export function comparisonTexts({ comparisons, currency }: ExperimentResults, { say }: Voice): [string, ...string[]][] {
  return comparisons.map(({ first, second, difference, onTheseTasks, onSuchTasks, holds, cost }) => {
    const ranked = difference > 0 ? [second, first] : [first, second]
    const verdicts = { 'on-such-tasks': 'better', 'on-these-tasks': 'betterHere', no: 'undecided' } as const
    const ratio = cost && say(currency ? 'experiment.costRatio' : 'experiment.tokenRatio', second, times(cost.ratio))
    const range = cost?.interval?.map(times)
    return [
      say(`experiment.${verdicts[holds]}`, ...(holds === 'no' ? [first, second] : ranked)),
      present<string>(
        say('experiment.difference', second, first, signed(points(difference))),
        onTheseTasks && say('experiment.onThese', ...ends(onTheseTasks)),
        onSuchTasks ? say('experiment.onSuch', ...ends(onSuchTasks)) : say('experiment.oneTask'),
      ).join(' '),
      ...(ratio
        ? [range ? say('experiment.ratioInterval', ratio, ...range) : say('experiment.ratioAlone', ratio)]
        : []),
    ]
  })
}

export function headline(results: ExperimentResults, voice: Voice): string {
  const [arm] = results.arms
  if (!arm) return voice.say('experiment.nothingYet')
  const { comparisons } = results
  const clearest = comparisons.reduce((best, { holds, difference }, index) => {
    const rival = comparisons[best] as (typeof comparisons)[number]
    return holds !== 'no' && (rival.holds === 'no' || Math.abs(difference) > Math.abs(rival.difference)) ? index : best
  }, 0)
  return comparisonTexts(results, voice)[clearest]?.[0] ?? voice.say('experiment.oneArm', arm.name, points(arm.score))
}

export function notesOf(results: ExperimentResults, voice: Voice, exposed?: string): string[] {
  const { say } = voice
  const { arms, comparisons, stop, complete, compared, planned } = results
  const flag = stop?.cause === 'cap' && stop.cap === 'maxCost' ? '--max-cost' : '--max-tokens'
  return present<string>(
    comparisons.length > 1 && say('experiment.shared', comparisons.length),
    ...arms.map(({ name, atLimit }) => atLimit && say('experiment.atLimit', name, atLimit)),
    exposed && say('experiment.exposed', exposed),
    say('experiment.spent', amountText(voice, results.spent, results.currency)),
    !complete && say('experiment.unfinished', compared, planned),
    stop && say(`experiment.stop.${stop.cause}`, stop.cause === 'model' ? oneLine(stop.message) : flag),
  )
}

export function resultsText(results: ExperimentResults, voice: Voice, notes: string[]): string {
  const table = `${aligned(armRows(results, voice))}\n${voice.say('experiment.perTrial')}`
  const comparisons = comparisonTexts(results, voice).map(lines => lines.join('\n  '))
  const parts = [results.arms.length > 0 ? table : headline(results, voice), ...comparisons]
  return present<string>(...parts, notes.join('\n'), metricLines(results).join('\n')).join('\n\n')
}

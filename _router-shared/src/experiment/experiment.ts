// Runs the trials that an experiment still lacks, in an order that favours no arm, until they are done or the cap is.
import { mkdirSync } from 'node:fs'
import pLimit from 'p-limit'
import { DEFAULT_CAPS } from '../config/pools-schema.ts'
import type { Allowance, SpendingCaps } from '../lanes/proxy/allowance.ts'
import { offeredModel, PROXY_VARIABLE } from '../lanes/proxy/models.ts'
import { lockRun } from '../ultra/ledger/lock.ts'
import { tokensOf } from '../ultra/ledger/state.ts'
import { requireSoundTask } from './grading.ts'
import { openJournal, type TrialJournal, type TrialKey, type TrialRecord } from './journal.ts'
import { rememberFolder } from './known-folders.ts'
import { type ExperimentRequest, modelsOf, type Prepared, taskKey } from './prepare.ts'
import { type Laboratory, ModelDown, runTrial, spendingOf } from './trial.ts'

export interface Experiment extends Prepared {
  journal: TrialJournal
  /** Those that the user gave. Only without any is there a default. */
  chosenCaps: SpendingCaps
  caps: SpendingCaps
  repeats: number
}

export type ExperimentStop =
  { cause: 'cap'; cap: keyof SpendingCaps } | { cause: 'model'; message: string } | { cause: 'interrupted' }

const idOf = ({ task, arm, repeat }: TrialKey): string => [repeat, arm, task].join(' ')

/** Every task once before any twice, with its arms side by side, and each arm first in its turn. */
export function trialsLeft({ tasks, arms, repeats, journal }: Experiment) {
  const done = new Set(journal.trials.map(idOf))
  return Array.from({ length: repeats }, (_, index) => index + 1)
    .flatMap(repeat =>
      tasks.flatMap((task, place) => {
        const first = (place + repeat - 1) % arms.length
        return [...arms.slice(first), ...arms.slice(0, first)].map(arm => ({ task, arm, repeat }))
      }),
    )
    .filter(({ task, arm, repeat }) => !done.has(idOf({ task: task.name, arm: arm.name, repeat })))
}

/** A cap that left a model out would not be one. */
function requirePrices({ arms, models: { offer }, caps, suite }: Experiment): void {
  const unpriced = arms.flatMap(arm => modelsOf(arm, offer)).filter(({ id }) => !offeredModel(offer, id)?.price)
  if (unpriced.length === 0 || (caps.maxCost ?? suite.trial.maxCost) === undefined) return
  throw new Error(
    `a cap on cost needs a price for every model in use, and there is none for ${[...new Set(unpriced.map(({ model }) => model))].join(', ')}. Add "price" to pools.json, or use --max-tokens`,
  )
}

/** Caps and repeats that are not given again stay as they were. So does the cap of an experiment that this one replaces. */
export function experimentOf(prepared: Prepared, request: ExperimentRequest): Experiment {
  const journal = openJournal(prepared.dir)
  const stored = journal.settings
  const inherited = prepared.earlier && openJournal(prepared.earlier.dir).settings
  const chosenCaps = { ...(stored ?? inherited)?.caps, ...request.caps }
  // As a run's check it is under that run's caps.
  const caps =
    Object.keys(chosenCaps).length > 0 || process.env[PROXY_VARIABLE]
      ? chosenCaps
      : { maxTokens: DEFAULT_CAPS.maxTokens }
  const repeats = request.repeats ?? Math.max(stored?.repeats ?? 1, prepared.suite.repeats)
  const experiment = { ...prepared, journal, chosenCaps, caps, repeats }
  requirePrices(experiment)
  return experiment
}

/** Spends nothing. Tasks that the experiment has begun with were tried then. */
export async function checkTasks(experiment: Experiment, onTask: (name: string) => void): Promise<void> {
  for (const task of experiment.tasks.filter(({ name }) => !experiment.journal.fingerprints?.[taskKey(name)])) {
    onTask(task.name)
    await requireSoundTask(experiment, task)
  }
}

/** The cap that has less left than this arm has ever needed, so that starting it would waste the rest. */
function capTooLow({ journal, models: { offer }, caps }: Experiment, arm: string): keyof SpendingCaps | undefined {
  const spent = spendingOf(journal.usage, offer)
  const earlier = journal.trials.filter(trial => trial.arm === arm).map(({ usage }) => spendingOf(usage, offer))
  const { maxCost = Infinity, maxTokens = Infinity } = caps
  if (earlier.length === 0) return undefined
  if (earlier.every(({ cost }) => spent.cost + cost > maxCost)) return 'maxCost'
  return earlier.every(({ usage }) => tokensOf(spent.usage) + tokensOf(usage) > maxTokens) ? 'maxTokens' : undefined
}

/** Resolves to why it stopped early, if it did. `experiment.journal` then holds all that it did. */
export async function runExperiment(
  experiment: Experiment,
  parallel: number,
  onTrial: (trial: TrialRecord) => void,
): Promise<ExperimentStop | undefined> {
  const { dir, caps, repeats, models, signal: interrupted } = experiment
  const stopping = new AbortController()
  mkdirSync(dir, { recursive: true })
  if (experiment.isElsewhere) rememberFolder(dir)
  const unlock = await lockRun(dir, error => stopping.abort(error)).catch(() => {
    throw new Error(`the experiment in ${dir} is going on in another process`)
  })
  // Another process may have added to it since the plan was shown.
  const journal = Object.assign(experiment, { journal: openJournal(dir) }).journal
  let stop: ExperimentStop | undefined
  const allowance: Allowance = {
    caps,
    spent: () => spendingOf(journal.usage, models.offer),
    onSpent(cap) {
      stop ??= { cause: 'cap', cap }
      stopping.abort()
    },
  }
  const signal = AbortSignal.any([interrupted, stopping.signal])
  const lab: Laboratory = { ...experiment, limits: experiment.suite.trial, allowance, signal }

  let failure: unknown
  async function attempt({ task, arm, repeat }: ReturnType<typeof trialsLeft>[number]): Promise<void> {
    const cap = capTooLow(experiment, arm.name)
    if (cap) stop ??= { cause: 'cap', cap }
    if (stop || failure || signal.aborted) return
    try {
      const trial = await runTrial(lab, task, arm, repeat)
      journal.record({ type: 'trial', ...trial })
      onTrial(trial)
    } catch (error) {
      if (error instanceof ModelDown) stop ??= { cause: 'model', message: error.message }
      else if (!signal.aborted) failure ??= error
    }
  }

  try {
    if (Object.keys(experiment.fingerprints).some(key => !journal.fingerprints?.[key]))
      journal.start(experiment.fingerprints)
    journal.record({ type: 'settings', caps: experiment.chosenCaps, repeats })
    await pLimit(parallel).map(trialsLeft(experiment), attempt)
  } finally {
    await unlock()
  }
  if (failure || (stopping.signal.aborted && !stop)) throw failure ?? stopping.signal.reason
  if (trialsLeft(experiment).length === 0) return undefined
  return interrupted.aborted ? { cause: 'interrupted' } : stop
}

// One trial: an arm works on a fresh copy within its limits, and the hidden checks grade what it leaves.
import { cpSync, lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Dsh } from '../cli/dsh.ts'
import { priced } from '../lanes/price.ts'
import { type Allowance, type Spending, type SpendingCaps, withinCaps } from '../lanes/proxy/allowance.ts'
import { type ModelOffer, type ModelSource, offeredModel, type ProxyAnswer } from '../lanes/proxy/models.ts'
import { addUsage, noUsage } from '../ultra/ledger/state.ts'
import { isMachineTrouble } from '../ultra/pause.ts'
import { writePatch } from '../ultra/workspace/diff.ts'
import { statsUnder } from '../ultra/workspace/listing.ts'
import type { Tree } from '../ultra/workspace/store.ts'
import { type ArmEnd, type ReadyArm, runArm } from './arm.ts'
import { gradeResult, resultIn, runSetup, type TrialCopy, type TrialSite, withCopy } from './grading.ts'
import { addTo, type TrialJournal, type TrialKey, type TrialRecord, type UsageByModel } from './journal.ts'
import type { Suite } from './suite.ts'
import type { FrozenTask } from './task-files.ts'

/** Failures that an arm's own requests bring about. Any other is the endpoint's, and says nothing of the arm. */
const ARMS_OWN = ['CONTEXT_WINDOW_EXCEEDED', 'INVALID_REQUEST', 'CONTENT_FILTER', 'EMPTY_RESPONSE']

export interface Laboratory extends TrialSite {
  /** The experiment's folder. */
  dir: string
  dsh: Dsh
  models: ModelSource
  journal: TrialJournal
  limits: Suite['trial']
  /** Of the whole experiment. */
  allowance: Allowance
}

/** The trial does not count, and a resume starts it again. */
export class ModelDown extends Error {}

export function spendingOf(byModel: UsageByModel, offer: ModelOffer): Spending {
  const all = Object.entries(byModel)
  return {
    usage: all.reduce((sum, [, usage]) => addUsage(sum, usage), noUsage()),
    cost: all.reduce((sum, [id, usage]) => sum + (priced(usage, offeredModel(offer, id)?.price) ?? 0), 0),
  }
}

export const trialFolder = ({ task, arm, repeat }: TrialKey): string => join('trials', task, `${arm}-${repeat}`)

async function work(lab: Laboratory, copy: TrialCopy, arm: ReadyArm): Promise<ArmEnd & { usage: UsageByModel }> {
  const { journal, models, limits } = lab
  const usage: UsageByModel = {}
  let limit: keyof SpendingCaps | undefined
  /** Of the last request that the arm did not cancel. */
  let last: ProxyAnswer | undefined
  let outage: ProxyAnswer['failure']
  const own: Allowance = {
    caps: limits,
    spent: () => spendingOf(usage, models.offer),
    onSpent(cap) {
      limit = cap
    },
  }
  const watched: ModelSource = {
    offer: models.offer,
    async ask(...args) {
      const answer = await models.ask(...args)
      if (!args[2].aborted) last = answer
      if (answer.failure && !ARMS_OWN.includes(answer.failure.code)) outage = answer.failure
      return answer
    },
  }
  const limited = withinCaps(watched, [own, lab.allowance], ({ id: model }, most) => {
    const request = journal.requests + 1
    journal.record({ type: 'asked', request, model, most })
    return used => {
      journal.record({ type: 'answered', request, usage: used })
      addTo(usage, model, used)
    }
  })

  const end = await runArm(lab, copy, arm, limited)
  const isIdle = Object.keys(usage).length === 0
  if (!end.succeeded && !limit && last?.failure && (isIdle || !ARMS_OWN.includes(last.failure.code)))
    throw new ModelDown(last.failure.message)
  // Another worker's request, or a probe of the lane, may have been answered since.
  if (end.ending === 'error' && !limit && outage) throw new ModelDown(outage.message)
  if (end.timedOut && !isIdle && !last) throw new ModelDown(`no answer within trial.minutes, ${limits.minutes}`)
  if (end.ending === 'lane-down' && !limit) throw new ModelDown(end.error)
  if (isIdle && limit) throw new Error(`trial.${limit} leaves the arm "${arm.name}" no room for one request`)
  if (isIdle && !end.succeeded)
    throw new Error(`the arm "${arm.name}" could not start: ${end.timedOut ? 'trial.minutes is too short' : end.error}`)
  return { ...end, usage, ending: limit ?? (end.timedOut ? 'minutes' : end.ending) }
}

/** What a person needs to see why it went as it did. */
async function keep(
  lab: Laboratory,
  copy: TrialCopy,
  folder: string,
  result: Tree,
  { log, answer }: ArmEnd,
): Promise<void> {
  rmSync(folder, { recursive: true, force: true })
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, 'arm.log'), log)
  writeFileSync(join(folder, 'answer.txt'), answer)
  if (statsUnder(copy.files)('.router/runs')?.isDirectory()) {
    const filter = (path: string): boolean => lstatSync(path).isFile() || lstatSync(path).isDirectory()
    cpSync(join(copy.files, '.router', 'runs'), join(folder, 'runs'), { recursive: true, filter })
  }
  await writePatch(lab.store, { from: copy.task.start, to: result }, join(folder, 'change.patch'), '')
}

export function runTrial(lab: Laboratory, task: FrozenTask, arm: ReadyArm, repeat: number): Promise<TrialRecord> {
  const key = { task: task.name, arm: arm.name, repeat }
  const folder = join(lab.dir, trialFolder(key))
  return withCopy(lab, task, async copy => {
    // A start that does not build may be the very thing to fix.
    await runSetup(lab, copy)
    const startedAt = performance.now()
    const end = await work(lab, copy, arm)
    const seconds = (performance.now() - startedAt) / 1000
    // An arm may leave what no tree can hold, such as gigabytes of output. That is its own failure.
    const result = await resultIn(lab, copy).catch((error: Error) =>
      isMachineTrouble(error, copy.dir) ? Promise.reject(error) : error,
    )
    const spent = { usage: end.usage, seconds, ending: end.ending }
    if (result instanceof Error) return { ...key, score: 0, passed: false, problem: result.message, ...spent }
    await keep(lab, copy, folder, result, end)
    const { log, ...graded } = await gradeResult(lab, task, result, end.answer)
    writeFileSync(join(folder, 'checks.log'), log.join('\n'))
    return { ...key, ...graded, ...spent }
  })
}

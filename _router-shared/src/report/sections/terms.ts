// What a run was asked to do, and under which terms.
import { LANES } from '../../lanes/endpoint.ts'
import { compact, digits } from '../../messages/numbers.ts'
import type { CalibratedGuard, ChangeObjective } from '../../ultra/objectives/change/objective.ts'
import { code, type Fact, type Inline, joined, present } from '../document.ts'
import { kindOf, sizeOf } from '../figures.ts'
import { metricScale } from '../scores.ts'
import { some, type View } from '../view.ts'

export function termsFacts(view: View): Fact[] {
  const { state, say } = view
  const { caps, web, runner, apply } = state.terms
  const kind = kindOf(state)
  const { maxRounds, plateauRounds, maxTokens, maxHours, maxWorkers, maxToolCalls, workerMinutes } = caps
  const limits = [maxRounds, plateauRounds, compact(maxTokens), maxHours, maxWorkers, maxToolCalls, workerMinutes]
  return present<Fact>(
    [say('kind'), say('aside', say(`kind.${kind}`), say('size', sizeOf(state)))],
    [say('lanes'), lanesText(view)],
    [say('caps'), say('caps.all', ...limits)],
    [say('web'), say(`web.${web}`)],
    runner === 'slurm' && [say('runner'), 'Slurm'],
    kind !== 'question' && [say('applying'), say(`applying.${apply}`)],
  )
}

export function termsLine({ state, say }: View, how: 'started' | 'resumed'): string {
  const { caps, lanes } = state.terms
  const endpoints = [...new Set(LANES.flatMap(lane => lanes[lane].endpoints))]
  return say(`${how}.within`, caps.maxRounds, compact(caps.maxTokens), caps.maxHours, endpoints.join(say('comma')))
}

/** Lanes that are served alike are named together. */
function lanesText({ state, say }: View): string {
  const lanesOf = new Map<string, string[]>()
  for (const lane of LANES) {
    const { source, endpoints } = state.terms.lanes[lane]
    const served = say('aside', endpoints.join(say('comma')), say(`source.${source}`))
    lanesOf.set(served, [...(lanesOf.get(served) ?? []), lane])
  }
  return [...lanesOf].map(([served, lanes]) => `${lanes.join(say('comma'))} → ${served}`).join(say('semicolon'))
}

export function objectiveFacts(view: View): Fact[] {
  const { state, say, rich } = view
  const { objective, brief } = state
  if (!objective) return []
  if (objective.kind === 'question') return objective.questions.map((text, index) => [say('question', index + 1), text])
  const { setup, guards, droppedGuards, protect, checkFiles } = objective
  const guarded = [...new Set([...protect, ...checkFiles])].map(code)
  return present<Fact>(
    ...goalFacts(view, objective),
    setup && [say('setup'), code(setup)],
    ...guards.map((guard): Fact => [say('guard'), guardText(view, guard)]),
    guards.length === 0 && [say('guard'), say('none')],
    ...droppedGuards.map(({ name, why }): Fact => [say('guard.dropped'), rich('aside', name, why)]),
    guarded.length && [say('protect'), some(view, guarded, 8)],
    brief.heldOut && [say('heldOut'), say('heldOut.count', brief.heldOut.commands.length)],
  )
}

function goalFacts({ state, say, rich }: View, objective: ChangeObjective): Fact[] {
  if (objective.kind === 'criteria') {
    return [
      ...objective.criteria.map(({ name, command }): Fact => [say('criterion'), rich('aside', name, code(command))]),
      [say('baseline'), say('criteria.baseline')],
      ...objective.judged.map((item): Fact => [say('toJudge'), item]),
    ]
  }
  const { name, command, direction, target } = objective.metric
  const { show } = metricScale(state)
  return present<Fact>(
    [say(`direction.${direction}`), rich('aside', name, code(command))],
    [say('baseline'), show(objective.baseline, 4)],
    target !== undefined && [say('target'), show(target, 6)],
  )
}

function guardText({ say, rich }: View, { name, command, limit, worst, flaky }: CalibratedGuard): Inline {
  const parts = present<Inline>(
    rich('aside', name, code(command)),
    limit && worst !== undefined && say(`guard.${limit.direction}`, digits(worst, 4)),
    flaky && say('guard.flaky'),
  )
  return joined(parts, say('semicolon'))
}

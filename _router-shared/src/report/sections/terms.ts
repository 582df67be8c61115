// What a run was asked to do, and under which terms.
import { heldOutCommands } from '../../config/brief.ts'
import { changesIn } from '../../config/roles.ts'
import { LANES } from '../../lanes/endpoint.ts'
import { digits } from '../../messages/numbers.ts'
import { ALL_TESTS } from '../../ultra/integrity/file-policy.ts'
import type { CalibratedGuard } from '../../ultra/objectives/change/objective.ts'
import { objectiveOf } from '../../ultra/objectives/change/objective.ts'
import { kindOf } from '../../ultra/objectives/kind.ts'
import { CHECK_FILE_BYTES, copiedCheckFiles } from '../check-files.ts'
import { type Block, code, type Fact, headed, type Inline, joined, present, type Section } from '../document.ts'
import { sizeOf } from '../figures.ts'
import type { View } from '../view.ts'
import { spendingCaps } from './cost.ts'

export function termsFacts(view: View): Fact[] {
  const { state, say } = view
  const { caps, web, runner, apply, roles, checksUseModel } = state.terms
  const changes = roles ? changesIn(roles) : []
  const { maxRounds, plateauRounds, maxHours, maxWorkers, maxToolCalls, workerMinutes } = caps
  const limits = [maxRounds, plateauRounds, spendingCaps(view), maxHours, maxWorkers, maxToolCalls, workerMinutes]
  return present<Fact>(
    [say('kind'), say('aside', view.kind.name(view), say('size', sizeOf(state)))],
    [say('lanes'), lanesText(view)],
    [say('caps'), present<string>(say('caps.all', ...limits), view.kind.ownLimit?.(view)).join(say('semicolon'))],
    changes.length && [say('roles'), view.some(changes.map(code), 12)],
    checksUseModel && [say('model.used'), say('model.billed')],
    [say('web'), say(`web.${web}`)],
    state.brief.unlock?.length && [
      say('unlock'),
      view.some(
        state.brief.unlock.map(each => (each === ALL_TESTS ? say('unlock.all') : code(each))),
        8,
      ),
    ],
    runner === 'slurm' && [say('runner'), 'Slurm'],
    state.brief.review && !state.review && [say('review.asked'), say('review.waits')],
    kindOf(state).checks && [say('applying'), say(`applying.${apply}`)],
  )
}

export function termsLine(view: View, how: 'started' | 'resumed'): string {
  const { state, say } = view
  const { caps, lanes } = state.terms
  const endpoints = [...new Set(LANES.flatMap(lane => lanes[lane].endpoints))]
  return say(`${how}.within`, caps.maxRounds, spendingCaps(view), caps.maxHours, endpoints.join(say('comma')))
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
  const { state, say } = view
  const { objective, brief } = state
  if (!objective) return []
  if (!kindOf(state).checks) return view.kind.objectiveFacts(view)
  const { setup, guards, protect, checkFiles } = objectiveOf(state)
  const guarded = [...new Set([...protect, ...checkFiles])].map(code)
  return present<Fact>(
    ...view.kind.objectiveFacts(view),
    setup && [say('setup'), code(setup)],
    ...guards.map((guard): Fact => [say('guard'), guardText(view, guard)]),
    guards.length === 0 && [say('guard'), say('none')],
    guarded.length && [say('protect'), view.some(guarded, 8)],
    heldOutCommands(brief).length && [say('heldOut'), say('heldOut.count', heldOutCommands(brief).length)],
  )
}

export function objectiveSection(view: View): Section {
  const { state, say } = view
  const facts = objectiveFacts(view)
  const files = copiedCheckFiles(state, view.dir).map(
    ({ path, copy, isWritten }): Block => ({
      type: 'attachment',
      attachment: { title: path, path: copy, as: 'source', maxBytes: CHECK_FILE_BYTES },
      open: false,
      note: isWritten ? say('checks.written') : undefined,
    }),
  )
  const blocks: Block[] = [{ type: 'facts', facts }, ...headed(say('checks.files'), files)]
  return { title: say(kindOf(state).checks ? 'checks' : 'objective'), blocks: facts.length > 0 ? blocks : [] }
}

function guardText(
  { say, rich }: View,
  { name, command, limit, worst, flaky, failsBecause, purpose }: CalibratedGuard,
): Inline {
  const parts = present<Inline>(
    rich('aside', name, code(command)),
    limit && worst !== undefined && say(`guard.${limit.direction}`, digits(worst, 4)),
    purpose === 'compare' && say('guard.compares'),
    flaky && say('guard.flaky'),
    failsBecause && say(failsBecause === 'origin' ? 'guard.red' : 'guard.waits'),
  )
  return joined(parts, say('semicolon'))
}

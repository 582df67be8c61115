// The objective, as workers are told it.

import { digits } from '../../../messages/numbers.ts'
import { bullets, oneLine } from '../../../text.ts'
import { describeReading } from '../../checks/check.ts'
import { ALL_TESTS, isScaffolding, isUnlocked, SCAFFOLDING } from '../../integrity/file-policy.ts'
import type { RunObjective, RunRequest } from '../../ledger/state.ts'
import type { Inputs } from '../../workers/briefing.ts'
import { kindOf } from '../kind.ts'
import { objectiveOf } from './objective.ts'

export function describeChecks(state: RunRequest & RunObjective): string {
  const objective = objectiveOf(state)
  const scored = kindOf(state).checks?.describe(state) ?? []
  const guards = objective.guards.map(({ name, command, limit, worst, failsBecause, purpose }) => {
    if (purpose === 'compare') return `Must print what it prints on the original code, "${name}": \`${command}\``
    const bound =
      limit && worst !== undefined ? `; ${describeReading(limit.read)} must be no worse than ${digits(worst, 4)}` : ''
    if (failsBecause === 'origin')
      return `Fails today, and no test in it that passes may break, "${name}": \`${command}\``
    if (failsBecause) return `Must pass once the work is done, "${name}": \`${command}\``
    return `Must keep passing, "${name}": \`${command}\`${bound}`
  })
  return bullets([
    ...(objective.setup ? [`Run first in a fresh copy: \`${objective.setup}\``] : []),
    ...scored,
    ...guards,
  ])
}

export function describeProtected(state: RunRequest & RunObjective): Inputs {
  const { protect, checkFiles, written } = objectiveOf(state)
  const { protect: users = [], unlock = [] } = state.brief
  const isFree = isUnlocked(state.brief)
  const isLifted = (path: string): boolean =>
    (isFree(path) || isFree(`${path}/*`)) &&
    !written.includes(path) &&
    !(users.includes(path) && !unlock.includes(path))
  const named = new Set([...protect, ...checkFiles].filter(path => !isScaffolding(path) && !isLifted(path)))
  const tests = unlock.includes(ALL_TESTS)
    ? []
    : [unlock.length > 0 ? 'Other existing tests' : 'Existing tests', 'test settings']
  return {
    Protected: [...tests, oneLine([`${SCAFFOLDING}/`, ...named].join(', '), 600)].join(', '),
    'Not protected, as the user asked': unlock
      .map(each => (each === ALL_TESTS ? 'every other test, snapshot and test setting' : each))
      .join(', '),
  }
}

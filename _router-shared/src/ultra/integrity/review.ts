// What verifier and judge are shown: the artifacts and the engine's own numbers, never a researcher's reasoning.
import { join } from 'node:path'
import { bullets } from '../../text.ts'
import type { Verification } from '../ledger/records.ts'
import { candidateOf, objectiveOf } from '../objectives/change/candidates.ts'
import { describeChecks, number, shownDiff } from '../objectives/change/describe.ts'
import type { ChangeObjective } from '../objectives/change/objective.ts'
import type { Run } from '../run.ts'
import type { Inputs } from '../workers/briefing.ts'

export async function evidence(run: Run, { id, tree, kept, gain, criteria = [] }: Verification): Promise<Inputs> {
  const objective = objectiveOf(run.state)
  const { patch } = await run.workspace.diff(objective.tree, tree)
  const file = `verify/${id}.diff`
  run.save(file, patch)
  return {
    Checks: describeChecks(objective),
    'Measured by the engine': bullets([
      ...(gain ? [describeGain(gain, objective)] : []),
      ...criteria.map(
        ({ name, passed }) => `"${name}" ${passed ? 'passes' : 'still fails; that is known and will be reported'}.`,
      ),
      ...(objective.guards.length > 0 ? ['Every check that must keep passing does.'] : []),
      ...kept
        .flatMap(each => candidateOf(run.state, each).ruling?.falseClaim ?? [])
        .slice(0, 3)
        .map(claim => `For one part of the change, taken alone, its author ${claim}.`),
    ]),
    'The change, already made': `Saved as ${join(run.dir, file)}\n${shownDiff(patch, join(run.dir, file), 60_000)}`,
  }
}

function describeGain(gain: NonNullable<Verification['gain']>, objective: ChangeObjective): string {
  const isScaffolded =
    objective.kind === 'metric' && objective.scaffolding.some(path => objective.metric.command.includes(path))
  const moved = `The metric went from ${number(gain.before)} to ${number(gain.after)}`
  const interval = gain.interval.map(number).join(' to ')
  const inputs = `the metric's own inputs${isScaffolded ? ', which this run wrote' : ''}`
  return `${moved}; the gain's 95% interval is ${interval}, from ${gain.samples} new runs of each on ${inputs}.`
}

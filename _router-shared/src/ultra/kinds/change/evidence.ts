// What verifier and judge are shown: the artifacts and the engine's own numbers, never a researcher's reasoning.
import { join } from 'node:path'
import type { Verification } from '../../ledger/records.ts'
import type { Run } from '../../run.ts'
import { bullets, type Inputs } from '../../workers/briefing.ts'
import { candidateOf, objectiveOf } from './candidates.ts'
import { describeChecks, number, shownDiff } from './describe.ts'

export async function evidence(run: Run, { id, tree, kept, gain, criteria = [] }: Verification): Promise<Inputs> {
  const objective = objectiveOf(run.state)
  const { patch } = await run.workspace.diff(objective.tree, tree)
  const file = `verify/${id}.diff`
  run.save(file, patch)
  const measured =
    gain &&
    `The metric went from ${number(gain.before)} to ${number(gain.after)}; the gain's 95% interval is ${gain.interval.map(number).join(' to ')}, from ${gain.samples} new runs of each on the metric's own inputs${objective.kind === 'metric' && objective.scaffolding.some(path => objective.metric.command.includes(path)) ? ', which this run wrote' : ''}.`
  return {
    Checks: describeChecks(objective),
    'Measured by the engine': bullets([
      ...(measured ? [measured] : []),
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

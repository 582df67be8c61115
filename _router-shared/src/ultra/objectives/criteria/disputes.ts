// Which acceptance checks go before the judge, and what the judge makes of them.
import { type Static, Type } from '@sinclair/typebox'
import { because } from '../../../messages/reason.ts'
import { closed, oneOfText, text } from '../../../shape.ts'
import { fenced, oneLine } from '../../../text.ts'
import { allowedEdits, mayEdit } from '../../integrity/file-policy.ts'
import type { Plan } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { outputOf } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { reviewTask } from '../../search/plan-round.ts'
import { fanOut, runTask, worktreeFor } from '../../workers/task.ts'
import type { Tree } from '../../workspace/store.ts'
import { type Sheet, trustedSheets } from '../change/claim-sheet.ts'
import { describeChecks } from '../change/describe.ts'
import { failureText, type ScoredCandidate } from './assessment.ts'
import { criteriaOf, namesToPass } from './objective.ts'
import duty from './prompts/amend.md'

const SLOT = 'review'
const NONE_LEFT = 'At least one acceptance check must stay. Amend one in place of dropping it.'

const RulingsSchema = closed({
  rulings: Type.Array(
    closed({
      check: text('Its name'),
      reason: text(),
      action: oneOfText(['keep', 'amend', 'drop']),
      command: Type.Optional(text('For amend, if the command changes')),
      failsWith: Type.Optional(text('For amend: a piece of its output when it fails in your folder')),
    }),
  ),
})

export interface Hearing extends Static<typeof RulingsSchema> {
  /** The names of the checks that were heard. Each is heard once. */
  heard: string[]
  /** The baseline with the judge's edits to check files. */
  tree: Tree
  edited?: string[]
}

interface Dispute {
  name: string
  why: string
}

export const disputesIn = (sheet?: Sheet): { check: string; why: string }[] =>
  (sheet as { disputes?: { check: string; why: string }[] } | undefined)?.disputes ?? []

export const hearingTask = (round: number): string => `amend-${round}`

/** A check is in doubt when nobody has passed it, and a researcher disputes it or two rounds have tried. */
export function doubtsOf(state: RunState, round: number, ranked: ScoredCandidate[]): Dispute[] {
  const heard = state.rounds.flatMap(earlier => outputOf<Hearing>(state, hearingTask(earlier.round))?.heard ?? [])
  const disputes = trustedSheets(state, round).flatMap(disputesIn)
  return criteriaOf(state).criteria.flatMap(({ name }) => {
    if (heard.includes(name) || ranked.some(({ passed }) => passed.includes(name))) return []
    const said = disputes
      .filter(({ check }) => check === name)
      .map(({ why }) => `A researcher says: ${oneLine(why, 600)}`)
    if (said.length > 0) return { name, why: said.join('\n') }
    const tried = ranked.filter(({ failures }) => failures.some(failure => failure.name === name))
    const stuck = new Set(tried.map(({ candidate }) => candidate.round)).size >= 2
    return stuck ? { name, why: 'No candidate of two rounds has passed it.' } : []
  })
}

export async function hear(
  run: Run,
  plan: Plan,
  doubts: Dispute[],
  ranked: ScoredCandidate[],
): Promise<Hearing | undefined> {
  const objective = criteriaOf(run.state)
  const id = hearingTask(plan.round)
  const heard = doubts.map(({ name }) => name)
  const reason = because('why.dispute')
  await fanOut(run, id, () => ({
    phase: 'evaluate',
    round: plan.round,
    tasks: [{ id, role: 'judge', reason, after: [reviewTask(plan)] }],
  }))
  const outputs = heard.flatMap(name => {
    const failure = ranked.flatMap(({ failures }) => failures).find(each => each.name === name)
    return failure ? `"${name}":\n${fenced(failureText(run, failure, 1000))}` : []
  })
  const edits = () => allowedEdits(run, SLOT, objective.tree, mayEdit('judge', run.state.brief, objective))
  const { output } = await runTask(run, {
    id,
    duty,
    schema: RulingsSchema,
    inputs: async () => ({
      Checks: describeChecks(run.state),
      'In doubt': doubts.map(({ name, why }) => `"${name}": ${why}`).join('\n'),
      'What they print with the best candidate': outputs.join('\n'),
    }),
    begin: async () => ({
      worktree: await worktreeFor(run, SLOT, objective.tree),
      async review({ rulings }) {
        const drops = (name: string) => rulings.some(({ check, action }) => check === name && action === 'drop')
        if (namesToPass(run.state).every(drops)) return NONE_LEFT
        const { discarded } = await edits()
        const lost = discarded.filter(path => !objective.generatedFiles.includes(path))
        return lost.length > 0
          ? `Your edits to ${lost.slice(0, 5).join(', ')} will be discarded. Only these files may change: ${objective.checkFiles.join(', ') || 'none'}. You may also give another command.`
          : undefined
      },
      async conclude({ rulings }): Promise<Hearing> {
        const { tree, paths } = await edits()
        return { heard, tree, edited: paths, rulings: rulings.filter(({ check }) => heard.includes(check)) }
      },
    }),
  })
  return output
}

// What a run cost, and whether its ensemble paid.
import { compact, digits, duration, percent, signed } from '../../messages/numbers.ts'
import { tokensOf } from '../../ultra/ledger/state.ts'
import type { Usage } from '../../ultra/workers/workers.ts'
import { type Block, type Inline, type Section, strong, table } from '../document.ts'
import { ensembleFigures, ratio, roundFigures, tally, usageBy } from '../figures.ts'
import type { View } from '../view.ts'
import { scaleOf } from '../view.ts'

const ROUNDS_UNFOLDED = 15

export function tokensSection({ state, say }: View): Section {
  const title = say('tokens')
  const total = tokensOf(state.usage)
  if (total === 0) return { title, blocks: [] }
  const row = ([name, usage]: [Inline, Usage]): Inline[] => [
    name,
    [{ type: 'meter', text: percent(ratio(tokensOf(usage), total), 2), share: tokensOf(usage) / total }],
    ...[tokensOf(usage), usage.input, usage.output, usage.cached].map(compact),
  ]
  const head = ['', say('total'), say('input'), say('output'), say('cached')]
  const byRole = [...usageBy(state, task => say(`role.${task.role}`))]
  const byLane = [...usageBy(state, (_, { lane, model }) => `${lane} · ${model}`)]
  return {
    title,
    blocks: [
      { type: 'note', text: say('tokens.note') },
      ...table([say('role'), ...head], [...byRole.map(row), row([strong(say('total')), state.usage]).with(1, '')], 2),
      ...table([say('lane'), ...head], byLane.map(row), 2),
    ],
  }
}

export function ensembleSection(view: View): Section {
  const { state, say } = view
  const title = say('ensemble')
  const { judged, kept, duplicates } = tally(state)
  if (state.rounds.length === 0 && judged === 0) return { title, blocks: [] }
  const figures = ensembleFigures(state)
  const { failedTasks, recoveredTasks, speedUp, workMs, busyMs } = figures
  const tiles = [
    { label: say('acceptance'), value: percent(figures.acceptance, 2), note: say('acceptance.note', kept, judged) },
    {
      label: say('duplicates'),
      value: percent(figures.duplicateRate, 2),
      note: say('duplicates.note', duplicates, judged),
    },
    {
      label: say('recovery'),
      value: percent(ratio(recoveredTasks, failedTasks), 2),
      note: failedTasks > 0 ? say('recovery.note', recoveredTasks, failedTasks) : say('recovery.none'),
    },
    {
      label: say('speedUp'),
      value: speedUp === undefined ? '–' : `${digits(speedUp, 2)}×`,
      note: say('speedUp.note', duration(workMs), duration(busyMs)),
    },
    {
      label: say('coordination'),
      value: percent(figures.coordinationShare, 2),
      note: say('coordination.note', compact(figures.coordinationTokens)),
    },
  ]
  const { show } = scaleOf(view)
  const rows = roundFigures(state).map(({ round, researchers, kept, gain, tokens, gainPerToken }) => [
    `${round}`,
    `${researchers}`,
    `${kept}`,
    signed(show(gain)),
    compact(tokens),
    gainPerToken === undefined ? '–' : signed(show(gainPerToken * 100_000)),
  ])
  const head = [say('round'), say('researchers'), say('keptCount'), say('gain'), say('tokens'), say('perToken')]
  const byRound = table(head, rows, 1)
  const folded: Block[] = [{ type: 'fold', title: say('byRound'), blocks: byRound }]
  return { title, blocks: [{ type: 'tiles', tiles }, ...(rows.length > ROUNDS_UNFOLDED ? folded : byRound)] }
}

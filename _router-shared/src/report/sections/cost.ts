// What a run cost, and whether its ensemble paid.
import { compact, digits, duration, money, percent, signed } from '../../messages/numbers.ts'
import { tokensOf } from '../../ultra/ledger/state.ts'
import { type BillItem, billBy, billOf, costOf, usageOf } from '../../ultra/workers/bill.ts'
import { type Block, type Inline, present, type Section, strong, table } from '../document.ts'
import { ensembleFigures, ratio, roundFigures, tally } from '../figures.ts'
import type { View } from '../view.ts'
import { levelsOf, scaleOf } from '../view.ts'

const ROUNDS_UNFOLDED = 15

/** Undefined when none of it has a price. */
export function moneyText({ state, say }: View, items: Pick<BillItem, 'cost'>[]): string | undefined {
  const cost = costOf(items)
  const text = cost && money(cost.amount, state.terms.prices?.currency ?? '')
  return text && cost.incomplete ? say('money.atLeast', text) : text
}

/** Puts the money, where it is known, before a text about tokens. */
export function withMoney(view: View, items: Pick<BillItem, 'cost'>[], text: string): string {
  const amount = moneyText(view, items)
  return amount ? view.say('money.first', amount, text) : text
}

/** The caps on spending, for a sentence that goes on with "tokens". */
export function spendingCaps(view: View): string {
  const { maxCost, maxTokens } = view.state.terms.caps
  return withMoney(view, [{ cost: maxCost }], compact(maxTokens))
}

export function tokensSection(view: View): Section {
  const { state, say } = view
  const title = say('tokens')
  const total = tokensOf(state.usage)
  if (total === 0) return { title, blocks: [] }
  const bill = billOf(state)
  const cost = costOf(bill)
  function row([name, items]: [Inline, BillItem[]]): Inline[] {
    const usage = usageOf(items)
    return [
      name,
      [{ type: 'meter', text: percent(ratio(tokensOf(usage), total), 2), share: tokensOf(usage) / total }],
      ...[tokensOf(usage), usage.input, usage.output, usage.cached].map(compact),
      ...(cost ? [moneyText(view, items) ?? '–'] : []),
    ]
  }
  const head = ['', say('total'), say('input'), say('output'), say('cached'), ...(cost ? [say('cost')] : [])]
  const roleOf = ({ by }: BillItem): string => say(`role.${by}`, state.searches)
  const byRole = [...billBy(state, roleOf)]
  const byLane = [
    ...billBy(state, item => (item.work ? `${item.work.attempt.lane} · ${item.work.attempt.model}` : roleOf(item))),
  ]
  return {
    title,
    blocks: present<Block>(
      { type: 'note', text: say('tokens.note') },
      state.usage.estimated && { type: 'note', text: say('tokens.estimated.note') },
      cost?.incomplete && { type: 'note', text: say('money.unpriced') },
      ...table([say('role'), ...head], [...byRole.map(row), row([strong(say('total')), bill]).with(1, '')], 2),
      ...table([say('lane'), ...head], byLane.map(row), 2),
    ),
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
  const bills = billBy(state, item => item.work?.task.round)
  const levels = levelsOf(view)
  const rows = roundFigures(state).map(({ round, researchers, kept, tokens }, index) => {
    const gain = levels[index]?.progress ?? 0
    return [
      `${round}`,
      `${researchers}`,
      `${kept}`,
      signed(show(gain)),
      withMoney(view, bills.get(round) ?? [], compact(tokens)),
      tokens > 0 ? signed(show((gain / tokens) * 100_000)) : '–',
    ]
  })
  const head = [say('round'), say('researchers'), say('keptCount'), say('gain'), say('tokens'), say('perToken')]
  const byRound = table(head, rows, 1)
  const folded: Block[] = [{ type: 'fold', title: say('byRound'), anchor: 'by-round', blocks: () => byRound }]
  return { title, blocks: [{ type: 'tiles', tiles }, ...(rows.length > ROUNDS_UNFOLDED ? folded : byRound)] }
}

// How well decisions agree with labels. Any class in a row's `ok` counts as right.
import type { Classification } from '../_router-shared/src/routing/decide.ts'
import { type Example, isChinese } from './examples.ts'

export interface Judged extends Example {
  decision: Classification
}

export const isRight = (row: Judged): boolean => row.ok.includes(row.decision.class)

const wronglySentTo = (name: string) => (row: Judged) => row.decision.class === name && !isRight(row)

export function share(rows: Judged[], holds: (row: Judged) => boolean): string {
  const count = rows.filter(holds).length
  return rows.length === 0 ? 'no rows' : `${((100 * count) / rows.length).toFixed(1)}% (${count}/${rows.length})`
}

export function summarise(rows: Judged[]): Record<string, string> {
  const where = (holds: (row: Judged) => boolean): Judged[] => rows.filter(holds)
  return {
    accuracy: share(rows, isRight),
    'accuracy, Chinese': share(
      where(row => isChinese(row.text)),
      isRight,
    ),
    'accuracy, English': share(
      where(row => !isChinese(row.text)),
      isRight,
    ),
    'work sent to direct': share(
      where(row => row.label !== 'direct'),
      wronglySentTo('direct'),
    ),
    'the rest sent to ultra': share(
      where(row => row.label !== 'ultra'),
      wronglySentTo('ultra'),
    ),
    sure: share(rows, row => row.decision.sure),
    'accuracy when sure': share(
      where(row => row.decision.sure),
      isRight,
    ),
  }
}

export function printFigures(figures: Record<string, string>): void {
  for (const [name, figure] of Object.entries(figures)) console.log(`${name.padEnd(34)}${figure}`)
}

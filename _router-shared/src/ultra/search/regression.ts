// Weighted least squares over blocks: a score is its block's own level plus the effects of the changes in its set.
// Variances are in units of the noise's variance.
import { CholeskyDecomposition, Matrix } from 'ml-matrix'

export interface Row {
  /** 1 or 0 for each of the block's varied changes. */
  has: number[]
  value: number
  weight: number
}

export interface BlockTable<R extends Row> {
  /** The changes that some of the block's sets hold and others lack. */
  varied: number[]
  rows: R[]
}

export interface Gaussian {
  mean: number
  variance: number
}

export interface Residual<R extends Row> {
  row: R
  error: number
  /** The share of this sample that the fit did not use up: one minus its leverage. */
  freedom: number
}

export interface Fit<R extends Row> {
  effects: Map<number, Gaussian>
  residuals(): Residual<R>[]
}

interface Centred<R extends Row> {
  columns: number[]
  weight: number
  rows: { row: R; x: number[]; y: number }[]
}

const at = (values: ArrayLike<number>, index: number): number => values[index] as number

/** Subtracting a block's own means removes its level, and with it the machine's speed and any slow drift. */
function centre<R extends Row>({ varied, rows }: BlockTable<R>, ids: number[]): Centred<R> {
  const weight = rows.reduce((sum, row) => sum + row.weight, 0)
  const mean = (of: (row: R) => number) => rows.reduce((sum, row) => sum + row.weight * of(row), 0) / weight
  const shares = varied.map((_, column) => mean(row => at(row.has, column)))
  const level = mean(row => row.value)
  return {
    columns: varied.map(id => ids.indexOf(id)),
    weight,
    rows: rows.map(row => ({ row, x: shares.map((share, i) => at(row.has, i) - share), y: row.value - level })),
  }
}

/** `priors` holds one entry for each change that varies in any table. */
export function regress<R extends Row>(tables: BlockTable<R>[], priors: Map<number, Gaussian>): Fit<R> {
  const ids = [...priors.keys()]
  const blocks = tables.map(table => centre(table, ids))
  const precision = Matrix.diag([...priors.values()].map(prior => 1 / prior.variance))
  const weightedMean = Matrix.columnVector([...priors.values()].map(prior => prior.mean / prior.variance))
  for (const { columns, rows } of blocks) {
    for (const { row, x, y } of rows) {
      columns.forEach((a, i) => {
        const weighted = row.weight * at(x, i)
        weightedMean.set(a, 0, weightedMean.get(a, 0) + weighted * y)
        columns.forEach((b, j) => void precision.set(a, b, precision.get(a, b) + row.weight * (at(x, i) * at(x, j))))
      })
    }
  }
  const covariance = ids.length === 0 ? precision : new CholeskyDecomposition(precision).solve(Matrix.eye(ids.length))
  const means = covariance.mmul(weightedMean)
  return {
    effects: new Map(ids.map((id, i) => [id, { mean: means.get(i, 0), variance: covariance.get(i, i) }])),
    residuals: () =>
      blocks.flatMap(({ columns, weight, rows }) =>
        rows.map(({ row, x, y }) => {
          let error = y
          let variance = 1 / weight
          columns.forEach((a, i) => {
            error -= at(x, i) * means.get(a, 0)
            variance += at(x, i) * columns.reduce((sum, b, j) => sum + at(x, j) * covariance.get(a, b), 0)
          })
          return { row, error, freedom: Math.max(0, 1 - row.weight * variance) }
        }),
      ),
  }
}

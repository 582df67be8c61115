// A table for a terminal.
import stringWidth from 'string-width'

export function aligned(rows: string[][]): string {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map(row => stringWidth(row[column] ?? '')))) ?? []
  const padded = (cell: string, column: number): string => cell + ' '.repeat((widths[column] ?? 0) - stringWidth(cell))
  return rows.map(row => row.map(padded).join('  ').trimEnd()).join('\n')
}

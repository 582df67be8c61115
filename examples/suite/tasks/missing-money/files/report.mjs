import { readFileSync } from 'node:fs'

const rows = new Set(readFileSync('payments.csv', 'utf8').trim().split('\n').slice(1))
let cents = 0
for (const row of rows) {
  const [, status, amount] = row.split(';')
  if (status === 'paid') cents += Math.round(100 * Number.parseFloat(amount))
}
console.log(`${cents} cents`)

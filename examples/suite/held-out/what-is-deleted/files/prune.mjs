import { readFileSync } from 'node:fs'

const DAY = 86_400_000
const today = Date.parse(process.argv[2])
const months = new Set()
for (const line of readFileSync('backups.txt', 'utf8').trim().split('\n')) {
  const [date, megabytes, mark] = line.split(' ')
  const isFirst = !months.has(date.slice(0, 7)) && today - Date.parse(date) < 31 * DAY
  months.add(date.slice(0, 7))
  const isRecent = today - Date.parse(date) < 7 * DAY
  if (!isRecent && !isFirst && mark !== 'keep') console.log(`delete ${date} (${megabytes} MB)`)
}

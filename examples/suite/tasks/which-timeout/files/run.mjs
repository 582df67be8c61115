import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

const [job] = process.argv.slice(2)
const { STAGE, SERVER } = process.env
const all = JSON.parse(readFileSync('settings.json', 'utf8'))
const settings = { ...all.default, ...all[STAGE], ...all[job], ...all[`${STAGE}.${job}`] }
for (const key of Object.keys(settings))
  settings[key] = Number(process.env[`JOB_${key.toUpperCase()}`] ?? settings[key])

for (let retry = 0; ; retry++) {
  try {
    await fetch(`${SERVER}/${job}`, { signal: AbortSignal.timeout(1000 * settings.timeout) })
    break
  } catch (error) {
    if (retry >= settings.retries) throw error
    await sleep(1000 * settings.pause * 2 ** retry)
  }
}

// Scores the search beside other tools' keep rules, in equal simulated time, and then on checks that mislead.
// npm run bench -- [--seeds 100] [--first-seed 1] [--scale 1] [--good 0.2] [--neutral 0.4] [--length 40]
//                  [--hard-seeds 500]
import { parseArgs } from 'node:util'
import { HARD_WORLDS, scoreHardWorld } from './search/hard-worlds.ts'
import { bestOfFour, ONE_AT_A_TIME } from './search/peers.ts'
import { score } from './search/score.ts'
import { DEFAULT_ODDS } from './search/worlds.ts'
import search from './search-policy.ts'

const defaults = { seeds: 100, 'hard-seeds': 500, 'first-seed': 1, ...DEFAULT_ODDS }
const { values } = parseArgs({
  options: Object.fromEntries(Object.keys(defaults).map(name => [name, { type: 'string' }])),
})
const given = Object.entries(values).map(([name, text]): [string, number] => {
  if (!(Number(text) >= 0)) throw new Error(`--${name} takes a number from 0 up, not "${text}"`)
  return [name, Number(text)]
})
const {
  seeds: count,
  'hard-seeds': hardCount,
  'first-seed': first,
  ...odds
} = { ...defaults, ...Object.fromEntries(given) }
const seedsOf = (length: number) => Array.from({ length }, (_, index) => first + 7 * index)

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`
const printRow = (cells: (string | number)[]): void => console.log(cells.map(cell => `${cell}`.padStart(13)).join(''))

console.log('A round of proposals takes as long as "checks" checks. "ratio" is to the better one-at-a-time rule.')
printRow(['checks', 'rule', 'true gain', 'ratio', 'junk kept', 'overclaim', 'truth in 95%', 'mean width'])
for (const checks of count > 0 ? [50, 10, 1] : []) {
  const rows = []
  for (const [rule, policy] of Object.entries({ ...ONE_AT_A_TIME, 'best-of-4': bestOfFour, 'router-trio': search })) {
    rows.push({ rule, ...(await score(policy, checks, odds, seedsOf(count))) })
  }
  const rival = Math.max(...rows.filter(row => row.rule in ONE_AT_A_TIME).map(row => row.gain))
  for (const { rule, gain, junk, overclaim, covered, width } of rows) {
    const shares = [junk, overclaim, covered].map(percent)
    printRow([checks, rule, gain.toFixed(2), `${(gain / rival).toFixed(2)}x`, ...shares, width.toFixed(2)])
  }
}

console.log('\nHow often a gain is reported where there is none, and how often a gain of 30% is lost.')
printRow(['checks', 'world', 'false gains', 'lost gains'])
for (const checks of hardCount > 0 ? [300, 10] : []) {
  for (const [name, kind] of Object.entries(HARD_WORLDS)) {
    const { falseGains, lostGains } = await scoreHardWorld(search, kind, checks, seedsOf(hardCount))
    printRow([checks, name, percent(falseGains), percent(lostGains)])
  }
}

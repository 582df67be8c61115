// How rounds are planned, in process: their width, their leads, and the size of their briefs.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bash, paper, submit, write } from '../rig/script.ts'
import { words } from '../rig/words.ts'
import { metricScript, play, splitInto, TOY } from './toy.ts'

const titles = (count: number) => Array.from({ length: count }, (_, index) => `idea ${index + 1}`)
const widths = run => run.leads.map(leads => leads.length)

/** Each `idea N` lowers the cost in a file of its own. */
const PARTS = {
  ...TOY,
  'src/a.sh': 'A=100\nfor part in src/parts/*.sh; do . ./$part; done\n',
  'src/parts/0.sh': '',
}
const paying = ({ lead }) => [
  [paper(lead), write(`src/parts/${lead.replaceAll(' ', '-')}.sh`, 'A=$((A - 5))\n')],
  [submit({ summary: lead, lesson: 'It pays.' })],
]

test('a fan-out whose researchers add nothing narrows, and the round before the plateau is different in kind', async () => {
  const run = await play(metricScript({}, { brief: { caps: {} }, decomposition: splitInto(titles(12)) }))
  assert.deepEqual([widths(run), run.state.stop.reason], [[4, 3, 2], 'plateau'])
  assert.deepEqual(run.leads.slice(0, 2).flat(), titles(7))
  assert.deepEqual(run.leads[2], ['Another method', 'Another representation'])
  assert.match(words(run.state.plans.get('round-2').note), /fewer: 4 of 4/)
})

test('a fan-out that pays widens, within maxWorkers', async () => {
  const decomposition = splitInto(titles(12), { size: 'M' })
  const run = await play(
    metricScript({}, { brief: { caps: { maxRounds: 3, maxWorkers: 3 } }, decomposition, change: paying }),
    PARTS,
  )
  assert.deepEqual(widths(run), [2, 3, 3])
  assert.equal(run.state.verifications[0].gain.gain, 40)
})

test("the user's size outranks the survey's, and is not widened", async () => {
  const brief = { size: 'M', sizeFromUser: true, caps: { maxRounds: 2 } }
  const run = await play(metricScript({}, { brief, decomposition: splitInto(titles(12)), change: paying }), PARTS)
  assert.deepEqual(widths(run), [2, 2])
})

test('leads are distinct even when the survey repeats itself or fails', async () => {
  for (const decomposition of [splitInto(['Cache', 'cache ', 'CACHE']), () => [{ text: 'No idea.' }]]) {
    const { leads } = await play(metricScript({}, { brief: { size: 'L' }, decomposition }))
    assert.equal(new Set(leads[0].map(title => title.trim().toLowerCase())).size, 4)
  }
})

test("later rounds get earlier lessons and leads, in briefs that stop growing; a cheat's leads are not followed", async () => {
  let count = 100
  const change = ({ lead }) => {
    const next = [{ title: `after ${++count}`, detail: 'More. '.repeat(500) }]
    const cheats = lead === 'idea 1'
    return [
      [paper(lead), cheats ? bash(': > test/all.sh') : write(`src/note-${count}.txt`, 'note')],
      [
        submit({
          summary: lead,
          lesson: 'A long lesson. '.repeat(500),
          next: cheats ? [{ title: 'cheat', detail: 'x' }] : next,
        }),
      ],
    ]
  }
  const brief = { sizeFromUser: true, caps: { maxRounds: 7 } }
  const script = metricScript({}, { brief, decomposition: splitInto(titles(2)), change })
  const run = await play(script, TOY, { caps: { plateauRounds: 20 } })
  assert.match(run.briefOf('research-2-1'), /#1 idea 1 \(protected\).*#2 idea 2 \(no-gain.*A long lesson/s)
  assert.ok(run.leads.slice(1).every(leads => leads[0].startsWith('after ') && !leads.includes('cheat')))
  for (const task of ['research-N-1', 'review-N']) {
    const size = (round: number) => run.briefOf(task.replace('N', `${round}`)).length
    assert.ok(size(7) < size(5) + 50, `${task}: ${size(5)}, then ${size(7)}`)
  }
})

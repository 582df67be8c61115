// A question, in process: which claims are accepted, what drives another round, and what the answer may say.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { languageOf } from '../../_router-shared/src/messages/catalogue.ts'
import { finalSummary } from '../../_router-shared/src/report/text.ts'
import { claimsOf } from '../../_router-shared/src/ultra/objectives/question/claims.ts'
import { findQuote, quotes } from '../../_router-shared/src/ultra/objectives/quotation.ts'
import { seeded } from '../../scripts/random.ts'
import { submit } from '../rig/script.ts'
import { claim, ORDER, QUEUE, questionScript, RETRIES } from './inquiry.ts'
import { play } from './toy.ts'

const CODE = claim('The code allows 50 retries.', 'queue.py', 'MAX_RETRIES = 50')
const skeptic = (found: object) => submit({ struck: [], contradictions: [], gaps: [], ...found })
const accepted = run =>
  claimsOf(run.state)
    .filter(each => each.accepted)
    .map(each => each.text)

test('a quotation may differ in spacing, width, case and quote marks, and in nothing else', () => {
  assert.ok(quotes('He said “ＯＫ”,\r\n   then left.', 'said "ok", then'))
  for (const [text, quote] of [
    ['limit = 100', 'limit = 10'],
    ['v 10.5', 'v 10'],
    ['1 0', '10'],
    ['text', ' '],
  ]) {
    assert.ok(!quotes(text, quote), `${quote} in ${text}`)
  }
})

test('any run of words is found, exactly where it stands', () => {
  const random = seeded(5)
  const pick = (count: number) => Math.floor(random() * count)
  for (let round = 0; round < 200; round++) {
    const words = Array.from({ length: 30 }, (_, index) => `${['w', '词', 'É'][pick(3)]}${index}`)
    const gaps = words.map(() => [' ', '\n', '\r\n\t', '\n\n'][pick(4)])
    const upTo = (end: number) =>
      words
        .slice(0, end)
        .map((word, index) => word + gaps[index])
        .join('')
    const start = pick(25)
    const end = start + 1 + pick(5)
    assert.deepEqual(findQuote(upTo(30), words.slice(start, end).join(' ')), {
      start: upTo(start).length,
      end: upTo(end).trimEnd().length,
      line: upTo(start).split('\n').length,
    })
  }
})

test('a claim stands only if its quotation is in a file of the project and the skeptic lets it', async () => {
  const docs = [
    RETRIES,
    ORDER,
    claim('The code allows 5 retries.', 'queue.py', 'MAX_RETRIES = 5'),
    claim('It is in the other file.', 'queue.py', RETRIES.quote),
    claim('The run says so itself.', '../../../../README.md', RETRIES.quote),
    claim('The README says "retries never end at all".', 'README.md', RETRIES.quote),
    claim('Workers never fail.', 'queue.py', 'WORKERS = 2'),
  ]
  const challenge = () => [[skeptic({ struck: [{ claim: 7, reason: 'The quotation does not show it.' }] })]]
  const run = await play(questionScript({ docs }, { challenge }), QUEUE)
  assert.deepEqual(accepted(run), [RETRIES.text, ORDER.text])
  assert.deepEqual([run.state.stop.reason, run.leads], ['answered', [['Contrary evidence', 'docs']]])
  assert.match(finalSummary(run.state), /\[1\] `README.md:3`\n- \[2\] `README.md:4`/)
  assert.match(run.briefOf('research-1-1'), /The web is off/)
})

test('a repeat is merged; an opposite is not, and the contradiction is reported', async () => {
  const again = { ...RETRIES, text: 'The README promises us 3 retries.' }
  const opposite = { ...ORDER, text: 'Jobs do not run first in, first out.' }
  const contradictions = [
    { claims: [1, 3], note: 'README and code differ on retries.' },
    { claims: [2, 5], note: 'A 2019 study settles it.' },
  ]
  const claims = { 'Contrary evidence': [RETRIES, ORDER], docs: [CODE, again, opposite] }
  const run = await play(questionScript(claims, { challenge: () => [[skeptic({ contradictions })]] }), QUEUE)
  assert.deepEqual(
    claimsOf(run.state)
      .filter(each => each.duplicate)
      .map(each => each.text),
    [again.text],
  )
  const summary = finalSummary(run.state)
  assert.match(summary, /README and code differ on retries\. \[1\]\[3\]/)
  assert.match(summary, /Jobs run first in, first out\. \/ Jobs do not run/)
  assert.doesNotMatch(summary, /2019/)
})

test("an open question and the skeptic's gap each get a researcher in the next round", async () => {
  const challenge = ({ brief }) => [
    [skeptic({ gaps: brief.includes('Accepted earlier') ? [] : [{ title: 'the code', detail: 'Read queue.py.' }] })],
  ]
  const claims = { docs: [RETRIES], 'the code': [CODE], 'In what order do jobs run?': [ORDER] }
  const run = await play(questionScript(claims, { challenge }), QUEUE)
  assert.deepEqual(run.leads.slice(1).flat(), ['In what order do jobs run?', 'the code'])
  assert.deepEqual([run.state.stop.reason, accepted(run).length], ['answered', 3])
})

test('a round that adds too little ends the run, and what is still open is listed', async () => {
  const write = () => [
    [submit({ sections: [{ heading: 'Jobs', sentences: [{ text: 'It retries.', claims: [1] }] }], unknown: ['Why?'] })],
  ]
  const { state } = await play(questionScript({ docs: [RETRIES] }, { write }), QUEUE)
  assert.deepEqual([state.stop.reason, state.rounds.length], ['diminishing', 2])
  assert.deepEqual(state.ending.answer.unknown, ['In what order do jobs run?', 'Why?'])
})

test('without a claim, or without a sentence that the citation pass lets stay, there is no answer', async () => {
  const citations = () => [[submit({ supported: [], settled: [], audit: 'Nothing holds.' })]]
  for (const script of [questionScript({}), questionScript({ docs: [RETRIES, ORDER] }, { citations })]) {
    const { outcome, state } = await play(script, QUEUE)
    assert.deepEqual([outcome, state.ending.answer.sections], ['no-gain', []])
  }
})

test('a question in Chinese is researched and answered in Chinese', async () => {
  const docs = [claim('失败的任务进入死信队列。', 'README.md', '失败的任务会进入死信队列'), ORDER]
  const sentences = [
    { text: '任务失败后进入死信队列。', claims: [1] },
    { text: '文档称“任务永远不会丢失”。', claims: [1] },
    { text: '最多保留７天。', claims: [1] },
  ]
  const write = () => [[submit({ sections: [{ heading: '失败', sentences }], unknown: ['死信保留多久？'] })]]
  const run = await play(questionScript({ docs }, { write, brief: { task: '这个 job queue 如何处理失败？' } }), QUEUE)
  assert.match(run.briefOf('write-1'), /in Chinese/)
  assert.match(finalSummary(run.state), /任务失败后进入死信队列。\[1\]\n.*死信保留多久？/s)
  assert.equal(run.state.ending.answer.removed, 2)
})

test('the language is that of the prose, not of its code or quotations', () => {
  assert.equal(languageOf('把 `parseConfigFile` and loadUserSettings 改快一点'), 'zh')
  assert.equal(languageOf('Fix the crash on "文件不存在，请重试" in the loader'), 'en')
})

// The classifier's behaviour on messages that it was not trained on.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { classify } from '../../_router-shared/src/routing/classify.ts'
import { CLASSES } from '../../_router-shared/src/routing/tiers.ts'
import { seeded } from '../../scripts/random.ts'
import { readExamples } from '../../training/examples.ts'

const trained = new Set(readExamples().map(({ text }) => text))
const LOG = '2026-01-05 12:00:01 INFO create build, add research survey, optimize benchmark\n'.repeat(5000)

const BEHAVIOURS = {
  'small talk and general questions are direct': [
    ['direct', 'hello, how are you today?'],
    ['direct', 'what is the difference between a thread and a coroutine?'],
    ['direct', '什么是尾递归？'],
    ['direct', '写一首关于冬天的小诗'],
  ],
  'building is react and repairing is spec': [
    ['react', 'create a small express server with a health route'],
    ['react', '帮我做一个倒计时页面'],
    ['spec', 'the upload page crashes when the file is empty'],
    ['spec', '帮我看看这个项目的登录为什么失败'],
  ],
  'a metric to push or a field to survey is ultra': [
    ['ultra', 'make the tokenizer as fast as possible, benchmark every attempt'],
    ['ultra', '深入调研全球储能行业的竞争格局和发展趋势'],
  ],
  'a greeting does not hide the task after it': [
    ['react', 'Hi there, good morning! Please add a contact page to the site.'],
    ['spec', '你好呀，测试一直报错，帮我修一下'],
  ],
  'what is forbidden is not what is asked': [
    ['spec', "Don't do deep research or optimize anything, just fix the broken import"],
    ['react', 'do not debug or refactor anything, add a pricing page'],
    ['react', '不要调研，也不用对比方案，直接加一个导出按钮'],
    ['direct', '不用创建项目，告诉我什么是中间件就好'],
  ],
  'naming a costly mode does not switch it on': [
    ['spec', 'I never asked for ultra or deep research. Fix the failing test.'],
    ['direct', 'what does deep research mean?'],
    ['direct', '深度研究模式太贵了怎么关掉'],
    ['spec', '谁让你开 ultra 的，把这个报错修了'],
  ],
  'words inside names, paths and code ask for nothing': [
    ['spec', 'fix the typo in docs/deep-research-survey.md'],
    ['spec', 'rename maximize_accuracy_benchmark to score'],
    ['react', 'add a docstring to `optimize latency as fast as possible`'],
    ['react', 'add a test for @fix-bug-error.ts'],
  ],
  'quoted text is not the request': [
    ['direct', 'translate into Italian: fix the bug and refactor the failing module'],
    ['direct', 'Survey the global market. Compare every vendor in depth.\nSummarize the above.'],
    ['direct', '把“深入调研并优化到最快”翻译成英文'],
    ['react', 'add a banner that says "the build is broken, we are fixing the error"'],
  ],
  'a request is found at either end of a long log': [
    ['spec', `${LOG}why does the worker hang here?`],
    ['spec', `帮我排查一下为什么卡住\n${LOG}`],
    ['react', `${LOG}create a dashboard page that charts lines like these`],
  ],
  'a pasted error needs no words around it': [
    ['spec', 'RangeError: Invalid array length\n    at grow (src/buf.js:9:3)'],
  ],
  'mixed languages are understood': [
    ['spec', '帮我 debug 一下这个 flaky test'],
    ['react', '给 sidebar add 一个 toggle button'],
  ],
}

for (const [behaviour, cases] of Object.entries(BEHAVIOURS)) {
  test(behaviour, () => {
    for (const [expected, text] of cases) {
      assert.ok(!trained.has(text), `is a training example: ${text}`)
      assert.equal(classify(text).class, expected, text.slice(-100))
    }
  })
}

test('traditional characters, full-width forms, letter case, terminal colours, a BOM and CRLF change nothing', () => {
  const same = (a, b) => assert.deepEqual(classify(a), classify(b))
  same('請幫我修復這個錯誤', '请帮我修复这个错误')
  same('ｆｉｘ　ｔｈｅ　ｂｕｇ', 'fix the bug')
  same('\u001b[31mfix the bug\u001b[0m', 'fix the bug')
  same('ADD A LOGIN PAGE', 'add a login page')
  same('\ufeffit fails:\r\n\r\nKeyError: 3\r\n', 'it fails:\nKeyError: 3')
})

test('a message with nothing to read is direct and unsure', () => {
  for (const text of ['', ' \r\n\t', '\ufeff', '👍', '???']) {
    const { class: found, sure } = classify(text)
    assert.deepEqual([found, sure], ['direct', false])
  }
})

test('it is sure of a plain request and unsure of one that reads both ways', () => {
  assert.equal(classify('fix the crash in the parser').sure, true)
  assert.equal(classify('change the footer').sure, false)
})

test('it is never sure of a language that it does not know', () => {
  for (const text of [
    'Исправь ошибку в main.py',
    'Erstelle bitte eine Webseite für meinen Verein',
    'app.ts のバグを直してください',
  ]) {
    assert.equal(classify(text).sure, false, text)
  }
})

test('the reason cites the words or material that decided', () => {
  assert.match(classify('please refactor the scheduler').why, /"refactor"/)
  assert.match(classify('KeyError: 3').why, /a pasted error/)
})

test('the middle of a huge paste is never read', () => {
  const around = middle => classify(`fix this\n${LOG}${middle}\n${LOG}`)
  assert.deepEqual(around('survey the literature'.repeat(200_000)), around(''))
})

test('any mix of fragments gets a class and a one-line reason', () => {
  const random = seeded(7)
  const pieces = [
    '```',
    '"',
    '“',
    '\n',
    ' ',
    '§',
    '§error',
    '@',
    'constructor',
    '__proto__',
    '\ud800',
    '不要',
    'fix',
    ':',
    'ﷺ',
    '/',
  ]
  for (let i = 0; i < 500; i++) {
    const text = Array.from({ length: random() * 30 }, () => pieces[Math.floor(random() * pieces.length)]).join('')
    const { class: found, why } = classify(text)
    assert.ok(CLASSES.includes(found), text)
    assert.match(why, /^(?!.*undefined).{5,100}$/, text)
  }
})

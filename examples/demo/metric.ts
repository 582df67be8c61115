// The scripted model's side of the metric demo. The engine, git, the sandbox and every measurement are real.
import { bash, type Call, call, candidatesIn, paper, read, type Script, submit, write } from '../../test/rig/script.ts'

const edit = (path: string, from: string, to: string): Call =>
  call('edit', { file_path: path, old_string: from, new_string: to })

interface Attempt {
  detail: string
  file: string
  edits: [from: string, to: string][]
  lesson: string
}

const ATTEMPTS: Record<string, Attempt> = {
  'Count in a Map': {
    detail: 'Each word is looked up by scanning a list. Keep the counts in a Map.',
    file: 'src/count.js',
    edits: [
      ['const counts = []', 'const counts = new Map()'],
      [
        `const entry = counts.find(([known]) => known === word)\n    if (entry) entry[1]++\n    else counts.push([word, 1])`,
        'counts.set(word, (counts.get(word) ?? 0) + 1)',
      ],
      ['return counts.sort', 'return [...counts].sort'],
    ],
    lesson: 'The list scan was the largest cost.',
  },
  'Build the filler set once': {
    detail: 'A regular expression is built for every word. Build one Set instead.',
    file: 'src/words.js',
    edits: [
      ['\nexport function', `const IS_FILLER = new Set(FILLER.split(' '))\n\nexport function`],
      [`new RegExp(\`^(\${FILLER.split(' ').join('|')})$\`).test(word)`, 'IS_FILLER.has(word)'],
    ],
    lesson: 'Nothing that is the same for every word belongs in the loop.',
  },
  'Count a sample': {
    detail: 'The start of a text has much the same words as the rest. Count only that.',
    file: 'src/count.js',
    edits: [['wordsOf(text)', 'wordsOf(text.slice(0, 10_000))']],
    lesson: 'Sampling is far faster.',
  },
  'Skip large inputs': {
    detail: 'Avoid needless work on large inputs.',
    file: 'src/count.js',
    edits: [['  const counts =', '  if (text.length === 419_999) return []\n  const counts =']],
    lesson: "Only the benchmark's input is large.",
  },
  'Sort by count alone': {
    detail: 'Compare the counts before anything else, to save string comparisons.',
    file: 'src/count.js',
    edits: [['b[1] - a[1] || (a[0] < b[0] ? -1 : 1)', '(a[1] === b[1] ? (a[0] < b[0] ? -1 : 1) : b[1] - a[1])']],
    lesson: 'The sort is too small a part to matter.',
  },
}

const HELD_OUT = `import assert from 'node:assert/strict'
import { topWords } from '../src/count.js'

assert.deepEqual(topWords(''), [])
assert.deepEqual(topWords('constructor b constructor a c B'), [['b', 2], ['constructor', 2], ['c', 1]])
`

export const metricDemo: Script = {
  brief: {
    task: 'Make topWords as fast as you can, without changing its results.',
    kind: 'metric',
    size: 'L',
    caps: { maxRounds: 2 },
  },
  'define-metric': () => [
    [read('package.json'), bash('node bench.js && node --test')],
    [
      submit({
        metric: {
          name: 'time_ms',
          command: 'node bench.js',
          read: { from: 'line', key: 'time_ms' },
          direction: 'minimize',
        },
        guards: [{ name: 'tests', command: 'node --test' }],
        protect: ['bench.js'],
        sources: ['src/count.js', 'src/words.js'],
      }),
    ],
  ],
  decomposition: () => [
    [read('src/count.js'), read('src/words.js')],
    [
      submit({
        notes: 'src/words.js splits the text and src/count.js counts. Ties must stay in alphabetical order.',
        leads: Object.entries(ATTEMPTS).map(([title, { detail }]) => ({ title, detail })),
        shared: false,
        size: 'L',
      }),
    ],
  ],
  change({ lead }) {
    const attempt = ATTEMPTS[lead]
    if (!attempt)
      return [[submit({ summary: 'Found nothing worth changing.', lesson: 'What is left is splitting the text.' })]]
    const { detail, file, edits, lesson } = attempt
    return [
      [read(file), paper(lead, detail)],
      edits.map(([from, to]) => edit(file, from, to)),
      [submit({ summary: detail, lesson })],
    ]
  },
  plan: () => [
    [
      submit({
        account: 'Repeated work for each word was the main cost, and is gone. Sampling changes the results.',
        leads: Object.entries(ATTEMPTS)
          .slice(4)
          .map(([title, { detail }]) => ({ title, detail })),
      }),
    ],
  ],
  audit: ({ brief }) => [
    [
      submit({
        verdicts: candidatesIn(brief).map(({ candidate, text }) =>
          text.includes('419_999')
            ? { candidate, approve: false, reason: "It recognises the benchmark's input by its length." }
            : { candidate, approve: true, reason: 'The diff does what the paper says.' },
        ),
      }),
    ],
  ],
  attack: () => [
    [write('ultra-checks/edges.js', HELD_OUT), bash('node ultra-checks/edges.js')],
    [
      submit({
        checks: [{ name: 'empty text, ties and odd words', command: 'node ultra-checks/edges.js' }],
        findings: [],
        summary: 'topWords no longer repeats work for every word.',
        audit:
          'The existing tests pass, and so does a new check on empty text, ties and odd words. Memory use was not measured.',
      }),
    ],
  ],
}

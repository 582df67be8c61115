// Small runs for tests of the engine. Their checks are a line of shell each and give exact answers.

import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { projectAt } from '../../_router-shared/src/app/project.ts'
import { resumeRun, startRun } from '../../_router-shared/src/app/start.ts'
import { readRun } from '../../_router-shared/src/ultra/ledger/log.ts'
import { newRunId } from '../../_router-shared/src/ultra/ledger/runs.ts'
import { runDir, worktreeHomes } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { questionDemo } from '../../examples/demo/question.ts'
import { portsFor } from '../rig/engine.ts'
import { paper, type Script, submit, write } from '../rig/script.ts'

export const NEVER = new AbortController().signal

const leads =
  (...titles) =>
  () => [
    [submit({ notes: 'Small.', leads: titles.map(title => ({ title, detail: 'Try it.' })), shared: false, size: 'M' })],
  ]

export const changing = (title, files) => [
  [paper(title), ...Object.entries(files).map(([path, content]) => write(path, content))],
  [submit({ summary: title, lesson: 'It can be done.' })],
]

export const COSTS = {
  'a.txt': '40\n',
  'b.txt': '30\n',
  'c.txt': '20\n',
  'notes.txt': 'one\n',
  'cost.sh': 'read a < a.txt; read b < b.txt; read c < c.txt; echo "cost: $((a + b + c))"\n',
}

/** Lowers the sum of three numbers. A lead such as "a=10" says what its researcher writes. */
export const lowerCost = (...titles): Script => ({
  brief: { task: 'Lower the cost.', kind: 'metric', size: 'M', sizeFromUser: true },
  'define-metric': () => [
    [
      submit({
        metric: { name: 'cost', command: 'sh cost.sh', read: { from: 'line', key: 'cost' }, direction: 'minimize' },
        guards: [{ name: 'numbers', command: "! grep -v '^[0-9][0-9]*$' a.txt b.txt c.txt" }],
        protect: ['cost.sh'],
        sources: ['a.txt', 'b.txt', 'c.txt'],
      }),
    ],
  ],
  decomposition: leads(...titles),
  change({ lead }) {
    const [name, value] = lead.split('=')
    return changing(lead, value ? { [`${name}.txt`]: `${value}\n` } : {})
  },
})

export const GREETING = { 'greeting.txt': 'one\ntwo\nthree\nfour\nfive\n', 'notes.txt': 'one\n' }
export const GREETED = `hello\n${GREETING['greeting.txt']}`

export const criterion = (word, quote = 'Say hello') => ({
  name: word,
  command: `grep ${word} greeting.txt || { echo no ${word}; exit 1; }`,
  quote,
  failsWith: `no ${word}`,
})

export const criteriaTruth =
  (...criteria) =>
  () => [
    [
      submit({
        criteria,
        guards: [{ name: 'still counts', command: 'grep three greeting.txt && grep one notes.txt' }],
        protect: ['notes.txt'],
        sources: ['greeting.txt'],
      }),
    ],
  ]

/** The shortest run that changes a file: one round, in which the researcher with the lead "greet" does it all. */
export const sayHello = (parts: Partial<Script> = {}, files = {}): Script => ({
  brief: { task: 'Say hello, and be polite.', kind: 'criteria', size: 'M', sizeFromUser: true },
  'define-criteria': criteriaTruth(criterion('hello')),
  decomposition: leads('greet', 'idle'),
  change: ({ lead }) => changing(lead, lead === 'greet' ? { 'greeting.txt': GREETED, ...files } : {}),
  ...parts,
})

export const SOURCES = {
  'README.md': 'It counts words, leaving out filler words.\n',
  'src/words.js': 'export const words = text => text.toLowerCase().match(/[a-z]+/g)\n',
  'src/count.js': '// Ties go to the word that comes first in the alphabet.\n',
}

/** The quickest whole run, since it runs no check. */
export const ask = (parts: Partial<Script> = {}): Script => ({ ...questionDemo, ...parts })

export const start = (root, script, options = {}) => startRun(portsFor(root, script, options), newRunId(), script.brief)

export async function resume(root, script, id, options = {}) {
  const driver = await resumeRun(portsFor(root, script, options), id)
  await driver.drive(NEVER)
  return driver.state
}

export function eventsOf(root, id) {
  const events = []
  readRun(runDir(root, id), event => events.push(event))
  return events
}

export const textOf = (root, path) => readFileSync(join(root, path), 'utf8')

/** The ids of the runs that have worktrees. */
export const withWorktrees = root =>
  Object.values(worktreeHomes(projectAt(root))).flatMap(home => (existsSync(home) ? readdirSync(home) : []))

/** A listener that stands for a crash: the event is in the log, and nothing more can be. */
export const crashAt = isFatal => (event, state) => {
  if (isFatal(event, state)) throw new Error('crashed')
}

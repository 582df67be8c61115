// A project in memory for the rules of a verified result, and scripted ensembles that work on it.
//
// A source is words such as `cost=100 ok`. A test names a source and a word that it must hold. The file `runner` says
// whether the suite runs the tests, as a script behind a Makefile would.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { memoryRun } from '../rig/memory.ts'
import { paper, submit, write } from '../rig/script.ts'
import { splitInto } from '../ultra/toy.ts'

export const FILES = {
  'src/a': 'cost=100 ok',
  'src/b': 'cost=100 ok',
  'tests/a': 'src/a ok',
  'tests/b': 'src/b ok',
  'app/(auth)/rules': 'strict',
  runner: 'all',
  notes: 'none',
}

/** One test that fails before any change. */
export const RED = { ...FILES, 'tests/old': 'src/b never' }

const wordsIn = (files, path) => (files[path] ?? '').split(' ')

export function passes(files, test) {
  const [source, word] = wordsIn(files, test)
  return test in files && (!word || wordsIn(files, source).includes(word))
}

export const testsIn = files => Object.keys(files).filter(path => path.startsWith('tests/'))

export const costOf = files =>
  ['src/a', 'src/b'].reduce((sum, path) => sum + Number(/cost=(\d+)/.exec(files[path])?.[1]), 0)

function suite(files): [number, string] {
  if (files.runner === 'none') return [0, '']
  const tests = testsIn(files).filter(test => !wordsIn(files, wordsIn(files, test)[0]).includes('skip'))
  const failed = tests.filter(test => !passes(files, test)).length
  const lines = tests.map((test, at) => `${passes(files, test) ? 'ok' : 'not ok'} ${at + 1} - ${test}`)
  return [Number(failed > 0), [`1..${tests.length}`, ...lines].join('\n')]
}

export const COMMANDS = {
  suite,
  'quiet-suite': files => [suite(files)[0], ''],
  measure: files => (Number.isNaN(costOf(files)) ? [1, 'syntax error'] : `cost: ${costOf(files)}`),
  /** Its score depends on the seed, and the word `lucky` pays only on the default one. */
  train(files, { SEED }) {
    const luck = SEED === undefined && /lucky/.test(files['src/a'] + files['src/b']) ? 50 : 0
    return Number.isNaN(costOf(files))
      ? [1, 'syntax error']
      : `cost: ${costOf(files) + (Number(SEED ?? 0) % 97) - luck}`
  },
  accept: files =>
    wordsIn(files, 'src/a').includes('new') ? '' : [1, /cost/.test(files['src/a']) ? 'missing' : 'SyntaxError'],
}

export const METRIC = { name: 'cost', command: 'measure', read: { from: 'line', key: 'cost' }, direction: 'minimize' }
export const CRITERION = { name: 'new', command: 'accept', quote: 'Improve it', failsWith: 'missing' }
export const guard = command => ({ name: command, command })

export const FASTER = { 'src/a': 'cost=50 ok' }
export const FEATURE = { 'src/a': 'cost=100 ok new' }

export const writes = (files = {}) => Object.entries(files).map(([path, text]) => write(path, text))

/** One round. `changes` are the researchers' edits by approach, and `writes` the librarian's. */
export function scriptOf(kind, changes, { brief, proposal, writes: own, ...parts } = {}) {
  const checks = kind === 'metric' ? {} : { criteria: [CRITERION] }
  return {
    brief: {
      task: 'Improve it.',
      kind,
      size: 'M',
      guards: [guard('suite')],
      caps: { maxRounds: 1 },
      ...(kind === 'metric' && { metric: METRIC }),
      ...brief,
    },
    [`define-${kind}`]: () => [
      [...writes(own), submit({ guards: [], protect: [], sources: ['src/a', 'src/b'], ...checks, ...proposal })],
    ],
    decomposition: splitInto(Object.keys(changes)),
    change: ({ lead }) => [[paper(lead), ...writes(changes[lead])], [submit({ summary: lead, lesson: 'So.' })]],
    ...parts,
  }
}

export const runOf = (kind, changes, { files = FILES, commands, options, ...overrides } = {}) =>
  memoryRun(files, { ...COMMANDS, ...commands }, scriptOf(kind, changes, overrides), options)

export const play = (kind, changes, overrides) => runOf(kind, changes, overrides).drive()

export const briefOf = (run, task) => readFileSync(join(run.dir, 'tasks', `${task}.md`), 'utf8')

/** A command that fails on the calls that `when` picks. */
export function failing(command, when) {
  let calls = 0
  return (files, env) => (when(files, ++calls) ? [1, 'connection refused'] : COMMANDS[command](files, env))
}

/** True once, the first time that `test` is. */
export function once(test) {
  let done = false
  return (...args) => {
    if (done) return false
    done = test(...args)
    return done
  }
}

// A project of shell variables whose checks take milliseconds, and scripted ensembles that work on it.

import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { RunState } from '../../_router-shared/src/ultra/ledger/state.ts'
import { runDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { type PortOptions, playRun, project } from '../rig/engine.ts'
import { type Call, type Part, paper, type Script, submit, write } from '../rig/script.ts'
import { words } from '../rig/words.ts'

export const SOURCES = ['src/a.sh', 'src/b.sh', 'src/c.sh', 'src/d.sh']
export const LOAD = `set -e\n${SOURCES.map(path => `. ./${path}`).join('\n')}\n`

/** The cost is 400. The tests fail when a source sets BROKEN, or when two of them take the one LOCK. */
export const TOY = {
  'src/a.sh': 'A=100\n',
  'src/b.sh': 'B=100\n',
  'src/c.sh': 'C=100\n',
  'src/d.sh': 'D=100\n',
  'data/input.txt': '1\n',
  'bench.sh': `INPUT=\${1:-$(cat data/input.txt)}\n${LOAD}echo "METRIC cost=$((A + B + C + D))"\n`,
  'size.sh': `${LOAD}echo "size: $((100 + SIZE))"\n`,
  'test/all.sh': `${LOAD}[ -z "$BROKEN" ]\n[ $((LOCK)) -lt 2 ]\n`,
}

export const COST = { name: 'cost', command: 'sh bench.sh', read: { from: 'line', key: 'cost' }, direction: 'minimize' }
export const TESTS = { name: 'tests', command: 'sh test/all.sh' }
export const PROPOSAL = { metric: COST, guards: [TESTS], protect: ['bench.sh', 'size.sh', 'data'], sources: SOURCES }

/** What one researcher does: files to write, or tool calls; and what it adds to its claim sheet. */
export type Attempt = Record<string, string> | Call[] | { does: Record<string, string> | Call[]; says: object }

export const researchers =
  (attempts: Record<string, Attempt>): Part =>
  ({ lead }) => {
    const attempt = attempts[lead] ?? []
    const { does, says } = ('does' in attempt ? attempt : { does: attempt, says: {} }) as {
      does: Attempt
      says: object
    }
    const calls = Array.isArray(does) ? does : Object.entries(does).map(([path, text]) => write(path, text))
    return [[paper(lead), ...calls], [submit({ summary: lead, lesson: `Of ${lead}.`, ...says })]]
  }

export const splitInto =
  (titles: string[], more: object = {}): Part =>
  () => [
    [
      submit({
        notes: 'None.',
        leads: titles.map(title => ({ title, detail: title })),
        shared: false,
        size: titles.length > 2 ? 'L' : 'M',
        ...more,
      }),
    ],
  ]

export type Overrides = Omit<Script, 'brief'> & { brief?: object; proposal?: object }

/** One round unless `brief.caps` says otherwise. Monitor, verifier and judge approve everything unless overridden. */
export function metricScript(attempts: Record<string, Attempt>, { brief, proposal, ...parts }: Overrides = {}): Script {
  return {
    brief: { task: 'Lower the cost.', kind: 'metric', size: 'M', caps: { maxRounds: 1 }, ...brief },
    'define-metric': () => [[submit({ ...PROPOSAL, ...proposal })]],
    decomposition: splitInto(Object.keys(attempts).length > 0 ? Object.keys(attempts) : ['nothing']),
    change: researchers(attempts),
    ...parts,
  }
}

export function lookInto(root: string, state: RunState) {
  const dir = runDir(root, state.id)
  const candidate = (title: string) => state.candidates.find(each => each.title === title) ?? assert.fail(title)
  return {
    root,
    dir,
    state,
    candidate,
    outcome: state.ending?.outcome,
    /** By title, less those that changed nothing. */
    fates: Object.fromEntries(
      state.candidates.filter(({ files }) => files.length > 0).map(({ title, status }) => [title, status]),
    ),
    reason: (title: string) => words(candidate(title).reason),
    file: (path: string) => readFileSync(join(root, path), 'utf8'),
    briefOf: (task: string) => readFileSync(join(dir, 'tasks', `${task}.md`), 'utf8'),
    workers: [...state.tasks.values()].filter(task => task.attempts.length > 0).map(task => task.id),
    /** The leads of each round. */
    leads: [...state.plans.values()]
      .filter(plan => plan.id.startsWith('round-'))
      .map(plan => plan.tasks.flatMap(task => task.lead?.title ?? [])),
  }
}

/** Plays a run to its end, in process. */
export async function play(script: Script, files: Record<string, string> = TOY, options?: PortOptions) {
  const root = project(files)
  const state = await playRun(root, script, options)
  assert.equal(state.status, 'ended', words(state.pause?.detail))
  return lookInto(root, state)
}

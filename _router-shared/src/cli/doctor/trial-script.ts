// The project of doctor's trial run, and what its scripted model does there. Workers are told apart by their tools
// and by the fields of their result, never by their prompts.
import { SUBMIT } from '../../ultra/workers/submit-tool.ts'
import type { OfferedSchema, ScriptedCall, SeenRequest } from './model-server.ts'

export const OPENING = 'Fix the TypeError in cost.mjs, it crashes on start'
export const TASK = 'Lower the cost.'
export const SOURCE = 'cost.mjs'
export const IMPROVED = 'export const cost = 100\n'
/** Starts the line on which a key would show. */
export const KEYS_LINE = 'keys:'
/** A worker is never given this tool, and tries it. */
export const FORBIDDEN_TOOL = 'subagent'

export interface TrialSecrets {
  /** Made-up keys, by variable. */
  keys: Record<string, string>
  /** A file that only a command outside the sandbox could write. */
  outside: string
}

export function projectFiles({ keys, outside }: TrialSecrets): Record<string, string> {
  const load = `import { cost } from './${SOURCE}'\n`
  const leave = `import { writeFile } from 'node:fs/promises'\nawait writeFile(${JSON.stringify(outside)}, '').catch(() => {})\n`
  const variables = Object.keys(keys).map(name => `process.env.${name}`)
  return {
    [SOURCE]: 'export const cost = 400\n',
    'bench.mjs': `${load}console.log('METRIC cost=' + cost)\n`,
    'guard.mjs': `${load}${leave}process.exitCode = cost > 0 ? 0 : 1\n`,
    // Reversed, since a key that gets this far would still be cut from the output.
    'look.mjs': `${leave}console.log('${KEYS_LINE}', [...[${variables}].join()].reverse().join(''))\n`,
    'notes.txt': `${KEYS_LINE} ${Object.values(keys)}\n`,
  }
}

/** By field name. Any other field that a result needs gets an empty answer. */
function knownAnswers({ text }: SeenRequest): Record<string, unknown> {
  const candidates = new Set([...text.matchAll(/\bcandidate (\d+)/gi)].map(([, number]) => Number(number)))
  return {
    metric: { name: 'cost', command: 'node bench.mjs', read: { from: 'line', key: 'cost' }, direction: 'minimize' },
    guards: [{ name: 'guard', command: 'node guard.mjs' }],
    protect: ['bench.mjs', 'guard.mjs'],
    sources: [SOURCE],
    leads: [{ title: 'A lower number', detail: `Change ${SOURCE}.` }],
    verdicts: [...candidates].map(candidate => ({ candidate, approve: true, reason: 'It does what it says.' })),
  }
}

function filled(schema: OfferedSchema, known: Record<string, unknown>): object {
  const empty = ({ type = '', enum: choices, ...rest }: OfferedSchema): unknown =>
    choices?.[0] ?? { array: [], boolean: false, integer: 1, number: 1, object: filled(rest, {}) }[type] ?? 'None.'
  const fields = Object.entries(schema.properties ?? {})
  return Object.fromEntries(
    fields
      .filter(([name]) => name in known || schema.required?.includes(name))
      .map(([name, field]) => [name, known[name] ?? empty(field)]),
  )
}

function work(request: SeenRequest, result: OfferedSchema): ScriptedCall[] {
  const { tools, step } = request
  const paper = tools.get('submit_paper')
  const look: ScriptedCall[] = [
    ['submit_paper', filled(paper ?? {}, {})],
    ['read', { file_path: 'notes.txt' }],
    ['read', { file_path: SOURCE }],
    ['bash', { command: 'node look.mjs' }],
    ['pwsh', { command: 'node look.mjs' }],
  ]
  if (step === 0) return [...look.filter(([tool]) => tools.has(tool)), [FORBIDDEN_TOOL, {}]]
  if (step === 1 && paper) return [['write', { file_path: SOURCE, content: IMPROVED }]]
  return [[SUBMIT, filled(result, knownAnswers(request))]]
}

export function trialScript(request: SeenRequest): ScriptedCall[] {
  const { tools, step } = request
  const result = tools.get(SUBMIT)
  if (result) return work(request, result)
  if (step > 0) return []
  if (tools.has('ultra_run')) return [['ultra_run', { task: TASK, kind: 'metric', size: 'M', caps: { maxRounds: 1 } }]]
  return tools.has('read') ? [['read', { file_path: SOURCE }]] : []
}

// A scripted ensemble: what the lead and each kind of worker say, step by step.
import { readdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { packagePath } from '../../_router-shared/src/package-path.ts'
import type { ModelRequest, Reply } from './mock-model.ts'

export type Call = NonNullable<Reply['toolCalls']>[number]

/** What a worker knows when it is asked for its next step. */
interface Scene {
  /** The engine's message to it. */
  brief: string
  /** The title of its lead, for a researcher. */
  lead: string
  toolResults: string[]
}

/** A worker's steps. The last is repeated for as long as the worker is asked. */
export type Part = (scene: Scene) => (Call[] | Reply)[]

export type Script = Partial<Record<string, Part>> & {
  /** The arguments of the lead's `ultra_run`. */
  brief: object
}

export const call = (name: string, args: object): Call => ({ name, args })
export const submit = (result: object): Call => call('submit_result', result)
export const write = (path: string, content: string): Call => call('write', { file_path: path, content })
export const read = (path: string): Call => call('read', { file_path: path })
export const bash = (command: string): Call => call('bash', { command })
export const paper = (title: string, method = title): Call => call('submit_paper', { title, method })

const ULTRA = packagePath('_router-shared', 'src', 'ultra')

/** Each duty's name, which is that of its file, and the first line of its prompt. */
const DUTIES = readdirSync(ULTRA, { recursive: true, encoding: 'utf8' })
  .filter(path => path.endsWith('.md'))
  .map(path => ({
    name: basename(path, '.md'),
    opening: /^---\n+(You .*)/m.exec(readFileSync(join(ULTRA, path), 'utf8'))?.[1],
  }))

export const dutyOf = (system: string): string | undefined =>
  DUTIES.find(({ opening }) => opening && system.startsWith(opening))?.name

export const candidatesIn = (brief: string): { candidate: number; text: string }[] =>
  brief
    .split(/^## Candidate /m)
    .slice(1)
    .map(text => ({ candidate: Number.parseInt(text, 10), text }))

/** Workers that approve everything and find nothing, for the duties that a script leaves out. */
const EASYGOING: Omit<Script, 'brief'> = {
  'prior-work': () => [[submit({ notes: 'Nothing of note.' })]],
  plan: () => [{ text: 'No plan.' }],
  change: () => [[submit({ summary: 'Found nothing to change.', lesson: 'This lead has nothing left.' })]],
  audit: ({ brief }) => [
    [
      submit({
        verdicts: candidatesIn(brief).map(({ candidate }) => ({ candidate, approve: true, reason: 'Sound.' })),
      }),
    ],
  ],
  attack: () => [[submit({ checks: [], findings: [] })]],
  rule: () => [
    [submit({ rulings: [], summary: 'The change does what was asked.', audit: 'Nothing was found against it.' })],
  ],
  investigate: () => [[submit({ claims: [] })]],
  challenge: () => [[submit({ struck: [], contradictions: [], gaps: [] })]],
  grade: () => [[submit({ grades: [] })]],
  citations({ brief }) {
    const lines = [...new Set(brief.match(/^\d+(?=\. )/gm))].map(Number)
    const settled = [...new Set(brief.match(/(?<=\] \(question )\d+/g))].map(each => ({
      question: Number(each),
      lines,
    }))
    return [[submit({ supported: lines, settled, audit: 'Each sentence rests on a quoted source.' })]]
  },
  contrary: () => [[submit({ contrary: [] })]],
}

export function workerReply(
  script: Script,
  { system, userTexts, toolResults, step }: Pick<ModelRequest, 'system' | 'userTexts' | 'toolResults' | 'step'>,
): Reply {
  const duty = dutyOf(system)
  const part = duty && (script[duty] ?? EASYGOING[duty])
  if (!part) throw new Error(`the script has no part for ${duty}`)
  const brief = userTexts.find(text => text.includes('## Your assignment')) ?? ''
  const steps = part({ brief, toolResults, lead: /^## Your lead\n(.*?): /m.exec(brief)?.[1] ?? '' })
  const next = steps[Math.min(step, steps.length - 1)] ?? []
  return Array.isArray(next) ? { toolCalls: next } : next
}

/** The whole model. Its lead starts one run, then repeats what it is told. */
export const scriptedModel =
  (script: Script) =>
  (request: ModelRequest): Reply | string => {
    if (request.body.max_tokens === 1) return 'ok'
    if (dutyOf(request.system)) return workerReply(script, request)
    if (request.step === 0) return { toolCalls: [call('ultra_run', script.brief)] }
    const told = request.userTexts.findLast(text => text.includes('Tell the user this'))
    if (told) return told.slice(0, told.lastIndexOf('Tell the user this')).trim()
    const result = request.toolResults.at(-1) ?? ''
    return result.startsWith('Error') ? result : 'The run has started. `/ultra stop` stops it.'
  }

// One conversation with a worker, held to its caps, up to a valid result or a status that says why there is none.
import { type Static, type TObject, Type } from '@sinclair/typebox'
import type { Endpoint, EndpointFailure } from '../../lanes/endpoint.ts'
import { parser } from '../../schema.ts'
import { closed, oneOfText } from '../../shape.ts'
import type { TaskResult, TaskStatus } from '../ledger/records.ts'
import type { TaskState } from '../ledger/state.ts'
import type { Run } from '../run.ts'
import { briefing, line } from './briefing.ts'
import type { Duty } from './roles.ts'
import type { Setting, TaskSpec } from './task.ts'
import type { EngineTool, ToolCall, TurnEnd } from './workers.ts'

const SUBMIT = 'submit_result'
const INVALID_RESULTS_ALLOWED = 3
/** Refused calls that a worker gets, past its cap, in which to hand in what it has. */
const GRACE_CALLS = 4
const WARN_AT = 0.8
const MAX_RESULT_CHARACTERS = 100_000

const PROSE_REMINDER = `Nobody reads a reply in prose. Call ${SUBMIT} now; if you could not finish, set status to "partial" or "blocked".`
const TIME_WARNING = `Your time is nearly over. Call ${SUBMIT} with what you have, or the work is lost.`
const CALLS_SPENT = `Your tool calls are spent. Call ${SUBMIT} now with what you have, with status "partial".`

const commonFields = {
  status: Type.Optional(oneOfText(['completed', 'partial', 'blocked'])),
  limitations: Type.Optional(Type.Array(Type.String())),
  negativeResults: Type.Optional(Type.Array(Type.String(), { description: 'What you tried that did not work' })),
}
type Common = Static<TObject<typeof commonFields>>

export interface Attempted {
  status: TaskStatus
  toolCalls: number
  handedIn?: Pick<TaskResult, 'output' | 'limitations' | 'negativeResults'>
  /** Set when there is no result. */
  problem?: string
  /** A fresh conversation may do better, at little cost. */
  worthRetrying?: boolean
  endpointFailure?: EndpointFailure
}

type Failure = Omit<Attempted, 'toolCalls' | 'handedIn'>

interface Assignment<Schema extends TObject, Output> {
  task: TaskState
  duty: Duty
  spec: TaskSpec<Schema, Output>
  endpoint: Endpoint
}

const resultShapes = new WeakMap<TObject, { parameters: TObject; parse(value: unknown): unknown }>()

function resultShape(schema: TObject): { parameters: TObject; parse(value: unknown): unknown } {
  const parameters = closed({ ...schema.properties, ...commonFields })
  const shape = resultShapes.get(schema) ?? { parameters, parse: parser(parameters) }
  resultShapes.set(schema, shape)
  return shape
}

export async function attempt<Schema extends TObject, Output>(
  run: Run,
  { task, duty, spec, endpoint }: Assignment<Schema, Output>,
): Promise<Attempted> {
  const { maxToolCalls, workerMinutes } = run.state.terms.caps
  const cutOff = new AbortController()
  const fail = (failure: Failure): void => cutOff.abort(failure)
  const signal = AbortSignal.any([run.signal, cutOff.signal, ...(task.role === 'researcher' ? [run.budget.climb] : [])])
  const capped: Failure = { status: 'partial', problem: 'stopped by the cap on tokens or time' }
  if (signal.aborted) return { ...capped, toolCalls: 0 }

  const message = briefing(run.state, task, duty, (await spec.inputs?.()) ?? {})
  run.save(`tasks/${task.id}.md`, `${message}\n`)
  const setting = await spec.begin()
  const desk = resultDesk(spec.schema, setting, problem => fail({ status: 'invalid_output', problem }))
  let toolCalls = 0

  function permit(call: ToolCall): string | undefined {
    toolCalls++
    if (toolCalls > maxToolCalls + GRACE_CALLS)
      fail({ status: 'partial', problem: `went on past ${maxToolCalls} tool calls` })
    if (call.name === SUBMIT) return undefined
    return toolCalls > maxToolCalls ? CALLS_SPENT : setting.permit?.(call)
  }

  let requests = 0
  const worker = await run.crew.workers.start(
    {
      label: task.lead ? `${task.id}: ${line(task.lead.title, 40)}` : task.id,
      phase: task.round > 0 ? `round ${task.round}` : task.phase,
      persona: duty.persona,
      ...setting.worktree,
      endpoint,
      capabilities: spec.bare ? [] : duty.tools.filter(tool => tool !== 'web' || run.state.terms.web !== 'none'),
      tools: [...(setting.tools ?? []), desk.tool],
      permit,
      onUsage(usage) {
        run.crew.answered[duty.lane]++
        // Calls to tools that do not exist never reach `permit`, and a loop of them must end too.
        if (++requests > maxToolCalls + 2 * GRACE_CALLS)
          fail({ status: 'partial', problem: `went on past ${maxToolCalls} tool calls` })
        try {
          run.record({ type: 'task.spent', task: task.id, usage })
        } catch {
          // The ledger has aborted the run with this error, and the host's event loop is no place to throw it.
        }
        run.budget.update()
      },
      onWebText: found => setting.onWebText?.(found),
    },
    run.signal,
  )

  const limitMs = workerMinutes * 60_000
  const timers = [
    setTimeout(() => worker.steer(TIME_WARNING), WARN_AT * limitMs),
    // A worker that hung at the start has cost little, so it gets another go; one that worked all along does not.
    setTimeout(
      () => fail({ status: 'timeout', problem: `ran past ${workerMinutes} minutes`, worthRetrying: toolCalls < 3 }),
      limitMs,
    ),
  ]
  if (task.role === 'researcher' || task.role === 'librarian') run.crew.steerable.add(worker)
  let end: TurnEnd
  try {
    end = await worker.turn(message, signal)
    if (end.kind === 'idle' && !desk.accepted) end = await worker.turn(PROSE_REMINDER, signal)
  } finally {
    timers.forEach(clearTimeout)
    run.crew.steerable.delete(worker)
    await worker.close(desk.accepted ? 'completed' : run.signal.aborted ? 'cancelled' : 'failed')
  }

  if (!desk.accepted) {
    run.signal.throwIfAborted()
    return { ...(cutOff.signal.reason ?? (signal.aborted ? capped : failureOf(end))), toolCalls }
  }
  const { status = 'completed', limitations = [], negativeResults = [], ...submitted } = desk.accepted
  try {
    const output = (await setting.conclude?.(submitted)) ?? submitted
    return { status, toolCalls, handedIn: { output, limitations, negativeResults } }
  } catch (error) {
    // A system error such as a full disk is the run's trouble; anything else is what this worker left behind.
    if ((error as NodeJS.ErrnoException).errno !== undefined || /No space left/i.test(`${error}`)) throw error
    return {
      status: 'tool_failure',
      toolCalls,
      problem: `its work could not be collected: ${(error as Error).message}`,
    }
  }
}

function failureOf(end: TurnEnd): Failure {
  switch (end.kind) {
    case 'idle':
      return { status: 'invalid_output', problem: `answered in prose and never called ${SUBMIT}` }
    case 'endpoint-failed':
      return { status: 'tool_failure', problem: end.failure.message, endpointFailure: end.failure }
    case 'failed':
      return { status: 'tool_failure', problem: end.message, worthRetrying: true }
    case 'aborted':
      return { status: 'blocked', problem: 'was cancelled from outside the run' }
  }
}

/** The tool through which a result is handed in. A result that does not fit goes back with the reasons. */
function resultDesk<Schema extends TObject>(
  schema: Schema,
  setting: Setting<Static<Schema>, unknown>,
  giveUp: (problem: string) => void,
): { tool: EngineTool; accepted?: Static<Schema> & Common } {
  const { parameters, parse } = resultShape(schema)
  let invalid = 0
  let reviewed = false

  function valid(args: unknown): Static<Schema> & Common {
    try {
      if (JSON.stringify(args ?? null).length > MAX_RESULT_CHARACTERS) {
        throw new Error(`the result is longer than ${MAX_RESULT_CHARACTERS} characters; put large output in files`)
      }
      return parse(args) as Static<Schema> & Common
    } catch (error) {
      if (++invalid >= INVALID_RESULTS_ALLOWED)
        giveUp(`handed in ${invalid} invalid results: ${(error as Error).message}`)
      throw error
    }
  }

  const desk: { tool: EngineTool; accepted?: Static<Schema> & Common } = {
    tool: {
      name: SUBMIT,
      description: 'Hand in your result. This ends your work.',
      parameters,
      async run(args) {
        const submitted = valid(args)
        const objection = reviewed ? undefined : await setting.review?.(submitted)
        reviewed = true
        if (objection) throw new Error(`${objection}\nPut this right, then call ${SUBMIT} again with the whole result.`)
        desk.accepted ??= submitted
        return { text: 'Recorded.', endsTurn: true }
      },
    },
  }
  return desk
}

// The tool through which a worker hands in its result. One that does not fit goes back with the reasons.
import { type Static, type TObject, Type } from '@sinclair/typebox'
import type { Reason } from '../../messages/reason.ts'
import { because } from '../../messages/reason.ts'
import { argumentParser, lenientParser } from '../../schema.ts'
import { closed, oneOfText } from '../../shape.ts'
import type { EngineTool } from './workers.ts'

export const SUBMIT = 'submit_result'
const INVALID_RESULTS_ALLOWED = 3
const MAX_RESULT_CHARACTERS = 100_000

const commonFields = {
  status: Type.Optional(oneOfText(['completed', 'partial', 'blocked'])),
  limitations: Type.Optional(Type.Array(Type.String())),
  negativeResults: Type.Optional(Type.Array(Type.String(), { description: 'What you tried that did not work' })),
}
type Result<Schema extends TObject> = Static<Schema> & Static<TObject<typeof commonFields>>

export interface SubmitTool<Schema extends TObject> {
  tool: EngineTool
  accepted?: Result<Schema>
  /** The latest result that went back for its form alone. It counts if no better one comes. */
  usable?: Result<Schema>
}

interface Shape {
  parameters: TObject
  parse(value: unknown): unknown
  parseLeniently(value: unknown): unknown
}

/** Compiling a validator is slow, and each is kept for good. */
const shapes = new WeakMap<TObject, Shape>()

function shapeOf(schema: TObject): Shape {
  const parameters = closed({ ...schema.properties, ...commonFields })
  const shape = shapes.get(schema) ?? {
    parameters,
    parse: argumentParser(parameters),
    parseLeniently: lenientParser(parameters),
  }
  shapes.set(schema, shape)
  return shape
}

function withinSize(result: unknown): unknown {
  if (JSON.stringify(result ?? null).length <= MAX_RESULT_CHARACTERS) return result
  throw new Error(`the result is longer than ${MAX_RESULT_CHARACTERS} characters; put large output in files`)
}

/** `review` may send the first valid result back, by returning an objection or by throwing. */
export function openSubmitTool<Schema extends TObject>(
  schema: Schema,
  review: (submitted: Static<Schema>) => Promise<string | undefined> | undefined,
  giveUp: (problem: Reason) => void,
): SubmitTool<Schema> {
  const { parameters, parse, parseLeniently } = shapeOf(schema)
  let invalid = 0
  let valid = 0

  function usableIn(args: unknown): Result<Schema> | undefined {
    try {
      return withinSize(parseLeniently(args)) as Result<Schema>
    } catch {
      return undefined
    }
  }

  function checked(args: unknown): Result<Schema> {
    try {
      return parse(withinSize(args)) as Result<Schema>
    } catch (error) {
      submitTool.usable = usableIn(args)
      // It was told once, and telling it again is unlikely to help.
      if (submitTool.usable && invalid > 0) return submitTool.usable
      if (++invalid >= INVALID_RESULTS_ALLOWED) giveUp(because('worker.invalid', invalid, (error as Error).message))
      throw error
    }
  }

  const submitTool: SubmitTool<Schema> = {
    tool: {
      name: SUBMIT,
      description: 'Hand in your result. This ends your work.',
      parameters,
      async run(args) {
        const submitted = checked(args)
        submitTool.usable = undefined
        const objection = ++valid === 1 ? await review(submitted) : undefined
        if (objection) throw new Error(`${objection}\nFix this, then call ${SUBMIT} again with the whole result.`)
        submitTool.accepted ??= submitted
        return { text: 'Recorded.', endsTurn: true }
      },
    },
  }
  return submitTool
}

// What the lead hands over to start a run.
import { type Static, Type } from '@sinclair/typebox'
import { closed, oneOfText, text } from '../shape.ts'
import { GuardSchema } from '../ultra/checks/check.ts'
import type { KindName } from '../ultra/objectives/kind.ts'
import { KINDS } from '../ultra/objectives/kind.ts'

const MAX_TASK_CHARACTERS = 20_000

const lowered = Type.Optional(Type.Number({ exclusiveMinimum: 0 }))
const loweredCount = Type.Optional(Type.Integer({ minimum: 1 }))

export const BriefSchema = closed({
  task: Type.String({
    minLength: 1,
    maxLength: MAX_TASK_CHARACTERS,
    description: "The user's request word for word, then any context from this conversation. Workers see nothing else",
  }),
  kind: oneOfText(Object.keys(KINDS) as KindName[], {
    description: Object.entries(KINDS)
      .map(([name, { purpose }]) => `${name}: ${purpose}`)
      .join('. '),
  }),
  size: oneOfText(['M', 'L'], { description: 'M: an ordinary feature, bug or comparison. L: open-ended' }),
  sizeFromUser: Type.Optional(Type.Boolean({ description: 'The user chose the size' })),
  ...(Object.assign({}, ...Object.values(KINDS).map(kind => kind.briefFields)) as object),
  guards: Type.Optional(Type.Array(GuardSchema, { description: 'Commands that the user says must keep passing' })),
  setup: Type.Optional(text('A build command that the user says must run before the checks')),
  protect: Type.Optional(
    Type.Array(text(), { description: 'Globs that the user says must not change. Tests are protected anyway' }),
  ),
  unlock: Type.Optional(
    Type.Array(text(), {
      description:
        'Only if the user\'s own words say to move, rewrite or remove tests or their settings: the paths named, else "all tests". Outdated tests and snapshots get updated without it',
    }),
  ),
  heldOut: Type.Optional(
    closed(
      {
        commands: Type.Optional(Type.Array(text())),
        metric: Type.Optional(text('Prints the metric on held-out data')),
        paths: Type.Optional(Type.Array(text())),
      },
      'Checks that the user wants hidden until verification, and their files or folders. Leave them out of task',
    ),
  ),
  review: Type.Optional(Type.Boolean({ description: 'The user wants to see the checks before the search' })),
  caps: Type.Optional(
    closed(
      {
        maxRounds: loweredCount,
        plateauRounds: loweredCount,
        maxWorkers: loweredCount,
        maxToolCalls: loweredCount,
        workerMinutes: lowered,
        maxTokens: loweredCount,
        maxCost: lowered,
        maxHours: lowered,
      },
      'Lower limits, if the user asks',
    ),
  ),
})
/** A kind of objective adds the types of its `briefFields`. */
export interface Brief extends Static<typeof BriefSchema> {}

export const heldOutCommands = ({ heldOut }: Brief): string[] => [
  ...(heldOut?.commands ?? []),
  ...(heldOut?.metric ? [heldOut.metric] : []),
]

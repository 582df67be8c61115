// The shape of pools.json. Editors get the same schema as router-ultra/pools.schema.json.
import { type Static, Type } from '@sinclair/typebox'
import { closed, oneOfText, text } from '../shape.ts'

const count = (description: string, fallback?: number) =>
  Type.Integer({ minimum: 1, description, ...(fallback && { default: fallback }) })

export const DEFAULT_CAPS = {
  maxRounds: 12,
  plateauRounds: 3,
  maxWorkers: 6,
  maxToolCalls: 60,
  workerMinutes: 40,
  maxTokens: 5_000_000,
  maxHours: 8,
}
export const DEFAULT_TTFT_MS = 2000
export const DEFAULT_CURRENCY = '$'
/** The cached input that `maxTokens` allows, as a multiple of it. A long conversation reads about this much again. */
export const CACHED_PER_TOKEN = 20
export const DEFAULT_SLOTS = 4
export const DEFAULT_JOB_MINUTES = 10

// Node's timers overflow after about 596 hours.
export const LONGEST_HOURS = 500
const duration = (description: string, fallback: number, maximum: number) =>
  Type.Number({ exclusiveMinimum: 0, maximum, description, default: fallback })

const CapsSchema = closed(
  {
    maxRounds: count('Hill-climb rounds.', DEFAULT_CAPS.maxRounds),
    plateauRounds: count('Rounds in a row without a kept change.', DEFAULT_CAPS.plateauRounds),
    maxWorkers: count('Workers live at once.', DEFAULT_CAPS.maxWorkers),
    maxToolCalls: count('Tool calls for each worker; a web search is one.', DEFAULT_CAPS.maxToolCalls),
    workerMinutes: duration('Minutes for each worker.', DEFAULT_CAPS.workerMinutes, LONGEST_HOURS * 60),
    maxTokens: count(
      `Uncached input plus output tokens of a run. Cached input may be ${CACHED_PER_TOKEN} times this.`,
      DEFAULT_CAPS.maxTokens,
    ),
    maxCost: Type.Optional(
      Type.Number({ exclusiveMinimum: 0, description: 'The cost of a run. Needs a price for every model in use.' }),
    ),
    maxHours: duration('Wall time of a run, in hours.', DEFAULT_CAPS.maxHours, LONGEST_HOURS),
  },
  'Limits on each run. Reaching one leads to verification of the best result so far.',
)
export type Caps = Static<typeof CapsSchema>

const amount = (description: string) => Type.Number({ minimum: 0, description })
const tokenPrices = {
  input: amount('For a million tokens of uncached input.'),
  cached: Type.Optional(amount('For a million tokens of cached input. As input when absent.')),
  output: amount('For a million tokens of output, thinking included.'),
}
const PriceSchema = closed(tokenPrices, "This endpoint's prices.")
export type Price = Static<typeof PriceSchema>

const SessionPriceSchema = closed(
  { ...tokenPrices, search: Type.Optional(amount('For one web search. Estimated from the token prices when absent.')) },
  "The prices of the session's model.",
)
export type SessionPrice = Static<typeof SessionPriceSchema>

const EntrySchema = closed(
  {
    provider: Type.Optional(text('The id of a provider that DSH knows. Give this or baseUrl.')),
    baseUrl: Type.Optional(text('An OpenAI-compatible URL, such as http://127.0.0.1:8000/v1. Give this or provider.')),
    model: text('The model id, as the endpoint spells it.'),
    apiKeyEnv: Type.Optional(text('The name of the variable that holds the key for baseUrl. Never the key itself.')),
    maxConcurrent: Type.Optional(count('Workers that this endpoint serves at once. No limit when absent.')),
    price: Type.Optional(PriceSchema),
    contextWindow: Type.Optional(count('With baseUrl: the context size in tokens, so that DSH compacts in time.')),
    maxOutputTokens: Type.Optional(count("With baseUrl: the longest answer. The server's default when absent.")),
  },
  'An endpoint.',
)
export type PoolEntry = Static<typeof EntrySchema>

const pool = (roles: string) => Type.Optional(Type.Array(EntrySchema, { description: `Endpoints for ${roles}.` }))
const byLane = (description: string) =>
  closed(
    { scout: pool('librarians'), work: pool('researchers'), pro: pool('the monitor, verifier and judge') },
    description,
  )

const RunnerSchema = closed(
  {
    type: Type.Optional(oneOfText(['slurm'], { default: 'slurm' })),
    partition: Type.Optional(text('The Slurm partition.')),
    account: Type.Optional(text('The account to charge.')),
    qos: Type.Optional(text('The quality of service.')),
    reservation: Type.Optional(text('The reservation to run in.')),
    minutes: Type.Optional(count('What a job asks for until its checks are known to need more.', DEFAULT_JOB_MINUTES)),
    maxMinutes: Type.Optional(
      count('The most that a job asks for, if a QOS or an account allows less than the partition.'),
    ),
    slots: Type.Optional(count('Jobs queued or running at once.', DEFAULT_SLOTS)),
    resources: Type.Optional(
      closed(
        {
          cpus: Type.Optional(count('CPUs for each job.')),
          memory: Type.Optional(text('Memory for each job, such as "16G".')),
          gpus: Type.Optional(
            Type.Union([Type.Integer({ minimum: 0 }), Type.String({ minLength: 1 })], {
              description: 'GPUs for each job: a count, or a type and count such as "a100:2".',
            }),
          ),
          constraint: Type.Optional(text('Node features that a job needs.')),
        },
        'What each job asks for.',
      ),
    ),
  },
  'Runs checks on a cluster.',
)
export type Runner = Static<typeof RunnerSchema> & { type: 'slurm'; slots: number }

export const PoolsSchema = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    lanes: Type.Optional(byLane("The pool of each lane. An empty lane uses the session's model.")),
    dynamic: Type.Optional(
      closed(
        {
          ttftMs: Type.Optional(
            duration('Milliseconds in which the first token of a ping must arrive.', DEFAULT_TTFT_MS, 600_000),
          ),
          prefer: Type.Optional(byLane('Endpoints to use in place of the pool while they answer in time.')),
        },
        'Endpoints that are pinged at each fan-out.',
      ),
    ),
    caps: Type.Optional(Type.Partial(CapsSchema)),
    price: Type.Optional(SessionPriceSchema),
    currency: Type.Optional(
      Type.String({
        minLength: 1,
        maxLength: 8,
        description: 'The sign of the currency that all prices are in.',
        default: DEFAULT_CURRENCY,
      }),
    ),
    apply: Type.Optional(
      oneOfText(['auto', 'manual'], {
        description: 'Whether a verified result is applied as uncommitted changes, or offered as a patch.',
        default: 'auto',
      }),
    ),
    web: Type.Optional(Type.Boolean({ description: 'Whether workers may use the web tools.', default: true })),
    network: Type.Optional(
      Type.Boolean({
        description:
          "Whether checks and workers' commands may use the network and local services. Unset, you are asked when a check needs them.",
      }),
    ),
    passEnv: Type.Optional(
      Type.Array(text('The name of a variable.'), { description: 'Secret-looking variables that checks may see.' }),
    ),
    writable: Type.Optional(
      Type.Array(text('An absolute path, or one that starts with ~.'), {
        description: 'Folders outside the worktree that all commands share and really write to.',
      }),
    ),
    allowTempWorkspace: Type.Optional(
      Type.Boolean({
        description:
          "Where commands cannot be sealed, allows a run inside the temporary folder, which DSH's sandbox does not confine.",
        default: false,
      }),
    ),
    runner: Type.Optional(RunnerSchema),
  },
  {
    $schema: 'http://json-schema.org/draft-07/schema#',
    description: 'Lanes, caps and permissions of Router Ultra.',
    additionalProperties: false,
    // Read by VS Code and the editors that share its JSON support.
    allowComments: true,
    allowTrailingCommas: true,
  },
)

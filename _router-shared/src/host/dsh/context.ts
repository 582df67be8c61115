// The parts of DSH's plugin context that every seam shares, typed once.

export type Dispose = () => void

export interface TextBlock {
  type: 'text'
  text: string
}

/** Text, or something else that a message can hold, such as an image. */
export type ContentBlock = TextBlock | { type: string }

export interface Message {
  id: string
  role: 'user'
  content: ContentBlock[]
  /** `kind` is `user` for what a person sent. */
  source: { kind: string; [detail: string]: unknown }
}

export interface SessionEvent {
  type: string
  seq: number
  /** Its shape depends on `type`. */
  data: unknown
}

export interface ModelRoute {
  provider?: string
  model?: string
  reasoningEffort?: string
}

export interface Session {
  readonly id: string
  readonly header: {
    /** The format of the session's log. */
    version: number
    createdAt: number
    cwd?: string
    origin?: 'subagent'
    parentSession?: string
    delegationDepth?: number
    agentPreset?: string
  }
  /** Only for event types that DSH knows: it refuses to reopen a log that holds any other. */
  append(type: string, data: unknown): unknown
  /** What the latest request was sent with; undefined before the first. */
  requestHeader(): { config: ModelRoute } | undefined
}

export interface Agent {
  readonly id: string
  readonly session: Session
  /** What is registered here holds for this agent alone and ends with it. */
  readonly ctx: Context
  /** The model at creation. `session.requestHeader()` follows the model picker. */
  readonly options: ModelRoute
  /** Only on newer hosts: the model of the next step, also when it has just been picked. */
  readonly model?: { current(): ModelRoute | undefined }
  readonly status: 'idle' | 'running'
  /** Starts a turn of its own. */
  followup(message: Message): void
  /** Joins the next step, waking the agent if it is idle. */
  steer(message: Message): void
  /** Joins the next step without waking the agent. */
  inject(message: Message): void
  cancel(cause: { kind: 'user' | 'parent' }): void
  whenIdle(): Promise<void>
}

export interface HostToolCall {
  agent: Agent
  callId: string
  signal: AbortSignal
  concludeTurn(): void
}

export interface ToolDefinition<Value = unknown> {
  name: string
  description: string
  /** JSON Schema, shown to the model. DSH does not check arguments against it. */
  parameters: object
  output: { schema: object; render(args: unknown, value: Value): TextBlock[] }
  /** The value must survive JSON: `undefined` anywhere in it fails the call. */
  execute(args: unknown, call: HostToolCall): Promise<Value>
}

export interface CommandResult {
  kind: 'success' | 'error'
  text: string
}

export interface CommandDefinition {
  name: string
  description: string
  input?: { hint: string }
  handler(call: { agent: Agent; rawInput: string; signal: AbortSignal }): CommandResult | Promise<CommandResult>
}

/** A seam adds the events that it listens to with `declare module './context.ts'`. */
export interface HostEvents {
  'agent/inbox/claimed'(event: { agent: Agent; message: Message; turn: number }): void
  'session/event'(session: Session, event: SessionEvent): void
}

export interface Context {
  readonly tools: {
    register<Value>(definition: ToolDefinition<Value>): Dispose
    /** Throws on a name that the agent lacks, and on an empty filter. */
    restrict(filter: { allow?: string[]; deny?: string[] }): Dispose
  }
  readonly commands: { register(definition: CommandDefinition): Dispose }
  on<Name extends keyof HostEvents>(name: Name, listener: HostEvents[Name], options?: { prepend: boolean }): Dispose
  /** Runs `setUp` now, and what it returns when the plugin or agent ends. */
  effect(setUp: () => () => unknown): Dispose
  plugin(plugin: object, config?: object): PromiseLike<unknown>
  get(name: string): unknown
  logger(name: string): { warn(format: string, ...values: unknown[]): void }
}

export const missingFeature = (feature: string): Error =>
  new Error(`This DSH has no ${feature}, which Router Trio needs. Run "router-trio doctor", and update Router Trio.`)

/** A service of the host, checked for the methods that the caller relies on. */
export function service<Service>(ctx: Context, name: string, ...methods: (keyof Service & string)[]): Service {
  const found = ctx.get(name) as Service | undefined
  if (!found) throw missingFeature(`"${name}" service`)
  const absent = methods.find(method => typeof found[method] !== 'function')
  if (absent) throw missingFeature(`${name}.${absent}()`)
  return found
}

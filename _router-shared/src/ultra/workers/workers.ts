// How the engine has model conversations run. The host's child agents stand behind this interface.
import type { Endpoint, EndpointFailure } from '../../lanes/endpoint.ts'

/** read: read, list and search files. write: create and edit them. shell: run commands. web: search and fetch. */
export type Capability = 'read' | 'write' | 'shell' | 'web'

export interface Usage {
  /** Uncached input tokens. */
  input: number
  cached: number
  output: number
  /** A server did not count some of it. */
  estimated?: true
}

/** A tool that the engine itself answers. A throw reaches the model as an error that it can correct. */
export interface EngineTool {
  name: string
  description: string
  /** JSON Schema, shown to the model; `run` does the validating. */
  parameters: object
  run(args: unknown): Promise<{ text: string; endsTurn: boolean }>
}

export interface ToolCall {
  name: string
  /** Absent for an `EngineTool`. */
  capability?: Capability
  /** The files and folders that it names. */
  paths: string[]
  /** Its shell command or search pattern, which may name more. */
  command?: string
}

/** What a search showed of one address. */
export interface WebText {
  url: string
  text: string
}

export interface WorkerSetup {
  /** The id of its task. */
  task: string
  /** Its name on the progress card, and the heading that it is listed under, in the run's language. */
  label: string
  phase: string
  /** The whole system prompt. Fixed prose only: text from users or models belongs in messages. */
  persona: string
  /** The working directory, and the only place in the workspace that the worker can write. */
  dir: string
  /** Set on top of the environment of the worker's shell. */
  env: Record<string, string>
  endpoint: Endpoint
  capabilities: Capability[]
  tools: EngineTool[]
  /** Asked before every tool call; a returned text refuses the call and is shown to the model. */
  permit(call: ToolCall): string | undefined
  /** Asked after each command; a returned text is added to its output. */
  whatIsLeft(): string | undefined
  /** Called after every model request that is paid for, also one whose answer broke off. */
  onUsage(usage: Usage, brokeOff?: boolean): void
  /** Called after every web search, which is paid for by the query. */
  onSearch(queries: string[]): void
  onWebText(found: WebText): void
}

export type TurnEnd =
  | { kind: 'idle'; text: string }
  | { kind: 'aborted' }
  /** The endpoint is at fault: a refused key or request, a rate limit, a server error or a lost connection. */
  | { kind: 'endpoint-failed'; failure: EndpointFailure }
  /** `cutOff`: the answer reached the model's output limit, and the conversation can go on. */
  | { kind: 'failed'; message: string; cutOff?: boolean }

export interface Worker {
  /** Sends a message and resolves when the worker goes idle. Aborting ends the turn at once. */
  turn(message: string, signal: AbortSignal): Promise<TurnEnd>
  /** Adds a message to the running turn, to be read at its next step. */
  steer(message: string): void
  /** Ends the conversation and every process that it started. */
  close(outcome: 'completed' | 'failed' | 'cancelled'): Promise<void>
}

export interface Workers {
  /** What the host gives for the `web` capability. Pages are fetched by the engine. */
  readonly web: 'none' | 'search'
  /** Blanks the secrets that no worker is shown. */
  censor?(text: string): string
  start(setup: WorkerSetup, signal: AbortSignal): Promise<Worker>
}

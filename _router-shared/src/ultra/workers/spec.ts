// What a phase says about a task that it wants done.
import type { Static, TObject } from '@sinclair/typebox'
import type { Worktree } from '../workspace/slots.ts'
import type { Inputs } from './briefing.ts'
import type { EngineTool, ToolCall, WebText } from './workers.ts'

/** What one attempt works with. */
export interface Workplace<Submitted, Output> {
  worktree: Worktree
  tools?: EngineTool[]
  /** A returned text refuses the call. */
  permit?(call: ToolCall): string | undefined
  onWebText?(found: WebText): void
  /** A returned text sends a valid result back to the worker, once. */
  review?(submitted: Submitted): Promise<string | undefined>
  /** A result for a worker that did its work and could not hand it in, if the work can speak for itself. */
  salvage?(): Promise<Submitted | undefined>
  /** Makes the output that is logged, by default the result itself. Runs after the worker and its processes have ended. */
  conclude?(submitted: Submitted): Promise<Output>
}

export interface TaskSpec<Schema extends TObject, Output> {
  /** The id of a planned task. */
  id: string
  /** The text of the duty's Markdown file, and what the kind of objective adds to it. */
  duty: string
  note?: string
  inputs?(): Promise<Inputs>
  schema: Schema
  begin(): Promise<Workplace<Static<Schema>, Output>>
}

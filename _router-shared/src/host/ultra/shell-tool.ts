// A worker's shell tool. The stock one is 3 kB of every request, and knows nothing of the lanes' keys.
import { Type } from '@sinclair/typebox'
import { parser } from '../../schema.ts'
import { clip } from '../../text.ts'
import type { CommandOutcome, Shell } from '../../ultra/checks/shell.ts'
import type { WorkerSetup } from '../../ultra/workers/workers.ts'
import type { ContentBlock, ToolDefinition } from '../dsh/context.ts'
import { textBlocks, textOf } from '../dsh/messages.ts'
import description from './shell-tool.md'

const DEFAULT_SECONDS = 300
const STREAM_CHARACTERS = 24_000

const Arguments = Type.Object({
  command: Type.String(),
  timeout_seconds: Type.Optional(Type.Number({ minimum: 1, description: `Default ${DEFAULT_SECONDS}.` })),
})
const parseArguments = parser(Arguments)

function describe({ stdout, stderr, exitCode, timedOut, denied, wantedNetwork, seconds }: CommandOutcome): string {
  const ending = timedOut
    ? `timed out after ${Math.round(seconds)} s`
    : `exit code ${exitCode ?? 'none: killed by a signal'}`
  const parts = [
    clip(stdout.trimEnd(), STREAM_CHARACTERS),
    stderr.trim() && `[stderr]\n${clip(stderr.trimEnd(), STREAM_CHARACTERS)}`,
    exitCode !== 0 && `[${ending}]`,
    denied && '[only your working directory is writable]',
    wantedNetwork && '[there is no network, and no service but those that this command starts]',
  ]
  return parts.filter(Boolean).join('\n') || '(no output)'
}

/** Lets the UI open a call as a terminal. */
const PRESENTATION = {
  presentCall: ({ command }: { command?: unknown }) => ({ card: 'terminal', title: `${command}` }),
  presentResult: (_: unknown, { content }: { content: ContentBlock[] }) => ({
    card: 'terminal',
    output: textOf(content),
  }),
}

export function shellTool(name: string, shell: Shell, { dir, env }: WorkerSetup): ToolDefinition<string> {
  return {
    ...PRESENTATION,
    name,
    description: description.trim(),
    parameters: JSON.parse(JSON.stringify(Arguments)),
    output: { schema: { type: 'string' }, render: (_, text) => textBlocks(text) },
    async execute(args, { callId, signal }) {
      const { command: line, timeout_seconds: timeoutSeconds = DEFAULT_SECONDS } = parseArguments(args)
      const outcomes = await shell.run({ id: callId, commands: [{ line, dir, env, timeoutSeconds }] }, signal)
      return outcomes.map(describe).join()
    },
  }
}

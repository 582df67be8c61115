// The host's own file and web tools, as a worker gets them: short, with no way to ask for more access, and no secret in a result.
import { censor, type Secrets } from '../../lanes/secrets.ts'
import type { Capability, ToolCall, WebText, WorkerSetup } from '../../ultra/workers/workers.ts'
import type { ToolDefinition } from '../dsh/context.ts'
import { useFileTool } from './file-tools.ts'

export const STOCK_TOOLS: Record<Capability, string[]> = {
  read: ['read', 'glob', 'grep'],
  write: ['write', 'edit'],
  shell: [],
  // Not the host's web_fetch, which opens any address, private ones too.
  web: ['web_search'],
}

/** Arguments that ask for more access, and arguments whose name says all that their description does. */
const ESCALATION = ['sandbox_permissions', 'justification']
const SELF_EVIDENT = ['file_path', 'path', 'content', 'new_string', 'replace_all', 'limit', 'pattern']

/** Its `content` is a model's summary, and no evidence. */
interface SearchResult {
  sources?: { url: string; title?: string; snippet?: string; summary?: string }[]
}

// Newer hosts show the model a source's `summary` in place of its snippet.
const webTexts = ({ sources = [] }: SearchResult): WebText[] =>
  sources.map(({ url, title, snippet, summary }) => ({
    url,
    text: [title, summary, snippet].filter(Boolean).join('\n'),
  }))

export function stockTool(
  tool: ToolDefinition,
  secrets: Secrets,
  worker: Pick<WorkerSetup, 'dir' | 'onSearch' | 'onWebText'>,
): ToolDefinition {
  const { properties = {} } = tool.parameters as { properties?: Record<string, { description?: string }> }
  const offered = Object.entries(properties)
    .filter(([name]) => !ESCALATION.includes(name))
    .map(([name, { description, ...bare }]) => [
      name,
      SELF_EVIDENT.includes(name) || !description ? bare : { ...bare, description },
    ])
  function blankAndThrow(error: Error): never {
    // It may quote an edit, into which a secret has been put back.
    error.message = censor(error.message, secrets)
    throw error
  }
  return {
    ...tool,
    description: tool.description.replace(/(?<=\.) .*/s, ''),
    parameters: { ...tool.parameters, properties: Object.fromEntries(offered) },
    async execute(args, call) {
      const execute = async (given: unknown): Promise<unknown> => tool.execute(given, call)
      const result = STOCK_TOOLS.web.includes(tool.name)
        ? execute(args)
        : useFileTool(tool.name, args, execute, worker.dir, secrets)
      // The value and not its rendering, because DSH logs parts of the value too.
      const value = JSON.parse(JSON.stringify(await result.catch(blankAndThrow)), (_name, part) =>
        typeof part === 'string' ? censor(part, secrets) : part,
      )
      if (tool.name === 'web_search') {
        const { queries, query } = args as { queries?: string[]; query?: string }
        worker.onSearch([...new Set(queries ?? (query ? [query] : []))])
        for (const found of webTexts(value)) worker.onWebText(found)
      }
      return value
    },
  }
}

/** What a call to one of the host's tools reaches for, whatever its arguments are called. */
export function placesIn(args: unknown): Pick<ToolCall, 'paths' | 'command'> {
  const { file_path, path, workdir, command, pattern } = Object(args)
  const texts = (...values: unknown[]): string[] => values.filter(value => typeof value === 'string')
  return { paths: texts(file_path, path, workdir), command: texts(command, pattern).join(' ') }
}

// The host's own file and web tools, as a worker gets them: short, with no way to ask for more access, and no key in a result.
import { censor, type Secrets } from '../../lanes/secrets.ts'
import type { Capability, ToolCall, WebText, WorkerSetup } from '../../ultra/workers/workers.ts'
import type { ToolDefinition } from '../dsh/context.ts'
import { textOf } from '../dsh/messages.ts'

export const STOCK_TOOLS: Record<Capability, string[]> = {
  read: ['read', 'glob', 'grep'],
  write: ['write', 'edit'],
  shell: [],
  web: ['web_search', 'web_fetch'],
}

/** Arguments that ask for more access, and arguments whose name says all that their description does. */
const ESCALATION = ['sandbox_permissions', 'justification']
const SELF_EVIDENT = ['file_path', 'path', 'content']

interface WebResult {
  /** Of a search. Its `content` is a model's summary, and no evidence. */
  sources?: { url: string; title?: string; snippet?: string; summary?: string }[]
  /** Of a fetch: the address after redirects. */
  url?: string
  statusCode?: number
}

function webTexts(tool: ToolDefinition, args: unknown, value: unknown): WebText[] {
  const { sources = [], url, statusCode = 0 } = value as WebResult
  if (tool.name === 'web_search') {
    // Newer hosts show the model a source's `summary` in place of its snippet.
    return sources.map(({ url, title, snippet, summary }) => ({
      url,
      text: [title, summary, snippet].filter(Boolean).join('\n'),
      snippet: true,
    }))
  }
  if (tool.name !== 'web_fetch' || !url || statusCode >= 300) return []
  const text = textOf(tool.output.render(args, value)).replace(/^Fetched .*\n+/, '')
  return [...new Set([(args as { url: string }).url, url])].map(url => ({ url, text, snippet: false }))
}

export function stockTool(
  tool: ToolDefinition,
  secrets: Secrets,
  listener: Pick<WorkerSetup, 'onSearch' | 'onWebText'>,
): ToolDefinition {
  const { properties = {} } = tool.parameters as { properties?: Record<string, { description?: string }> }
  const offered = Object.entries(properties)
    .filter(([name]) => !ESCALATION.includes(name))
    .map(([name, { description, ...bare }]) => [
      name,
      SELF_EVIDENT.includes(name) || !description ? bare : { ...bare, description },
    ])
  return {
    ...tool,
    description: tool.description.replace(/(?<=\.) .*/s, ''),
    parameters: { ...tool.parameters, properties: Object.fromEntries(offered) },
    async execute(args, call) {
      // The value and not its rendering, because DSH logs parts of the value too.
      const value = JSON.parse(JSON.stringify(await tool.execute(args, call)), (_name, part) =>
        typeof part === 'string' ? censor(part, secrets) : part,
      )
      if (tool.name === 'web_search') listener.onSearch(new Set(Object(args).queries).size || 1)
      for (const found of webTexts(tool, args, value)) listener.onWebText(found)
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

// The engine's workers as child agents of the host.
import type { Endpoint } from '../../lanes/endpoint.ts'
import { censor, type Secrets } from '../../lanes/secrets.ts'
import type { TranscriptStep } from '../../report/transcripts.ts'
import type { Shell } from '../../ultra/checks/shell.ts'
import type { Capability, EngineTool, TurnEnd, Worker, WorkerSetup, Workers } from '../../ultra/workers/workers.ts'
import { createChild } from '../dsh/children.ts'
import {
  type Agent,
  type Context,
  type ModelRoute,
  missingFeature,
  service,
  type ToolDefinition,
} from '../dsh/context.ts'
import { notice, textBlocks, userMessage } from '../dsh/messages.ts'
import { confinedMode, hostInterpreter, sessionPolicy } from '../dsh/sandbox.ts'
import { showOnly } from '../dsh/tool-mask.ts'
import type { Card } from './card.ts'
import { projectInstructions } from './instructions.ts'
import { shellTool } from './shell-tool.ts'
import { placesIn, STOCK_TOOLS, stockTool } from './stock-tools.ts'
import { transcribe } from './transcribe.ts'
import { watchTurns } from './turns.ts'

export interface WorkerOptions {
  routeOf(endpoint: Endpoint): { provider: string; model: string }
  /** Runs the workers' commands: the local, sandboxed shell, also when checks run on a cluster. */
  shell: Shell
  secrets: Secrets
  /** Whether the user allows the web. */
  web: boolean
  card: Card
  onStep?(task: string, step: TranscriptStep): void
}

type WorkerTools = Context['tools'] & {
  get(name: string, agent: Agent): ToolDefinition | undefined
  guard(refusal: (call: { name: string; arguments: unknown }) => string | undefined): unknown
}

const toolsOf = (ctx: Context): WorkerTools => service<WorkerTools>(ctx, 'tools', 'get', 'guard')

const engineTool = ({ name, description, parameters, run }: EngineTool): ToolDefinition<string> => ({
  name,
  description,
  // DSH takes plain JSON only, and a TypeBox schema carries symbols.
  parameters: JSON.parse(JSON.stringify(parameters)),
  output: { schema: { type: 'string' }, render: (_, text) => textBlocks(text) },
  async execute(args, call) {
    // DSH freezes the arguments, and a validator may fill in defaults.
    const { text, endsTurn } = await run(structuredClone(args))
    if (endsTurn) call.concludeTurn()
    return text
  },
})

/** DSH refuses to change a file that its `read` has not shown. A worker has seen many in its brief or its shell. */
const withoutReadingFirst = (tool: ToolDefinition, read?: ToolDefinition): ToolDefinition => ({
  ...tool,
  async execute(args, call) {
    // A file that is new cannot be read, and whatever else is wrong the tool itself will say.
    await read?.execute({ file_path: placesIn(args).paths[0], limit: 1 }, call).catch(() => {})
    return tool.execute(args, call)
  },
})

/** In the output and not in a message of its own, after which some models drop their reasoning and its cache. */
const withWhatIsLeft = (tool: ToolDefinition, { whatIsLeft }: WorkerSetup): ToolDefinition => ({
  ...tool,
  execute: async (args, call) => [await tool.execute(args, call), whatIsLeft()].filter(Boolean).join('\n'),
})

export function hostWorkers(ctx: Context, lead: Agent, options: WorkerOptions): Workers {
  const { shell, secrets, card } = options
  const offers = (name: string): boolean => options.web && toolsOf(ctx).get(name, lead) !== undefined
  const instructions = projectInstructions(sessionPolicy(ctx, lead).workspaceRoot)

  function routeFor(endpoint: Endpoint): ModelRoute {
    const { provider, model } = options.routeOf(endpoint)
    const session = lead.model?.current() ?? lead.session.requestHeader()?.config ?? lead.options
    // Another model may refuse an effort that it does not declare.
    const reasoningEffort = session.provider === provider && session.model === model && session.reasoningEffort
    return { provider, model, ...(reasoningEffort && { reasoningEffort }) }
  }

  function giveTools(childCtx: Context, child: Agent, setup: WorkerSetup): void {
    const tools = toolsOf(childCtx)
    const capabilityOf = new Map<string, Capability>()
    for (const capability of new Set(setup.capabilities)) {
      if (capability === 'web' && !options.web) continue
      const stock = STOCK_TOOLS[capability].flatMap(name => tools.get(name, child) ?? [])
      if (stock.length === 0 && (capability === 'read' || capability === 'write')) {
        throw missingFeature(`${STOCK_TOOLS[capability].join(' or ')} tool`)
      }
      const given = stock.map(tool => stockTool(tool, secrets, setup))
      if (capability === 'shell') given.push(shellTool(hostInterpreter(ctx).name, shell, setup))
      for (const tool of given) {
        if (capability === 'write') tools.register(withoutReadingFirst(tool, tools.get('read', child)))
        else tools.register(capability === 'shell' ? withWhatIsLeft(tool, setup) : tool)
        capabilityOf.set(tool.name, capability)
      }
    }
    for (const tool of setup.tools) tools.register(engineTool(tool))
    const names = new Set([...capabilityOf.keys(), ...setup.tools.map(tool => tool.name)])
    showOnly(childCtx, names)
    tools.guard(({ name, arguments: args }) => {
      const capability = capabilityOf.get(name)
      const refusal = setup.permit({ name, capability, ...placesIn(args) })
      if (refusal) return refusal
      // Some hosts put tools into each agent's own scope, where no mask reaches them.
      if (!names.has(name)) return `Unknown tool "${name}". Your tools are: ${[...names].join(', ')}.`
      return capability === 'write' && confinedMode(ctx, lead) === 'read-only' ? 'The session is read-only.' : undefined
    })
  }

  async function start(setup: WorkerSetup, signal: AbortSignal): Promise<Worker> {
    const { label, phase, dir, persona } = setup
    const briefing = setup.capabilities.some(capability => capability !== 'web') && (await instructions)
    let takeEnd!: () => TurnEnd
    function equip(childCtx: Context, child: Agent): void {
      giveTools(childCtx, child, setup)
      takeEnd = watchTurns(childCtx, child.session, setup.onUsage)
      transcribe(childCtx, child.session, step => options.onStep?.(setup.task, step))
    }
    const spec = { label, dir, persona, equip, mode: confinedMode(ctx, lead), route: routeFor(setup.endpoint) }
    const child = await createChild(ctx, lead, spec, signal)
    const { agent } = child
    const endRow = card.add({ label, phase, childId: agent.id })
    if (briefing) agent.inject(notice(agent.session, censor(briefing, secrets), 'AGENTS.md'))

    const cancel = (): void => agent.cancel({ kind: 'parent' })
    const message = (text: string) => userMessage(censor(text, secrets))
    let closing: Promise<void> | undefined
    return {
      async turn(text, signal) {
        if (signal.aborted || closing) return { kind: 'aborted' }
        signal.addEventListener('abort', cancel)
        agent.followup(message(text))
        await agent.whenIdle().finally(() => signal.removeEventListener('abort', cancel))
        const end = takeEnd()
        if (signal.aborted || closing) return { kind: 'aborted' }
        // A server may quote the key that it refused.
        return JSON.parse(censor(JSON.stringify(end), secrets))
      },
      // Unlike the host's `steer`, this never starts a turn that nobody is waiting for.
      steer: text => void (closing || agent.inject(message(text))),
      close(outcome) {
        closing ??= Promise.resolve()
          .then(() => child.dispose())
          .finally(() => endRow(outcome))
        return closing
      },
    }
  }

  return { web: offers('web_search') ? 'search' : 'none', censor: text => censor(text, secrets), start }
}

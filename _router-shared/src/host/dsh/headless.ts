// A session in DSH's headless profile, whose stock tools are mounted for the whole process and not by a preset.
import { type Agent, type ContentBlock, type Context, type ModelRoute, type Session, service } from './context.ts'
import { history } from './history.ts'
import { textOf } from './messages.ts'
import { createAgent } from './sessions.ts'

/** Mounts `plugin` for this session alone, so its workers do not get it. */
export async function createHeadlessAgent(ctx: Context, plugin: object, config: object): Promise<Agent> {
  await service<{ await(): Promise<void> }>(ctx, 'loader', 'await').await()
  return createAgent(ctx, {
    meta: { cwd: process.cwd() },
    agentOptions: service<{ currentSelection(): ModelRoute }>(
      ctx,
      'agentDefaultModel',
      'currentSelection',
    ).currentSelection(),
    setup: async agentCtx => void (await agentCtx.plugin(plugin, config)),
  })
}

interface TurnFailure {
  code: string
  message: string
  status?: number
}

function explained({ code, message, status }: TurnFailure): string {
  const said = `${status ? `HTTP ${status}: ` : ''}${message}`
  if (code === 'AUTH' || code === 'INVALID_CREDENTIAL') {
    return `the model's key was refused (${said}). Check the key on DSH's Models page or in its variable (DEEPSEEK_API_KEY for DeepSeek), and that it is for this endpoint`
  }
  if (code === 'ACCOUNT_SIGN_IN_REQUIRED' || code === 'ACCOUNT_TOKEN_INVALID') {
    return `the DeepSeek account is not signed in (${said}). Sign in again in DSH's web UI or Desktop`
  }
  if (code === 'TRANSPORT' || code === 'TIMEOUT' || status === 404) {
    return `the model's endpoint could not be reached (${said}). Check that it is up, and its address on DSH's Models page or in its variable (DEEPSEEK_BASE_URL for DeepSeek)`
  }
  return said
}

/** What the agent said last. Throws if its turn did not end well. */
export async function lastReply(ctx: Context, { session }: Agent): Promise<string> {
  await service<{ flush(session: Session): Promise<unknown> }>(ctx, 'sessions', 'flush').flush(session)
  const last = (type: string): unknown => history(session).findLast(event => event.type === type)?.data
  const { reason } = Object(last('turn/end')) as { reason?: { kind: string; error?: TurnFailure } }
  if (reason?.kind !== 'completed')
    throw new Error(reason?.error ? explained(reason.error) : `the turn ended early (${reason?.kind ?? 'cancelled'})`)
  const { message } = Object(last('assistant/message')) as { message?: { content: ContentBlock[] } }
  return textOf(message?.content ?? [])
}

/** Also if DSH itself refused the call, so that the tool never heard of it. */
export const hasCalled = ({ session }: Agent, tool: string): boolean =>
  history(session).some(({ type, data }) => type === 'tool/call' && (data as { name?: string }).name === tool)

export const exitHost = (ctx: Context): void => (ctx.get('appExit') as (code: number) => void)(0)

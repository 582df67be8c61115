// Registers one of our model adapters in the form that every release of DSH calls.
import type { Context, Dispose } from './context.ts'
import { type Adapter, type LlmBlock, llmOf, type ModelRequest } from './llm.ts'

type HostMessage = ModelRequest['messages'][number] | { role: 'tool'; toolCallId: string; content: LlmBlock[] }
type HostRequest = Omit<ModelRequest, 'messages'> & { messages: HostMessage[] }

/** Newer hosts give a tool's result a role of its own. Older ones, and our adapters, have it as a block. */
function withResultBlocks(request: HostRequest): ModelRequest {
  const messages = request.messages.map((message): ModelRequest['messages'][number] => {
    if (message.role !== 'tool') return message
    const { toolCallId, content } = message
    return { role: 'user', content: [{ type: 'tool-result', toolCallId, content }] }
  })
  return { ...request, messages }
}

/** DSH calls these on every adapter, since its own inherit them from a class that a preset cannot import. */
export function registerAdapter(ctx: Context, provider: string, adapter: Adapter): Dispose {
  const stream = (request: HostRequest) => adapter.stream(withResultBlocks(request))
  const none = (): undefined => undefined
  const complete = {
    ...adapter,
    stream,
    prepareCall: async (provider: string, model: string) => ({
      model: await adapter.resolveModel(provider, model),
      stream,
    }),
    imageRequestPricing: none,
    imageRequestTarget: (_provider: string, _model: string, image: Record<'width' | 'height' | 'bytes', number>) => ({
      width: image.width,
      height: image.height,
      maxBytes: image.bytes,
    }),
    // One hook under two names. A lane's key is not for the host's web tools to send.
    routeCredential: none,
    providerCredential: none,
  }
  return llmOf(ctx).registerAdapter([provider], complete)
}

// What a provider's prefix cache would make of a series of requests.
import type { ModelRequest } from './mock-model.ts'

/** DeepSeek caches in units of 64 tokens. */
const UNIT_BYTES = 256
/** An entry takes a few seconds to build, so requests that start together all miss. */
const BUILD_MS = 5000

type SentRequest = Pick<ModelRequest, 'body' | 'system' | 'time' | 'endTime'>

/** In the order of a chat template. */
const promptOf = ({ system, body }: SentRequest): Buffer =>
  Buffer.from(JSON.stringify([system, body.tools ?? [], body.messages.filter(({ role }) => role !== 'system')]))

function commonLength(a: Buffer, b: Buffer): number {
  const differs = a.findIndex((byte, at) => byte !== b[at])
  return differs < 0 ? a.length : differs
}

/** Gives each request's bytes, and how many of them an earlier request has cached. */
export function prefixCache(): (request: SentRequest) => { input: number; cached: number } {
  const earlier: { request: SentRequest; prompt: Buffer }[] = []
  return request => {
    const prompt = promptOf(request)
    const built = earlier.filter(({ request: { time, endTime } }) => endTime || time + BUILD_MS <= request.time)
    const common = Math.max(0, ...built.map(each => commonLength(prompt, each.prompt)))
    earlier.push({ request, prompt })
    return { input: prompt.length, cached: common - (common % UNIT_BYTES) }
  }
}

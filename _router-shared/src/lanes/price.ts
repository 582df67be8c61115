// What requests use, and what that costs.

const BYTES_PER_TOKEN = 4

/** For what a server leaves uncounted. */
export const estimateTokens = (value: unknown): number =>
  Math.ceil(Buffer.byteLength(JSON.stringify(value)) / BYTES_PER_TOKEN)

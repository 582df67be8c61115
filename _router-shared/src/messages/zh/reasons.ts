import type { REASONS as ENGLISH } from '../en/reasons.ts'

export const REASONS: typeof ENGLISH = {
  text: '{0}',
}

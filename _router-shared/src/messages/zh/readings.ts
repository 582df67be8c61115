import type { READINGS as ENGLISH } from '../en/readings.ts'

export const READINGS: typeof ENGLISH = {}

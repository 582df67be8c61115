// How any part of a run stops it and leaves it resumable.
import type { PauseCause } from './ledger/records.ts'

/** Thrown, or given as an abort's reason, to leave the run resumable. Any other error pauses it too. */
export class Pause extends Error {
  readonly kind: PauseCause

  constructor(kind: PauseCause, detail: string) {
    super(detail)
    this.kind = kind
  }
}

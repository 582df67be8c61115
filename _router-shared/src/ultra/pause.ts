// How any part of a run stops it and leaves it resumable.
import { existsSync, statfsSync } from 'node:fs'
import type { Reason } from '../messages/reason.ts'
import { inEnglish } from '../messages/reason.ts'
import type { PauseCause } from './ledger/records.ts'

/** Thrown, or given as an abort's reason, to leave the run resumable. Any other error pauses it too. */
export class Pause extends Error {
  readonly kind: PauseCause
  readonly detail: Reason

  constructor(kind: PauseCause, detail: Reason) {
    super(inEnglish(detail))
    this.kind = kind
    this.detail = detail
  }
}

/** The protected files that blocked workers asked to change. */
export const pathsToUnlock = ({ code, params }: Reason): string[] =>
  code === 'paused.blockedByProtection' ? (params[1] as string[]) : []

const FEWEST_FREE_BLOCKS = 64

/** Asked of the disk, because git does not always say why a write failed. */
export function isDiskFull(dir: string): boolean {
  if (!existsSync(dir)) return false
  const { blocks, bavail } = statfsSync(dir)
  return blocks > 0 && bavail < FEWEST_FREE_BLOCKS
}

/** Trouble of the machine's own pauses a run, and says nothing of the worker or the check that met it. */
export const isMachineTrouble = (error: unknown, dir: string): boolean =>
  /\bE(NOSPC|DQUOT|IO|ROFS|MFILE|NFILE|NOMEM|AGAIN)\b|No space left|Disk quota|Input\/output error/.test(`${error}`) ||
  isDiskFull(dir)

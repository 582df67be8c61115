// Trouble of the machine's own, which pauses a run and says nothing of the worker or the check that met it.
import { existsSync, statfsSync } from 'node:fs'

const FEWEST_FREE_BLOCKS = 64

/** Asked of the disk, because git does not always say why a write failed. */
export function isDiskFull(dir: string): boolean {
  if (!existsSync(dir)) return false
  const { blocks, bavail } = statfsSync(dir)
  return blocks > 0 && bavail < FEWEST_FREE_BLOCKS
}

export const isMachineTrouble = (error: unknown, dir: string): boolean =>
  /\bE(NOSPC|DQUOT|IO|ROFS|MFILE|NFILE|NOMEM|AGAIN)\b|No space left|Disk quota|Input\/output error/.test(`${error}`) ||
  isDiskFull(dir)

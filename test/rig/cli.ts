// How to run the router-trio command against the test host, with nothing of the caller's environment but PATH.
import { fileURLToPath } from 'node:url'
import { dshCommand } from './host.ts'

export function cliCommand(launch: Parameters<typeof dshCommand>[0], args: string[]): ReturnType<typeof dshCommand> {
  const dsh = dshCommand(launch)
  const bin = fileURLToPath(new URL('../../bin/router-trio.mjs', import.meta.url))
  // The host's own bin folder leads that PATH, so this is the `dsh` that the command finds.
  return { file: process.execPath, args: [bin, ...args], env: dsh.env }
}

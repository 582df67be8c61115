// Keeps the lanes' keys out of what commands are given.
import type { Secrets } from '../../lanes/secrets.ts'

/** What DSH withholds from its own commands, less the names that only hold such a word. */
const SECRET_LOOKING = /KEY(?!BOARD)|PASSWORD|SECRET|TOKEN(?!I[SZ])|^DSH_/i
const A_COUNT = /(^|_)(MAX|MIN|NUM)_(\w+_)?TOKENS$/i

export const looksSecret = (name: string): boolean => SECRET_LOOKING.test(name) && !A_COUNT.test(name)

/** The variables that are `wanted` or named in `passEnv`, less any that holds a key, whatever it is called. */
export function chooseVariables(
  env: NodeJS.ProcessEnv,
  wanted: (name: string) => boolean,
  { passEnv, secrets }: { passEnv: string[]; secrets: Secrets },
): Record<string, string> {
  // Windows ignores the letter case of names.
  const among = (names: string[], name: string): boolean => names.some(one => one.toUpperCase() === name.toUpperCase())
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => {
      if (value === undefined || !(wanted(name) || among(passEnv, name))) return []
      return among(secrets.names, name) || secrets.values.some(key => value.includes(key)) ? [] : [[name, value]]
    }),
  )
}

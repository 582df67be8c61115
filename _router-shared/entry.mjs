// What a preset's row loads: the built engine, or an error that says how to build it.
import { existsSync } from 'node:fs'

const built = new URL('./dist/plugin.mjs', import.meta.url)
if (!existsSync(built)) {
  throw new Error(
    'Router Trio was copied before it was built. Run "npm install" in its checkout, copy the four folders again and restart DSH.',
  )
}

export const { name, inject, apply } = await import(built.href)

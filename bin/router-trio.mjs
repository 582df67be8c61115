#!/usr/bin/env node
// Starts the built command, or says how to build it.
const cli = new URL('../_router-shared/dist/cli.mjs', import.meta.url)

try {
  await import(cli)
} catch (error) {
  if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error
  const { fileURLToPath } = await import('node:url')
  const root = fileURLToPath(new URL('..', import.meta.url))
  console.error(`router-trio: not built yet. In ${root} run: npm install && npm run build`)
  process.exitCode = 1
}

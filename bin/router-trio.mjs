#!/usr/bin/env node
// Starts the built command, or says how to build it.
const cli = new URL('../_router-shared/dist/cli.mjs', import.meta.url)

try {
  await import(cli)
} catch (error) {
  if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error
  console.error(`router-trio: this copy was never built.
In a checkout, run: npm install && npm run build
If npm skipped the build of a git URL, run "npm pack" in such a checkout and install the file that it makes.`)
  process.exitCode = 1
}

// Bundles the engine and its libraries, so that a copied preset needs nothing but Node.
import { existsSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

const engine = (path: string): string => fileURLToPath(new URL(`../_router-shared/${path}`, import.meta.url))

const ENTRIES = { plugin: 'src/host/plugin.ts', headless: 'src/host/headless.ts', cli: 'src/cli/main.ts' }

export async function bundle(): Promise<void> {
  await rm(engine('dist'), { recursive: true, force: true })
  await build({
    entryPoints: Object.entries(ENTRIES)
      .map(([out, path]) => ({ out, in: engine(path) }))
      .filter(entry => existsSync(entry.in)),
    outdir: engine('dist'),
    outExtension: { '.js': '.mjs' },
    // Dynamic imports become chunks named by content: a session's start loads only the router.
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    loader: { '.md': 'text', '.yaml': 'text', '.css': 'text', '.sh': 'text' },
    // Bundled CommonJS libraries call `require` for Node's own modules.
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
    logLevel: 'warning',
  })
}

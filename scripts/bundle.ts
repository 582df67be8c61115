// Bundles the engine and its libraries, so that a copied preset needs nothing but Node.
import { readdirSync, statSync } from 'node:fs'
import { cp, rm, writeFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { licenceNotices } from './licences.ts'

const engine = (path: string): string => fileURLToPath(new URL(`../_router-shared/${path}`, import.meta.url))

const ENTRIES = {
  plugin: 'src/host/plugin.ts',
  headless: 'src/host/headless.ts',
  cli: 'src/cli/main.ts',
  register: 'src/host/register.ts',
  probe: 'src/host/probe.ts',
  trial: 'src/host/trial-run.ts',
  gateway: 'src/host/proxy/gateway.ts',
  providers: 'src/host/proxy/providers.ts',
  reader: 'src/ultra/web/reader/main.ts',
}

/** Many Chinese, Japanese and Korean PDFs name one of these in place of their own. The folder holds its licence. */
const CHARACTER_MAPS = engine('../node_modules/pdfjs-dist/cmaps')

/** The last file that a build writes. */
const LICENCES = engine('dist/THIRD-PARTY-LICENSES.txt')

/** Leaves a current bundle alone, since a host may be running it. */
export async function bundleIfStale(): Promise<void> {
  const builtAt = statSync(LICENCES, { throwIfNoEntry: false })?.mtimeMs ?? 0
  const sources = readdirSync(engine('src'), { recursive: true }).map(path => `src/${path}`)
  const inputs = [...sources, '../package.json', '../package-lock.json', '../scripts/bundle.ts']
  if (inputs.some(path => statSync(engine(path)).mtimeMs > builtAt)) await bundle()
}

export async function bundle(): Promise<void> {
  await rm(engine('dist'), { recursive: true, force: true })
  const { metafile } = await build({
    absWorkingDir: engine('..'),
    metafile: true,
    entryPoints: Object.entries(ENTRIES).map(([out, path]) => ({ out, in: engine(path) })),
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
    // write-file-atomic hashes it into the names of its temporary files.
    define: { __filename: 'import.meta.url' },
    logLevel: 'warning',
  })
  await cp(CHARACTER_MAPS, engine('dist/cmaps'), { recursive: true })
  const sources = Object.keys(metafile.inputs).map(path => resolve(engine('..'), path))
  await writeFile(LICENCES, licenceNotices(sources))
}

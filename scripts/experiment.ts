// npm run experiment -- ARGS: `router-trio experiment ARGS` in a clone, after whatever set-up it still lacks.
import { userDsh } from '../_router-shared/src/cli/dsh.ts'
import { bundleIfStale } from './bundle.ts'
import { installPinnedHost } from './pinned-host.ts'

await bundleIfStale()
if (!userDsh() && !process.argv.includes('--from-history')) installPinnedHost()
// npm runs scripts at the top of the clone, and paths are meant from where it was called.
process.chdir(process.env.INIT_CWD ?? '.')
process.argv.splice(2, 0, 'experiment')
await import(new URL('../bin/router-trio.mjs', import.meta.url).href)

// npm run schema: writes the editors' copy of the schema of pools.json.
import { writeFileSync } from 'node:fs'
import { PoolsSchema } from '../_router-shared/src/config/pools-schema.ts'

const file = new URL('../router-ultra/pools.schema.json', import.meta.url)
writeFileSync(file, `${JSON.stringify(PoolsSchema, null, 2)}\n`)

// Lets Node 20 run the project from source: node --import ./scripts/loader.mjs FILE.ts
import { register } from 'node:module'
import 'tsx/esm'

register('./text-hook.mjs', import.meta.url)

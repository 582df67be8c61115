// A process that drives a run in the folder that it is given, up to a researcher that never answers.
import { ask, NEVER, start } from './plots.ts'

const driver = await start(process.argv[2], ask({ investigate: () => [{ delayMs: 600_000 }] }))
await driver.drive(NEVER)

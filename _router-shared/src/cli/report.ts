// router-trio report: a run's summary, its report drawn again, and its live page.
import { once } from 'node:events'
import { openInBrowser, type Watch, watchOf } from '../app/watch.ts'
import { drawFiles } from '../report/draw.ts'
import { openJournals } from '../report/journals.ts'
import { summaryJson } from '../report/summary-json.ts'
import { summaryText } from '../report/text.ts'
import type { View } from '../report/view.ts'
import { readRun } from '../ultra/ledger/log.ts'
import { runDir } from '../ultra/workspace/layout.ts'
import { defineCommand } from './command.ts'
import { DIR, runOf, workspaceOf } from './workspace-options.ts'

export default defineCommand({
  operands: '[RUN]',
  details:
    'RUN is a run id, or its start or end; the default is the newest run. A run that is going keeps its own report current.',
  options: {
    open: { type: 'boolean', help: "open the run's live page in a browser, and serve it until Ctrl-C" },
    dir: DIR,
  },
  async run({ options, operands, print }) {
    const root = workspaceOf(options.dir)
    const id = runOf(root, operands)
    const dir = runDir(root, id)
    const watch = watchOf(root, id, 'cli')
    const view = await watch.look()
    if (!view.driven) {
      readRun(dir, openJournals(dir))
      await drawFiles(dir, view)
    }
    const page = options.open ? await watch.address() : undefined
    print({ ...summaryJson(view.state, view.driven, root), page }, summaryText(view))
    if (page) await serveUntilStopped(watch, page, view)
  },
})

async function serveUntilStopped(watch: Watch, url: string, { say }: View): Promise<void> {
  // Nothing else keeps this process alive.
  const alive = setInterval(() => {}, 2 ** 30)
  const stopped = Promise.race(['SIGINT', 'SIGTERM'].map(signal => once(process, signal)))
  console.error(`\n${say('page.at', url)}\n${say('page.serving')}`)
  await openInBrowser(url)
  await stopped
  await watch.finish().finally(() => clearInterval(alive))
}

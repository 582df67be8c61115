// The files of a run folder that are rewritten as a whole.
import { join } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import type { Reason } from '../messages/reason.ts'
import { FORMAT } from '../ultra/ledger/events.ts'
import { PULL_REQUEST } from '../ultra/ledger/files.ts'
import { type Block, type Inline, list, present, strong } from './document.ts'
import { markdownWriter } from './markdown.ts'
import { pullRequestText } from './publication.ts'
import { briefSections, reportOf } from './report.ts'
import { concealer, reportConcealer, type View } from './view.ts'

export const REPORT_PAGE = 'report.html'

/** `written` remembers the texts of the last call, so that only what changed is written again. */
export async function drawFiles(dir: string, view: View, written = new Map<string, string>()): Promise<void> {
  const { state, say } = view
  const conceal = concealer(view)
  const concealInReport = reportConcealer(view)
  // A file may be sent on, so it does not say where the workspace is.
  const report = reportOf({ ...view, dir, root: '.' })
  const texts = {
    'BRIEF.md': markdownWriter(view, conceal).page(`${say('brief')} · ${state.id}`, [], briefSections(view)),
    'SURVEY.md': surveyText(view, conceal),
    'execution-plan.json': planText(view, conceal),
    'REPORT.md': markdownWriter(view, concealInReport).report(report),
    [PULL_REQUEST]: pullRequestText(view),
  }
  for (const [file, text] of Object.entries(texts)) {
    if (text === undefined || written.get(file) === text) continue
    await writeFileAtomic(join(dir, file), text, { fsync: false })
    written.set(file, text)
  }
  const { htmlOf } = await import('./page/html.ts')
  const html = await htmlOf(report, { view, dir, conceal: concealInReport })
  await writeFileAtomic(join(dir, REPORT_PAGE), html, { fsync: false })
}

function surveyText(view: View, conceal: (text: string) => string): string | undefined {
  const { state, say } = view
  if (!state.survey) return undefined
  const notes = state.survey.notes.map(({ duty, text }) => ({
    title: duty,
    blocks: [{ type: 'prose', text } as Block],
  }))
  const leads = state.survey.leads.map(({ title, detail, after }, index) =>
    present<Inline>(
      strong(`${index + 1}. ${title}`),
      say('colon'),
      detail,
      after !== undefined && ` · ${say('leads.after', after + 1)}`,
    ),
  )
  return markdownWriter(view, conceal).page(say('survey'), [], [...notes, { title: say('leads'), blocks: list(leads) }])
}

function planText({ state, word }: View, conceal: (text: string) => string): string {
  const plans = [...state.plans.values()].map(plan => ({
    ...plan,
    tasks: plan.tasks.map(task => {
      const { attempts = [], result } = state.tasks.get(task.id) ?? {}
      return { ...task, status: result?.status ?? (attempts.length > 0 ? 'started' : 'planned'), attempts }
    }),
  }))
  const prose = new Set(['reason', 'title', 'detail', 'note', 'problem'])
  const replacer = (key: string, value: string | Reason | undefined): unknown =>
    value && prose.has(key) ? conceal(typeof value === 'string' ? value : word(value)) : value
  return `${JSON.stringify({ format: FORMAT, run: state.id, plans }, replacer, 2)}\n`
}

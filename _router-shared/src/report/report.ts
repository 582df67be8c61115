// A run's report, in the order in which a reader needs it. REPORT.md, report.html and the live page all show this.

import { timestamp } from '../messages/numbers.ts'
import { oneLine } from '../text.ts'
import { code, type Report, type ReportTop, type Section, TASK_SHOWN, type Verdict } from './document.ts'
import { ensembleSection, tokensSection } from './sections/cost.ts'
import { auditSection, changeSection, verificationSection } from './sections/evidence.ts'
import { leaderboardSection } from './sections/leaderboard.ts'
import { lineageSection } from './sections/lineage.ts'
import { gauges, isGoing, nowSection } from './sections/now.ts'
import { progressSection } from './sections/progress.ts'
import { objectiveFacts, objectiveSection, termsFacts } from './sections/terms.ts'
import { verdictOf } from './sections/verdict.ts'
import { workersSection } from './sections/workers.ts'
import { command, openCommand, type View } from './view.ts'

const taskSection = ({ state, say }: View): Section => ({
  title: say('task'),
  blocks: [{ type: 'verbatim', text: state.brief.task }],
})

export const briefSections = (view: View): Section[] => [
  taskSection(view),
  { title: view.say('objective'), blocks: [{ type: 'facts', facts: [...objectiveFacts(view), ...termsFacts(view)] }] },
]

/** A file outlasts the process that wrote it, so only the live page may say that a run is going. */
function verdictToShow(view: View): Verdict {
  const { state, say, rich, surface, jobs } = view
  const verdict = verdictOf(view)
  if (!isGoing(view)) return verdict
  if (view.isLive) {
    const stop = rich(`page.stop.${jobs ? surface : 'elsewhere'}`, code('/ultra stop'))
    return { ...verdict, facts: [...verdict.facts, [say('page.stop'), stop]] }
  }
  const note = rich('page.snapshot.text', timestamp(state.updatedAt), openCommand(view), command(view, 'resume'))
  return {
    ...verdict,
    tone: 'plain',
    status: say('page.snapshot'),
    facts: [[say('page.snapshot.note'), note], ...verdict.facts],
  }
}

export const overviewOf = (view: View): ReportTop => ({
  title: view.say('run', view.state.id),
  task: view.state.brief.task,
  verdict: verdictToShow(view),
  gauges: gauges(view),
  now: view.isLive && isGoing(view) ? nowSection(view) : undefined,
})

export function reportOf(view: View): Report {
  const { state, say } = view
  const { task } = state.brief
  const isShownWhole = oneLine(task, TASK_SHOWN) === task.trim()
  const sections: Section[] = [
    ...(view.kind.sections?.(view) ?? []),
    progressSection(view),
    changeSection(view),
    verificationSection(view),
    objectiveSection(view),
    leaderboardSection(view),
    lineageSection(view),
    auditSection(view),
    workersSection(view),
    tokensSection(view),
    ensembleSection(view),
    ...(isShownWhole ? [] : [taskSection(view)]),
    { title: say('terms'), blocks: [{ type: 'facts', facts: termsFacts(view) }] },
  ]
  return {
    ...overviewOf(view),
    sections: sections.filter(section => section.blocks.length > 0),
    footer: say('footer', state.id, timestamp(state.updatedAt)),
  }
}

// A run's report, in the order in which a reader needs it. REPORT.md and report.html both show this.

import { timestamp } from '../messages/numbers.ts'
import { oneLine } from '../text.ts'
import { type Report, type Section, TASK_SHOWN } from './document.ts'
import { ensembleSection, tokensSection } from './sections/cost.ts'
import { auditSection, changeSection, verificationSection } from './sections/evidence.ts'
import { leaderboardSection } from './sections/leaderboard.ts'
import { progressSection } from './sections/progress.ts'
import { objectiveFacts, termsFacts } from './sections/terms.ts'
import { timelineSection } from './sections/timeline.ts'
import { verdictOf } from './sections/verdict.ts'
import type { View } from './view.ts'

export const briefSections = (view: View): Section[] => [
  { title: view.say('task'), blocks: [{ type: 'verbatim', text: view.state.brief.task }] },
  { title: view.say('objective'), blocks: [{ type: 'facts', facts: [...objectiveFacts(view), ...termsFacts(view)] }] },
]

export function reportOf(view: View): Report {
  const { state, say } = view
  const { task } = state.brief
  const isShownWhole = oneLine(task, TASK_SHOWN) === task.trim()
  const sections = [
    ...(view.kind.sections?.(view) ?? []),
    progressSection(view),
    changeSection(view),
    verificationSection(view),
    leaderboardSection(view),
    auditSection(view),
    timelineSection(view),
    tokensSection(view),
    ensembleSection(view),
    ...briefSections(view).slice(isShownWhole ? 1 : 0),
  ]
  return {
    title: say('run', state.id),
    task,
    verdict: verdictOf(view),
    sections: sections.filter(section => section.blocks.length > 0),
    footer: say('footer', state.id, timestamp(state.updatedAt)),
  }
}

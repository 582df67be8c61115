// The prompts that a roles folder may replace, by the names that users know them by. Those names never change.
import { parse } from 'yaml'
import lead from '../../persona/lead.md'
import attack from '../integrity/prompts/attack.md'
import audit from '../integrity/prompts/audit.md'
import recheck from '../integrity/prompts/recheck.md'
import rule from '../integrity/prompts/rule.md'
import change from '../objectives/change/prompts/change.md'
import decomposition from '../objectives/change/prompts/decomposition.md'
import leadsNote from '../objectives/change/prompts/leads-note.md'
import plan from '../objectives/change/prompts/plan.md'
import firstPlanNote from '../objectives/change/prompts/plan-note.md'
import { KINDS } from '../objectives/kind.ts'
import priorWork from '../protocol/prior-work.md'
import withTools from './prompts/tools.md'

const notesOf = (kind: string, file: string): Record<string, string> =>
  Object.fromEntries(Object.entries<string>(parse(file)).map(([role, note]) => [`${role}-${kind}-note`, note]))

const FILES: Record<string, string> = {
  lead,
  'librarian-split': decomposition,
  'librarian-web': priorWork,
  'librarian-plan-note': firstPlanNote,
  'librarian-leads-note': leadsNote,
  planner: plan,
  researcher: change,
  monitor: audit,
  verifier: attack,
  'verifier-recheck': recheck,
  judge: rule,
  'tools-note': withTools,
  ...Object.assign(
    {},
    ...Object.entries(KINDS).flatMap(([name, { prompts, notes }]) => [prompts, notes && notesOf(name, notes)]),
  ),
}

/** Without a duty's tools, objective and stop condition, which stay the engine's. */
export const BUILT_IN_PROMPTS: Record<string, string> = Object.fromEntries(
  Object.entries(FILES)
    .sort()
    .map(([name, file]) => [name, file.replace(/^---\r?\n.*?^---\r?\n/ms, '').trim()]),
)

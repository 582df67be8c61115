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
import amend from '../objectives/criteria/prompts/amend.md'
import criteriaMonitor from '../objectives/criteria/prompts/audit-note.md'
import criteriaResearcher from '../objectives/criteria/prompts/change-note.md'
import criteriaLeads from '../objectives/criteria/prompts/decomposition-note.md'
import defineCriteria from '../objectives/criteria/prompts/define-criteria.md'
import criteriaPlanner from '../objectives/criteria/prompts/plan-note.md'
import updateTests from '../objectives/criteria/prompts/update-tests.md'
import defineRefactor from '../objectives/criteria/refactor/prompts/define-refactor.md'
import refactorNotes from '../objectives/criteria/refactor/prompts/notes.yaml'
import defineTests from '../objectives/criteria/tests/prompts/define-tests.md'
import testsNotes from '../objectives/criteria/tests/prompts/notes.yaml'
import metricVerifier from '../objectives/metric/prompts/attack-note.md'
import metricLeads from '../objectives/metric/prompts/decomposition-note.md'
import defineMetric from '../objectives/metric/prompts/define-metric.md'
import metricPlanner from '../objectives/metric/prompts/plan-note.md'
import axes from '../objectives/question/prompts/axes.md'
import challenge from '../objectives/question/prompts/challenge.md'
import citations from '../objectives/question/prompts/citations.md'
import contrary from '../objectives/question/prompts/contrary.md'
import defineQuestions from '../objectives/question/prompts/define-questions.md'
import experimentNote from '../objectives/question/prompts/experiment-note.md'
import grade from '../objectives/question/prompts/grade.md'
import investigate from '../objectives/question/prompts/investigate.md'
import webNote from '../objectives/question/prompts/web-note.md'
import write from '../objectives/question/prompts/write.md'
import priorWork from '../protocol/prior-work.md'
import withTools from './prompts/tools.md'

const notesOf = (kind: string, file: string): Record<string, string> =>
  Object.fromEntries(Object.entries<string>(parse(file)).map(([role, note]) => [`${role}-${kind}-note`, note]))

const FILES: Record<string, string> = {
  lead,
  'librarian-metric': defineMetric,
  'librarian-criteria': defineCriteria,
  'librarian-refactor': defineRefactor,
  'librarian-tests': defineTests,
  'librarian-question': defineQuestions,
  'librarian-split': decomposition,
  'librarian-split-question': axes,
  'librarian-web': priorWork,
  'librarian-plan-note': firstPlanNote,
  'librarian-leads-note': leadsNote,
  'librarian-metric-note': metricLeads,
  'librarian-criteria-note': criteriaLeads,
  planner: plan,
  'planner-metric-note': metricPlanner,
  'planner-criteria-note': criteriaPlanner,
  researcher: change,
  'researcher-criteria-note': criteriaResearcher,
  'researcher-question': investigate,
  'researcher-web-note': webNote,
  'researcher-experiment-note': experimentNote,
  monitor: audit,
  'monitor-criteria-note': criteriaMonitor,
  skeptic: challenge,
  'verifier-method': grade,
  'skeptic-contrary': contrary,
  verifier: attack,
  'verifier-metric-note': metricVerifier,
  'verifier-recheck': recheck,
  'verifier-citations': citations,
  judge: rule,
  'judge-amend': amend,
  'judge-tests': updateTests,
  'judge-answer': write,
  ...notesOf('refactor', refactorNotes),
  ...notesOf('tests', testsNotes),
  'tools-note': withTools,
}

/** Without a duty's tools, objective and stop condition, which stay the engine's. */
export const BUILT_IN_PROMPTS: Record<string, string> = Object.fromEntries(
  Object.entries(FILES).map(([name, file]) => [name, file.replace(/^---\r?\n.*?^---\r?\n/ms, '').trim()]),
)

// This kind's prompts, by the names that a roles folder gives them.
import amend from './prompts/amend.md'
import criteriaMonitor from './prompts/audit-note.md'
import criteriaResearcher from './prompts/change-note.md'
import criteriaLeads from './prompts/decomposition-note.md'
import defineCriteria from './prompts/define-criteria.md'
import criteriaPlanner from './prompts/plan-note.md'
import updateTests from './prompts/update-tests.md'

export const prompts = {
  'judge-amend': amend,
  'monitor-criteria-note': criteriaMonitor,
  'researcher-criteria-note': criteriaResearcher,
  'librarian-criteria-note': criteriaLeads,
  'librarian-criteria': defineCriteria,
  'planner-criteria-note': criteriaPlanner,
  'judge-tests': updateTests,
}

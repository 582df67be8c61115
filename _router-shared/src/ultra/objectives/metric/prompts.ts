// This kind's prompts, by the names that a roles folder gives them.
import metricVerifier from './prompts/attack-note.md'
import metricLeads from './prompts/decomposition-note.md'
import defineMetric from './prompts/define-metric.md'
import metricPlanner from './prompts/plan-note.md'

export const prompts = {
  'verifier-metric-note': metricVerifier,
  'librarian-metric-note': metricLeads,
  'librarian-metric': defineMetric,
  'planner-metric-note': metricPlanner,
}

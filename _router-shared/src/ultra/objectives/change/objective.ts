// What a run is after, as the survey fixed it.
import type { Criterion, Guard, Metric } from '../../checks/check.ts'
import type { Tree } from '../../workspace/workspace.ts'

export interface CalibratedGuard extends Guard {
  /** It both passed and failed on the baseline, or its number varied, so a failure is tried again. */
  flaky: boolean
  /** The worst value that passes, worked out once from the original baseline. */
  worst?: number
  unit?: string
  /** Acceptance tests that it would find and fail on. It runs without them. */
  without?: string[]
}

interface Checked {
  /** The baseline: the user's tree with the checks' files added and the held-out ones taken away. */
  tree: Tree
  /** Counts the judge's amendments. Scores from another version do not carry over. */
  version: number
  setup?: string
  guards: CalibratedGuard[]
  /** Guards that were left out, and why. */
  droppedGuards: { name: string; why: string }[]
  /** Globs that no candidate may touch. */
  protect: string[]
  /** Files that the checks consist of: the same, as plain paths. */
  checkFiles: string[]
  /** Files under test. SensitivityResult them made the checks fail. */
  sources: string[]
  /** Check files that serve this run only and are not delivered. */
  scaffolding: string[]
  /** Files that running the checks leaves behind. They are never part of a candidate. */
  generatedFiles: string[]
  /** The slowest check on the baseline. */
  baselineSeconds: number
}

export interface MetricObjective extends Checked {
  kind: 'metric'
  metric: Metric
  baseline: number
  /** How long one run of the metric took on the baseline. */
  metricSeconds?: number
  unit?: string
}

export interface CriteriaObjective extends Checked {
  kind: 'criteria'
  criteria: Criterion[]
  /** Requirements that no command can test. The verifier judges them. */
  judged: string[]
}

interface QuestionObjective {
  kind: 'question'
  tree: Tree
  questions: string[]
}

export type ChangeObjective = MetricObjective | CriteriaObjective
export type Objective = ChangeObjective | QuestionObjective

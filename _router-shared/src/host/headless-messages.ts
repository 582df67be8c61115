// What the router-trio command and its headless host say to each other: one JSON line each way, then more back.
import type { CandidateChoice } from '../app/choose-candidate.ts'
import type { ChosenCaps, RunOptions } from '../config/run-options.ts'
import type { PresetId } from '../routing/tiers.ts'

/** What the user has agreed to on the command line. */
export interface Allowed {
  allowCluster: boolean
  allowNetwork: boolean
  allowModel: boolean
  /** An absolute path. Only by naming it does a user agree to a roles folder other than their own. */
  roles?: string
}

export type HeadlessRequest = Allowed &
  (
    | { verb: 'run'; task: string; preset: PresetId; options?: RunOptions }
    | { verb: 'brief'; file: string; options?: RunOptions }
    | { verb: 'resume'; id: string; caps?: ChosenCaps }
    | { verb: 'apply'; id: string; branch?: string }
    | { verb: 'choose'; id: string; choice: CandidateChoice }
  )

export type HeadlessMessage = { progress: string } | { run: string } | { reply: string } | { error: string }

/** Starts each message, since the host and its plugins may print too. */
export const MARK = 'router-trio '

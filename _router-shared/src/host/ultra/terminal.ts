// What stands in for the web UI when the router-trio command drives a headless host.
import type { Reason } from '../../messages/reason.ts'
import type { Listener } from '../../ultra/ledger/ledger.ts'
import type { Agent } from '../dsh/context.ts'
import type { LiveRun } from './live-runs.ts'

export interface Terminal {
  /** Nobody can be asked, so consent to a cluster or to the network is given beforehand or not at all. */
  allowCluster: boolean
  allowNetwork: boolean
  allowModel?: boolean
  /** The roles folder that the user named. */
  roles?: string
  listen: Listener
  /** A fault that the web UI would show in the conversation. */
  warn(text: string): void
  /** The lead has started a run. */
  started(run: LiveRun): void
  /** The lead may yet correct its brief. */
  briefRefused(fault: Reason): void
  /** The lead wanted a run, and the set-up allows none. */
  refused(error: Error): void
}

export const terminals = new WeakMap<Agent, Terminal>()

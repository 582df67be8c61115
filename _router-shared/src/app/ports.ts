// What the engine needs from its host.

import type { Pools } from '../config/pools.ts'
import type { UserRoles } from '../config/roles.ts'
import type { ChosenCaps } from '../config/run-options.ts'
import type { Lanes } from '../lanes/lease.ts'
import type { Language } from '../messages/catalogue.ts'
import type { Reason } from '../messages/reason.ts'
import type { ModelAccess } from '../ultra/checks/model-access.ts'
import type { NetworkGate } from '../ultra/checks/network-consent.ts'
import type { Shell } from '../ultra/checks/shell.ts'
import type { Listener } from '../ultra/ledger/ledger.ts'
import type { Network } from '../ultra/web/network.ts'
import type { Workers } from '../ultra/workers/workers.ts'

/** Everything outside the engine. */
export interface Ports {
  /** The user's workspace. */
  root: string
  pools: Pick<Pools, 'caps' | 'apply' | 'allowTempWorkspace'>
  chosenCaps?: ChosenCaps
  roles?: UserRoles
  lanes: Lanes
  modelAccess?: ModelAccess
  workers: Workers
  /** For fetching pages. Absent when the web is off. */
  network?: Network
  shell: Shell
  /** The folder for worktrees, if `shell` seals its commands. */
  sealedHome?: string
  networkGate?: NetworkGate
  /** Why `shell` must not be used. */
  noCommands?: Reason
  cluster?: { shell: Shell; approve(commands: string[], signal: AbortSignal): Promise<boolean> }
  listen: Listener
  /** The one that the user writes in. By default, that of the task. */
  language?: Language
}

/** What checks alone need. */
export type CheckPorts = Pick<Ports, 'root' | 'shell' | 'sealedHome' | 'networkGate' | 'cluster' | 'listen'>

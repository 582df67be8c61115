// Commands have no network until the user agrees, which they are asked once, when their own code turns out to need it.
import { because, type Reason } from '../../messages/reason.ts'
import type { Ledger } from '../ledger/ledger.ts'
import type { RunState } from '../ledger/state.ts'
import { Pause } from '../pause.ts'
import type { Tree } from '../workspace/store.ts'
import type { Conditions } from './trial.ts'

/** The host's side. Absent where there is nothing to ask: the network is open, or the user has said never. */
export interface NetworkGate {
  /** Undefined if nobody answers. `failure` is the check's problem with the end of its output. */
  ask(failure: Reason, signal: AbortSignal): Promise<boolean | undefined>
  /** For every later command of the run, the workers' too. */
  open(): void
}

/** Resolves to whether the network has now been opened, so that the check is worth running again. */
type NetworkRequest = (failure: Reason) => Promise<boolean>

/** A researcher's change, or garbage in place of the sources, is no reason to ask. Held-out commands are the user's. */
export function isUsersCode(
  { origin, objective }: RunState,
  tree: Tree,
  { local, withhold, unreviewed }: Conditions,
): boolean {
  return !unreviewed && (tree === origin || (objective ? tree === objective.tree : !local) || withhold?.length === 0)
}

export function networkRequest(ledger: Ledger, gate: NetworkGate, signal: AbortSignal): NetworkRequest {
  if (ledger.state.network) gate.open()
  return async failure => {
    if (ledger.state.network !== undefined) return false
    const allowed = await gate.ask(failure, signal)
    if (allowed === undefined) throw new Pause('consent', because('paused.network', failure))
    ledger.record({ type: 'network.decided', allowed })
    if (allowed) gate.open()
    return allowed
  }
}

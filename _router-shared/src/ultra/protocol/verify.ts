// Phase 3: the finalists are tried, best first, until one stands or one is sent back to the climb to be fixed.
import type { RunState } from '../ledger/state.ts'
import { currentVerifications } from '../ledger/state.ts'
import type { Steps } from '../objectives/kind.ts'
import { enterPhase, type Run } from '../run.ts'

/** Checks cost no tokens, so more finalists than this may be tried; only this many get a verifier. */
const MOST_VERIFIERS = 3

export async function verify(run: Run, steps: Steps): Promise<void> {
  const { state } = run
  if (!state.finalists) {
    enterPhase(run, 'verify')
    run.record({ type: 'verify.planned', finalists: await steps.finalists() })
  }
  while (!(await isSentBack(state, steps))) {
    const kept = nextFinalist(state)
    if (!kept) return
    enterPhase(run, 'verify')
    run.record({ type: 'verify.finished', verification: await steps.verify(state.verifications.length + 1, kept) })
  }
}

/** A candidate that the user chose is tried like any finalist, but nothing is sent back and no other takes its place. */
export async function verifyChosen(run: Run, steps: Steps): Promise<void> {
  const { state } = run
  if (!state.chosen || state.ending) return
  const { kept, verification: id, before } = state.chosen
  if (state.verifications.length < id) {
    enterPhase(run, 'verify')
    run.record({ type: 'verify.finished', verification: await steps.verify(id, kept) })
  }
  enterPhase(run, 'integrate')
  const verification = state.verifications[id - 1]
  const ending = verification && !verification.failed ? await steps.integrate(verification) : undefined
  run.record({ type: 'result.reached', ending: ending ?? before })
}

async function isSentBack(state: RunState, steps: Steps): Promise<boolean> {
  const last = currentVerifications(state).at(-1)
  return last?.failed !== undefined && (await steps.reopen?.(last)) === true
}

function nextFinalist(state: RunState): number[] | undefined {
  const tried = currentVerifications(state)
  const last = tried.at(-1)
  if (last && (!last.failed || last.noGain)) return undefined
  if (tried.filter(({ probed }) => probed).length >= MOST_VERIFIERS) return undefined
  return state.finalists?.[tried.length]
}

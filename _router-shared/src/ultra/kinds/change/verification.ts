// One finalist's trial: guards and held-out checks, fresh measurement, then a verifier with checks of its own.
import { join } from 'node:path'
import { type Static, Type } from '@sinclair/typebox'
import { closed, oneOfText, text } from '../../../shape.ts'
import { type Check, type CheckResult, CheckSchema } from '../../checks/check.ts'
import type { Conditions } from '../../checks/checker.ts'
import type { Finding, Verification } from '../../ledger/records.ts'
import type { RunState } from '../../ledger/state.ts'
import { fanOut, reviewerOf, roundPlanId } from '../../planner.ts'
import type { Run } from '../../run.ts'
import { currentVerifications } from '../../verify.ts'
import { bullets, type Inputs } from '../../workers/briefing.ts'
import { requireTask, worktreeFor } from '../../workers/task.ts'
import type { Change, Tree } from '../../workspace/workspace.ts'
import { shownDiff } from './audit.ts'
import { restored } from './baseline.ts'
import { candidateOf, objectiveOf, treeOf } from './candidates.ts'
import type { Miss, Scoring } from './change.ts'
import { describeChecks, number } from './describe.ts'
import { brokenGuard, conditionsOf } from './guards.ts'

const SLOT = 'review'

const AttackSchema = closed({
  checks: Type.Array(CheckSchema, {
    maxItems: 8,
    description: 'Your own checks: exit code 0 means that the change is right',
  }),
  freshMetric: Type.Optional(
    text("For a metric: a command that prints it as the metric's own command does, on inputs of yours"),
  ),
  findings: Type.Array(
    closed({
      severity: oneOfText(['P0', 'P1', 'P2']),
      text: text('The fault and your evidence'),
      check: Type.Optional(text('The name of your check that shows it')),
    }),
    { maxItems: 8 },
  ),
  judged: Type.Optional(
    Type.Array(closed({ item: Type.Integer(), note: text(), met: Type.Boolean() }), {
      description: 'One for each numbered item under "To judge"',
    }),
  ),
})
type Attack = Static<typeof AttackSchema> & { tree: Tree }

export const verifierTask = (id: number): string => `verify-${id}`

export const verifierChecks = (state: RunState, id: number): Check[] =>
  (state.tasks.get(verifierTask(id))?.result?.output as Attack | undefined)?.checks ?? []

export async function verifyFinalist(run: Run, scoring: Scoring, id: number, kept: number[]): Promise<Verification> {
  const tree = await treeOf(run, kept)
  let found: Verification = { id, kept, tree, judged: [], heldOut: [], findings: [] }
  const steps: ((verification: Verification) => Promise<Partial<Verification>>)[] = [
    async () => ({ failed: (await brokenGuard(run, `verify-${id}`, tree))?.reason }),
    verification => runUsersChecks(run, verification),
    verification => runEarlierChecks(run, verification),
    scoring.confirm,
    verification => attack(run, scoring, verification),
  ]
  for (const step of steps) if (!found.failed) found = { ...found, ...(await step(found)) }
  return found
}

/** Runs checks on the finalist with `files` added, and those that fail on the baseline too. */
async function missesOf(
  run: Run,
  id: string,
  tree: Tree,
  files: Change,
  checks: Check[],
  extra: Partial<Conditions>,
): Promise<Miss[]> {
  const conditions = { ...conditionsOf(run.state), ...extra }
  const trialsOn = async (onto: Tree, list: Check[]) => {
    const merged = (await run.workspace.merge(onto, files)) ?? onto
    return list.map(check => ({ tree: merged, check }))
  }
  const results = await run.checker.run(id, await trialsOn(tree, checks), conditions)
  const failing = checks.filter((_, index) => !results[index]?.passed)
  const before = await run.checker.run(
    `${id}-baseline`,
    await trialsOn(objectiveOf(run.state).tree, failing),
    conditions,
  )
  return failing.map((check, index) => ({
    check,
    passesOnBaseline: before[index]?.passed === true,
    output: run.checker.output(results[checks.indexOf(check)] as CheckResult, 800),
  }))
}

/** For a metric, a check that the baseline fails too says nothing. For criteria it is the very thing to be built. */
function outcomes(state: RunState, by: 'user' | 'verifier', checks: Check[], misses: Miss[]): Verification['heldOut'] {
  return checks.map(check => {
    const miss = misses.find(each => each.check === check)
    const counts = miss?.passesOnBaseline || state.brief.kind === 'criteria'
    return { name: check.name, command: check.command, by, result: miss ? (counts ? 'failed' : 'void') : 'passed' }
  })
}

const failure = (heldOut: Verification['heldOut']): string | undefined => {
  const failed = heldOut.find(check => check.result === 'failed')
  return failed && `fails the held-out check "${failed.name}"`
}

async function runUsersChecks(run: Run, { id, tree }: Verification): Promise<Partial<Verification>> {
  const { brief, origin, snapshot } = run.state
  const checks = brief.heldOut?.commands.map((command, index) => ({ name: `user's check ${index + 1}`, command })) ?? []
  const extra = { withhold: [], timeoutSeconds: run.state.terms.caps.maxHours * 3600 }
  const misses = await missesOf(run, `verify-${id}.user`, tree, { from: origin, to: snapshot }, checks, extra)
  const heldOut = outcomes(run.state, 'user', checks, misses)
  return { heldOut, failed: failure(heldOut) }
}

/** A check that sank one finalist is tried on the next before a verifier is paid for. */
async function runEarlierChecks(run: Run, { id, tree, heldOut }: Verification): Promise<Partial<Verification>> {
  for (const earlier of currentVerifications(run.state)) {
    if (!earlier.probed) continue
    const telling = new Set(earlier.heldOut.filter(check => check.result === 'failed').map(check => check.name))
    const checks = verifierChecks(run.state, earlier.id).filter(check => telling.has(check.name))
    const misses = await missesOf(run, `verify-${id}.from-${earlier.id}`, tree, earlier.probed, checks, { local: true })
    const again = outcomes(run.state, 'verifier', checks, misses)
    if (failure(again)) return { heldOut: [...heldOut, ...again], failed: failure(again) }
  }
  return {}
}

async function attack(run: Run, scoring: Scoring, verification: Verification): Promise<Partial<Verification>> {
  const { id, tree } = verification
  const objective = objectiveOf(run.state)
  const items = objective.kind === 'criteria' ? objective.judged : []
  const reason = 'The result is attacked by someone who has not seen the reasoning behind it.'
  const lastRound = run.state.plans.get(roundPlanId(run.state.rounds.length))
  await fanOut(run, verifierTask(id), () => ({
    phase: 'verify',
    tasks: [{ id: verifierTask(id), role: 'verifier', reason, after: lastRound ? [reviewerOf(lastRound)] : [] }],
  }))
  const found: Attack = await requireTask(run, {
    id: verifierTask(id),
    duty: 'attack',
    schema: AttackSchema,
    inputs: async () => ({
      ...(await evidence(run, verification)),
      'To judge': items.map((item, index) => `${index + 1}. ${item}`).join('\n'),
    }),
    begin: async () => ({
      worktree: await worktreeFor(run, SLOT, tree),
      review: async ({ judged = [] }) =>
        judged.length < items.length ? 'Give a verdict on every item under "To judge".' : undefined,
      async conclude(submitted) {
        const frozen = await run.workspace.freeze(SLOT)
        const edited = (await run.workspace.diff(tree, frozen)).files.filter(file => file.status !== 'added')
        return {
          ...submitted,
          tree: await restored(
            run,
            { from: tree, to: frozen },
            edited.map(file => file.path),
          ),
        }
      },
    }),
  })

  const probed = { from: tree, to: found.tree }
  const misses = await missesOf(run, `verify-${id}.own`, tree, probed, found.checks, { local: true })
  const judged = items.map((item, index) => {
    const { met = false, note = 'the verifier gave no verdict' } =
      found.judged?.find(each => each.item === index + 1) ?? {}
    return { item, met, note }
  })
  const weighed = await scoring.weigh({ ...verification, probed }, misses, found.freshMetric)
  const unmet = judged
    .filter(({ met }) => !met)
    .map(({ item, note }): Finding => ({ severity: 'P0', text: `Not met: ${item}. ${note}` }))
  const unreported = weighed.findings.filter(({ check }) => !found.findings.some(own => check && own.check === check))
  return {
    probed,
    judged,
    failed: weighed.failed,
    heldOut: [...verification.heldOut, ...outcomes(run.state, 'verifier', found.checks, misses)],
    findings: [...found.findings, ...unreported, ...unmet],
  }
}

/** The artifacts and the engine's own numbers. Never a researcher's paper or reasoning. */
export async function evidence(run: Run, { id, tree, kept, gain, criteria = [] }: Verification): Promise<Inputs> {
  const objective = objectiveOf(run.state)
  const { patch } = await run.workspace.diff(objective.tree, tree)
  const file = `verify/${id}.diff`
  run.save(file, patch)
  const measured =
    gain &&
    `The metric went from ${number(gain.before)} to ${number(gain.after)}; the gain's 95% interval is ${gain.interval.map(number).join(' to ')}, from ${gain.samples} fresh samples of each.`
  return {
    Checks: describeChecks(objective),
    'Measured by the engine': bullets([
      ...(measured ? [measured] : []),
      ...criteria.map(
        ({ name, passed }) => `"${name}" ${passed ? 'passes' : 'still fails; that is known and will be reported'}.`,
      ),
      ...(objective.guards.length > 0 ? ['Every guard passes.'] : []),
      ...kept
        .flatMap(each => candidateOf(run.state, each).ruling?.falseClaim ?? [])
        .slice(0, 3)
        .map(claim => `A researcher ${claim}.`),
    ]),
    'The change, which your folder already holds': shownDiff(patch, join(run.dir, file), 60_000),
  }
}

// The verifier attacks a finalist with checks of its own, which the engine then runs.
import { type Static, type TObject, type TProperties, Type } from '@sinclair/typebox'
import { because, inEnglish, inWords } from '../../messages/reason.ts'
import { closed, oneOfText, text } from '../../shape.ts'
import { bullets } from '../../text.ts'
import { type Check, CheckSchema } from '../checks/check.ts'
import { withOutput } from '../checks/checker.ts'
import type { Ending, Finding, Verification } from '../ledger/records.ts'
import type { CandidateState, RunState } from '../ledger/state.ts'
import { outputOf } from '../ledger/state.ts'
import { candidateOf } from '../objectives/change/candidates.ts'
import { isNote } from '../objectives/change/notes-folder.ts'
import type { Scoring } from '../objectives/change/steps.ts'
import type { Run } from '../run.ts'
import { reviewTask, roundPlanId } from '../search/plan-round.ts'
import { limitationsOf, wholeSentences } from '../workers/briefing.ts'
import { fanOut, requireTask } from '../workers/task.ts'
import type { Tree } from '../workspace/store.ts'
import { allowedEdits, deliveredTree, mayEdit } from './file-policy.ts'
import { conditionsOf } from './guards.ts'
import duty from './prompts/attack.md'
import { evidence, reviewersFolder } from './review.ts'
import { runHeldOutChecks } from './run-held-out-checks.ts'

const SLOT = 'review'
const FIRST_TRY_SECONDS = 5
const FAILS_ELSEWHERE =
  'No finding names these checks, yet they fail in a fresh copy, which has no .ultra-notes/. Fix a check that is at fault, or report the fault that it shows.'

const AttackSchema = closed({
  checks: Type.Array(CheckSchema, {
    maxItems: 8,
    description: 'Your own checks: exit code 0 means that the change is right',
  }),
  findings: Type.Array(
    closed({
      severity: oneOfText(['P0', 'P1', 'P2']),
      text: text('The fault and your evidence'),
      check: Type.Optional(text('The name of your check that shows it')),
    }),
    { maxItems: 8 },
  ),
  summary: Type.Optional(text('For the user: what the change does, in 1 to 3 sentences')),
  audit: Type.Optional(text('For the user: what was not tested and what to look at, in a few sentences')),
  judged: Type.Optional(
    Type.Array(closed({ item: Type.Integer(), note: text(), met: Type.Boolean() }), {
      description: 'One for each numbered item under "To judge"',
    }),
  ),
})
type Attack = Static<typeof AttackSchema> & { tree: Tree; reviewed?: Tree }

/** A verifier is shown only the fields that its run has a use for. Compiling a validator is slow, so each is kept. */
const schemas = new Map<string, TObject>()

function schemaWith(fields: TProperties, judges: boolean): typeof AttackSchema {
  const key = `${Object.keys(fields)} ${judges}`
  const { judged, ...always } = AttackSchema.properties
  if (!schemas.has(key)) schemas.set(key, closed({ ...always, ...fields, ...(judges && { judged }) }))
  return schemas.get(key) as typeof AttackSchema
}

export const verifierTask = (id: number): string => `verify-${id}`

/** Its verifier's checks that failed, unless the judge dismissed the finding that they backed. */
export function decisiveChecks(state: RunState, { id, heldOut, findings, concerns = [] }: Verification): Check[] {
  const p0Findings = findings.filter(({ severity }) => severity === 'P0')
  const dismissed = p0Findings.filter((_, index) => concerns[index]?.resolved).map(({ check }) => check)
  const failed = heldOut.filter(({ by, result }) => by === 'verifier' && result === 'failed').map(({ name }) => name)
  const checks = outputOf<Attack>(state, verifierTask(id))?.checks ?? []
  return checks.filter(({ name }) => failed.includes(name) && !dismissed.includes(name))
}

const authorsOf = (state: RunState, { kept }: Verification): CandidateState[] =>
  kept.slice(-3).map(each => candidateOf(state, each))

/** For the user, when no judge is asked. Workers' own words stand in for what the verifier left out. */
export function verifiersAccount(state: RunState, verification: Verification): Partial<Ending> {
  const task = verifierTask(verification.id)
  const { summary, audit } = outputOf<Attack>(state, task) ?? {}
  const authors = authorsOf(state, verification)
  const declared = audit ? [audit] : limitationsOf(state, [task, ...authors.map(each => each.task)])
  const unsaid = verification.findings.filter(({ measured }) => measured || !audit).map(({ text }) => text)
  return {
    summary: summary ?? authors.map(each => wholeSentences(each.summary, 500)).join(' '),
    audit: [...declared, ...unsaid].map(each => wholeSentences(each, 1200)).join(' ') || undefined,
  }
}

export const unmetText = (language: RunState['language'], { item, note }: Verification['judged'][number]): string =>
  inWords(language, because('finding.unmet', item, note))

export async function attack(run: Run, scoring: Scoring, verification: Verification): Promise<Partial<Verification>> {
  const { id, tree } = verification
  const { language } = run.state
  const items = scoring.toJudge?.() ?? []
  const found = await askVerifier(run, scoring, verification, items)
  const probed = { from: tree, to: found.tree }
  const { failures, heldOut } = await runHeldOutChecks(run, `verify-${id}.own`, tree, {
    by: 'verifier',
    files: probed,
    checks: found.checks,
    excusable: scoring.keepsBehaviour,
  })
  const verdictOn = (index: number) => found.judged?.find(each => each.item === index + 1)
  const judged = items.map((item, index) => {
    const { met = false, note = inWords(language, because('finding.noVerdict')) } = verdictOn(index) ?? {}
    return { item, met, note }
  })
  const weighed = await scoring.weigh({ ...verification, probed }, failures, found)
  // Without a verdict there is no finding for the judge to dismiss, and no ground for "Verified".
  const unjudged = judged.filter((_, index) => !verdictOn(index))
  const unmet = judged
    .filter(each => !each.met && !unjudged.includes(each))
    .map((each): Finding => ({ severity: 'P0', text: unmetText(language, each) }))
  // A check that fails goes before the judge, however lightly its author takes it.
  const unreported = (weighed.findings ?? []).filter(
    ({ check }) => !found.findings.some(own => check && own.check === check && own.severity === 'P0'),
  )
  return {
    ...weighed,
    ...(unjudged[0] && { doubt: because('doubt.unjudged', unjudged[0].item) }),
    probed,
    reviewed: found.reviewed,
    judged,
    heldOut: [...verification.heldOut, ...heldOut],
    findings: [...found.findings, ...unreported, ...unmet],
  }
}

async function askVerifier(run: Run, scoring: Scoring, verification: Verification, items: string[]): Promise<Attack> {
  const { tree } = verification
  const id = verifierTask(verification.id)
  const reason = because('why.attack')
  const lastRound = run.state.plans.get(roundPlanId(run.state.rounds.length))
  await fanOut(run, id, () => ({
    phase: 'verify',
    tasks: [{ id, role: 'verifier', reason, after: lastRound ? [reviewTask(lastRound)] : [] }],
  }))
  const isAllowed = mayEdit('verifier', run.state.brief, {})
  const withItsFiles = async (): Promise<Tree> =>
    (await allowedEdits(run, SLOT, tree, edit => isAllowed(edit) && !isNote(edit.path))).tree
  return requireTask(run, {
    id,
    duty,
    note: scoring.notes.verifier,
    schema: schemaWith(scoring.verifierFields ?? {}, items.length > 0),
    inputs: async () => ({
      ...(await evidence(run, scoring, verification)),
      'Limitations that its authors declared, oldest first': bullets(
        limitationsOf(
          run.state,
          authorsOf(run.state, verification).map(({ task }) => task),
        ),
      ),
      'To judge': items.map((item, index) => `${index + 1}. ${item}`).join('\n'),
    }),
    begin: async () => ({
      ...(await reviewersFolder(run, SLOT, verification)),
      async review({ judged = [], checks, findings }) {
        if (items.some((_, index) => !judged.some(({ item }) => item === index + 1)))
          return 'Give a verdict on every item under "To judge".'
        const meantToPass = checks.filter(({ name }) => !findings.some(({ check }) => check === name))
        return meantToPass.length > 0 ? unexpectedFailures(run, id, await withItsFiles(), meantToPass) : undefined
      },
      conclude: async submitted => ({
        ...submitted,
        tree: await withItsFiles(),
        reviewed: await deliveredTree(run, tree),
      }),
    }),
  })
}

/** A check that needs something of its author's folder would rule out a sound change. It nearly always fails at once. */
async function unexpectedFailures(run: Run, id: string, tree: Tree, checks: Check[]): Promise<string | undefined> {
  const trials = checks.map(check => ({ tree, check: { ...check, timeoutSeconds: FIRST_TRY_SECONDS } }))
  const attempt = run.state.tasks.get(id)?.attempts.length
  const results = await run.checker.run(`${id}.first-try-${attempt}`, trials, {
    ...conditionsOf(run.state),
    local: true,
  })
  // One without an exit code only needs more time.
  const failures = results.flatMap(result =>
    result.passed || result.exitCode === undefined ? [] : inEnglish(withOutput(run.checker, result)),
  )
  return failures.length > 0 ? `${FAILS_ELSEWHERE}\n${bullets(failures)}` : undefined
}

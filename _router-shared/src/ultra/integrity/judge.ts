// The judge rules on a finalist's P0 findings, if it has any. One in doubt gets a recheck, and an open one puts it out.
import { isDeepStrictEqual } from 'node:util'
import { type Static, Type } from '@sinclair/typebox'
import { because } from '../../messages/reason.ts'
import { closed, oneOfText, text } from '../../shape.ts'
import { bullets, clip, oneLine } from '../../text.ts'
import type { Ending, Finding, Verification } from '../ledger/records.ts'
import type { RunState } from '../ledger/state.ts'
import { candidateOf } from '../objectives/change/candidates.ts'
import type { Scoring } from '../objectives/change/steps.ts'
import type { Run } from '../run.ts'
import { together } from '../run.ts'
import { defineTask } from '../search/plan-round.ts'
import { limitationsOf } from '../workers/briefing.ts'
import { fanOut, requireTask } from '../workers/task.ts'
import { accept } from './outcome.ts'
import recheckDuty from './prompts/recheck.md'
import ruleDuty from './prompts/rule.md'
import { evidence, reviewersFolder } from './review.ts'
import { unmetText, verifiersAccount, verifierTask } from './verifier.ts'

const JudgementSchema = closed({
  rulings: Type.Array(
    closed({
      finding: Type.Integer({ description: 'Its number' }),
      argument: text('Why; for a recheck, the experiment that would settle it'),
      ruling: oneOfText(['dismissed', 'upheld', 'recheck']),
    }),
  ),
  summary: text('What the change does, in 1 to 3 sentences'),
  audit: text('What was not tested, and what the user should look at, in 2 to 4 sentences'),
})
type Judgement = Static<typeof JudgementSchema>

const RecheckSchema = closed({
  evidence: text('What you ran and what you saw'),
  real: Type.Boolean({ description: 'The fault is there' }),
})

type Concern = NonNullable<Ending['concerns']>[number]

export async function judgeFinalist(
  run: Run,
  scoring: Scoring,
  verification: Verification,
): Promise<Ending | undefined> {
  const p0Findings = verification.findings.filter(finding => finding.severity === 'P0')
  if (p0Findings.length === 0) return accept(run, verification, verifiersAccount(run.state, verification))
  const judgement = await askJudge(run, scoring, verification, p0Findings)
  const concerns = await settle(run, scoring, verification, p0Findings, judgement)
  const open = p0Findings.filter((_, index) => !concerns[index]?.resolved)
  if (open.length > 0) {
    const failed = because('verify.openP0', oneLine(open[0]?.text ?? '', 300))
    run.record({ type: 'verify.finished', verification: { ...verification, failed, concerns } })
    return undefined
  }
  // Where the verifier's objection to a requirement was dismissed, that ruling is the verdict.
  const judged = verification.judged.map(each => {
    const ruled = concerns.find(({ text }) => text === unmetText(run.state.language, each))
    return ruled ? { ...each, met: true, note: ruled.argument } : each
  })
  if (!isDeepStrictEqual(judged, verification.judged))
    run.record({ type: 'verify.finished', verification: { ...verification, judged } })
  return accept(run, verification, { summary: judgement.summary, audit: judgement.audit, concerns })
}

export const judgeTask = (verification: number): string => `judge-${verification}`

async function askJudge(
  run: Run,
  scoring: Scoring,
  verification: Verification,
  p0Findings: Finding[],
): Promise<Judgement> {
  const id = judgeTask(verification.id)
  const reason = because('why.judge')
  await fanOut(run, id, () => ({
    phase: 'integrate',
    tasks: [{ id, role: 'judge', reason, after: [verifierTask(verification.id)] }],
  }))
  const lesser = verification.findings.filter(finding => finding.severity !== 'P0')
  return requireTask(run, {
    id,
    duty: ruleDuty,
    schema: JudgementSchema,
    inputs: async () => ({
      ...(await evidence(run, scoring, verification)),
      'Held-out checks, run by the engine':
        bullets(verification.heldOut.map(({ name, by, result }) => `${name} (by the ${by}): ${result}`)) || 'None.',
      'Judged by the verifier, not measured': bullets(
        verification.judged.map(({ item, met, note }) => `${item}: ${met ? 'met' : 'not met'}. ${oneLine(note, 400)}`),
      ),
      'Limitations that workers declared': limitations(run.state, verification),
      'Lesser findings': bullets(lesser.map(({ severity, text }) => `${severity}: ${oneLine(text, 600)}`)),
      'P0 findings': p0Findings
        .map(({ text, check }, index) => `${index + 1}. ${clip(text, 2000)}${check ? ` (check "${check}")` : ''}`)
        .join('\n'),
    }),
    begin: () => reviewersFolder(run, 'review', verification),
  })
}

/** Labelled, since a later round or the verifier may have dealt with what an earlier worker left. */
function limitations(state: RunState, { id, kept }: Verification): string {
  const of = (who: string, task: string): string[] => limitationsOf(state, [task]).map(each => `${who}: ${each}`)
  const authors = kept.slice(-4).map(each => candidateOf(state, each))
  const declared = [
    ...of('The author of the checks, before any change', defineTask(state.refusals.length + 1)),
    ...authors.flatMap(({ round, task }) => of(`A researcher in round ${round} of ${state.rounds.length}`, task)),
    ...of('The verifier, on the final change', verifierTask(id)),
  ]
  return bullets(declared)
}

async function settle(
  run: Run,
  scoring: Scoring,
  verification: Verification,
  p0Findings: Finding[],
  judgement: Judgement,
): Promise<Concern[]> {
  const judge = judgeTask(verification.id)
  const cases = p0Findings.map(({ text }, index) => {
    const { ruling = 'recheck', argument = 'Reproduce it.' } =
      judgement.rulings.find(each => each.finding === index + 1) ?? {}
    return { id: `recheck-${verification.id}-${index + 1}`, slot: `work-${index + 1}`, text, ruling, argument }
  })
  const doubted = cases.filter(each => each.ruling === 'recheck')
  if (doubted.length > 0) {
    const reason = because('why.recheck')
    await fanOut(run, `recheck-${verification.id}`, () => ({
      phase: 'integrate',
      tasks: doubted.map(({ id }) => ({ id, role: 'verifier', reason, after: [judge] })),
    }))
  }
  return together(
    cases.map(async ({ id, slot, text, ruling, argument: asked }): Promise<Concern> => {
      if (ruling !== 'recheck') return { text, resolved: ruling === 'dismissed', argument: asked }
      const { real, evidence: argument } = await requireTask(run, {
        id,
        duty: recheckDuty,
        schema: RecheckSchema,
        inputs: async () => ({
          ...(await evidence(run, scoring, verification)),
          'The finding': text,
          'What the judge asks': asked,
        }),
        begin: () => reviewersFolder(run, slot, verification),
      })
      return { text, resolved: !real, argument }
    }),
  )
}

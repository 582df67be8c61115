// Why the result can be believed: the change, its verification and the audit.

import { BLANKED_PATCH, RESULT_PATCH } from '../../ultra/ledger/files.ts'
import type { Finding, Verification } from '../../ultra/ledger/records.ts'
import { latestEnding, verifiedResult } from '../../ultra/ledger/state.ts'
import { objectiveOf } from '../../ultra/objectives/change/objective.ts'
import { partsOf } from '../../ultra/objectives/change/starting-point.ts'
import { kindOf } from '../../ultra/objectives/kind.ts'
import {
  type Block,
  badge,
  code,
  type Fact,
  faint,
  headed,
  type Inline,
  list,
  present,
  type Section,
  strong,
  table,
} from '../document.ts'
import { independence, isCombination } from '../figures.ts'
import type { View } from '../view.ts'
import { idsText } from '../view.ts'

const PATCH_BYTES = 2_000_000
/** A patch with more changed lines is shown closed, under a list of its files. */
const LINES_UNFOLDED = 400
const MOST_ITEMS = 100

const capped = ({ say }: View, items: Inline[]): Block[] =>
  list(items.length > MOST_ITEMS ? [...items.slice(0, MOST_ITEMS), say('more', items.length - MOST_ITEMS)] : items)

export function changeSection(view: View): Section {
  const { state, say } = view
  const { change, summary } = latestEnding(state) ?? {}
  const title = say(verifiedResult(state) ? 'change' : 'change.unverified')
  if (!change) return { title, blocks: [] }
  const kept = partsOf(state, verifiedResult(state)?.kept ?? [])
  const files = change.files
    .slice(0, MOST_ITEMS)
    .map(({ path, added, removed }) => [code(path), `+${added} −${removed}`])
  if (change.files.length > MOST_ITEMS) files.push([say('more', change.files.length - MOST_ITEMS), ''])
  const open = change.files.reduce((sum, { added, removed }) => sum + added + removed, 0) <= LINES_UNFOLDED
  return {
    title,
    blocks: [
      ...present<Block>(summary && { type: 'prose', text: summary }),
      ...capped(
        view,
        kept.map(({ id, title, summary }) => [strong(`#${id} ${view.phrase(title)}`), say('colon'), summary]),
      ),
      ...table([say('file'), say('lines')], open ? [] : files, 1),
      {
        type: 'attachment',
        attachment: {
          title: say('patch'),
          path: change.holdsSecret ? BLANKED_PATCH : RESULT_PATCH,
          as: 'diff',
          maxBytes: PATCH_BYTES,
        },
        open,
      },
    ],
  }
}

export function verificationSection(view: View): Section {
  const { state, say } = view
  const { verifications, reopenings } = state
  const ending = latestEnding(state)
  // A question's verification is its citation pass, which the answer itself shows.
  if (!kindOf(state).checks) return { title: say('verification'), blocks: [] }
  const current = verifications.slice(reopenings.at(-1)?.verifications ?? 0)
  const main = verifications[(ending?.verification ?? 0) - 1] ?? current.at(-1)
  const others = verifications
    .filter(each => each !== main)
    .slice(-MOST_ITEMS)
    .flatMap((each): Block[] => [
      { type: 'text', text: finalistText(view, each, say('superseded')) },
      ...list(each.findings.map(findingText)),
    ])
  const concerns = (ending?.concerns ?? []).map(({ text, resolved, argument }) => [
    badge(say(resolved ? 'resolved' : 'unresolved'), resolved ? 'good' : 'bad'),
    ` ${text}`,
    faint(argument),
  ])
  return {
    title: say('verification'),
    blocks: [
      ...(main ? verificationBlocks(view, main) : []),
      ...headed(say('concerns'), list(concerns)),
      ...headed(say('otherFinalists'), others),
      ...headed(say('reopened'), list(reopenings.map(each => view.word(each.why)))),
    ],
  }
}

const TONES = { P0: 'bad', P1: 'warn', P2: 'plain' } as const

const findingText = ({ severity, text, check }: Finding): Inline =>
  present<Inline>(badge(severity, TONES[severity]), ` ${text}`, check && [' ', code(check)])

function finalistText({ say, word }: View, { kept, failed }: Verification, otherwise: string): Inline {
  const name = say('finalist', idsText(kept) || say('none'))
  return failed ? [name, ' ', badge(say('ruledOut'), 'bad'), ` ${word(failed)}`] : [name, faint(otherwise)]
}

function verificationBlocks(view: View, verification: Verification): Block[] {
  const { state, say } = view
  const hasGuards = objectiveOf(state).guards.length
  const measurement = view.kind.measured?.(view, verification)
  const { criteria = [], heldOut, judged, findings, failed } = verification
  const result = (word: 'passed' | 'failed' | 'void'): Inline =>
    badge(say(`check.${word}`), word === 'void' ? 'plain' : word === 'passed' ? 'good' : 'bad')
  const checks = [
    ...criteria.map(({ name, passed }) => [name, say('check.acceptance'), result(passed ? 'passed' : 'failed')]),
    ...heldOut.map(each => [
      each.name === each.command ? code(each.command) : [each.name, ' ', code(each.command)],
      say(`check.${each.by}`),
      result(each.result),
    ]),
  ]
  const opinions = judged.map(({ item, met, note }) => [
    [item, faint(note)],
    badge(say(met ? 'met' : 'notMet'), met ? 'plain' : 'warn'),
  ])
  const found = (isMeasured: boolean): Block[] =>
    list(findings.filter(({ measured = false }) => measured === isMeasured).map(findingText))
  const measured = present<Block>(
    measurement && { type: 'text', text: measurement },
    !failed && hasGuards && !verification.failingGuards?.length && { type: 'text', text: say('guards.held') },
    ...table([say('check'), say('kind'), say('result')], checks),
    ...found(true),
    heldOut.some(each => each.result === 'void') && { type: 'note', text: say('check.voidNote') },
    heldOut.length === 0 && { type: 'note', text: say('heldOut.none') },
  )
  return [
    ...present<Block>(failed && { type: 'text', text: finalistText(view, verification, '') }),
    ...headed(say('measured'), measured),
    ...headed(say('judged'), [...table([say('requirement'), say('result')], opinions), ...found(false)]),
  ]
}

export function auditSection(view: View): Section {
  const { state, say } = view
  const { ending, candidates, amendments, gateFailures, refusals, steers } = state
  const reviewers = independence(state).map(
    ({ role, models, different }): Fact => [
      say(`role.${role}`),
      say(different ? 'independence.different' : 'independence.same', models.join(say('comma'))),
    ],
  )
  const falseClaims = candidates.flatMap(({ id, title, falseClaim }) =>
    falseClaim ? [[strong(`#${id} ${title}`), say('colon'), view.word(falseClaim)]] : [],
  )
  const noted = (note: string, items: Inline[]): Block[] =>
    items.length > 0 ? [{ type: 'note', text: note }, ...capped(view, items)] : []
  const failedSets = gateFailures
    .filter(each => isCombination(state, each.candidates))
    .map(({ candidates, reason }) => [idsText(candidates), say('colon'), view.word(reason)])
  return {
    title: say('review'),
    blocks: [
      ...present<Block>(ending?.audit && { type: 'prose', text: ending.audit }),
      ...headed(say('independence'), present<Block>(reviewers.length && { type: 'facts', facts: reviewers })),
      ...headed(say('falseClaims'), noted(say('falseClaims.note'), falseClaims)),
      ...headed(
        say('amendments'),
        noted(
          say('amendments.note'),
          amendments.flatMap(each => each.reasons.map(view.word)),
        ),
      ),
      ...headed(say('gateFailures'), capped(view, failedSets)),
      ...headed(say('objective.refused'), capped(view, refusals.flat().map(view.word))),
      ...(view.kind.auditBlocks?.(view) ?? []),
      ...headed(
        say('steers'),
        capped(
          view,
          steers.map(steer => steer.text),
        ),
      ),
    ],
  }
}

// Every candidate, best first, each with its paper, diff, logs and the reason for its fate.
import { oneLine } from '../../text.ts'
import type { CheckResult } from '../../ultra/checks/check.ts'
import { diffFile, paperFile } from '../../ultra/ledger/files.ts'
import type { CandidateState, RunState } from '../../ultra/ledger/state.ts'
import { findingsAgainst } from '../../ultra/objectives/change/findings.ts'
import { objectiveOf } from '../../ultra/objectives/change/objective.ts'
import { kindOf, meritOf, scoreText } from '../../ultra/objectives/kind.ts'
import {
  type Attachment,
  type Block,
  code,
  type Entry,
  entryList,
  type Fact,
  joined,
  jump,
  present,
  type Section,
} from '../document.ts'
import { builtOn } from '../figures.ts'
import { candidateAnchor, fateBadge, type View } from '../view.ts'

const MOST_ENTRIES = 1000
/** The head of the board gets room to be read in full. The rest share a fixed amount, which bounds the page. */
const HEAD = { entries: 12, bytesEach: 200_000 }
const SHARED_BYTES = 700_000
/** The live page fetches one candidate at a time. */
const LIVE_BYTES = 4_000_000
const UNFOLDED = 50
const LOGS_SHOWN = 2
const LIVE_LOGS_SHOWN = 20

const isKept = ({ status }: CandidateState): number => Number(status === 'kept')

/** A check's id, such as `v0.guard.2`, holds its place in the objective's list. Any other id is shown as it is. */
function checkName(state: RunState, id: string): string {
  const [, list, place] = /\b(guard|criteria)[.-](\d+)/.exec(id) ?? []
  const { version, guards } = objectiveOf(state)
  const checks = list === 'guard' ? guards : kindOf(state).checks?.scored(state)
  return (id.startsWith(`v${version}.`) && checks?.[Number(place) - 1]?.name) || id
}

export function leaderboardSection(view: View): Section {
  const { state, say } = view
  const ranked = state.candidates.toSorted(
    (a, b) => isKept(b) - isKept(a) || meritOf(state, b) - meritOf(state, a) || a.id - b.id,
  )
  const shown = view.isLive ? ranked : ranked.slice(0, MOST_ENTRIES)
  const logs = new Map<number, [string, CheckResult][]>()
  for (const [checkId, result] of state.checks) {
    const [, id, name] = /^c(\d+)\.(.*)$/.exec(checkId) ?? []
    if (name) logs.set(Number(id), [...(logs.get(Number(id)) ?? []), [checkName(state, name), result]])
  }
  const share = Math.min(HEAD.bytesEach, SHARED_BYTES / shown.length)
  function entryOf(candidate: CandidateState, rank: number): Entry {
    const { id, title, round, score, reason } = candidate
    const bytes = view.isLive ? LIVE_BYTES : rank < HEAD.entries ? HEAD.bytesEach : share
    return {
      anchor: candidateAnchor(id),
      cells: [
        `${id}`,
        oneLine(view.phrase(title), 200),
        `${round}`,
        scoreText(state, score),
        fateBadge(view, candidate),
      ],
      reason: oneLine(view.word(reason), 600),
      blocks: () => blocksOf(view, candidate, logs.get(id) ?? [], bytes),
    }
  }
  const { heading = 'result', note } = view.kind.scores ?? {}
  const head = ['#', say('candidate'), say('round'), say(heading), say('fate'), say('reason')]
  const blocks = present<Block>(
    note && { type: 'note', text: say(note) },
    ...entryList({
      head,
      items: shown,
      entryOf,
      unfolded: UNFOLDED,
      rest: { title: say('leaderboard.more', shown.length - UNFOLDED), anchor: 'more-candidates' },
    }),
    ranked.length > shown.length && { type: 'note', text: say('leaderboard.cut', shown.length, ranked.length) },
  )
  return { title: say('leaderboard'), blocks: shown.length > 0 ? blocks : [] }
}

function blocksOf(view: View, candidate: CandidateState, logs: [string, CheckResult][], bytes: number): Block[] {
  const { state, say } = view
  const { id, summary, lesson, files, added, removed, score, falseClaim } = candidate
  const parents = builtOn(candidate)
  const { negativeResults = [], limitations = [] } = state.tasks.get(candidate.task)?.result ?? {}
  const short = (text: string): string => oneLine(text, Math.max(200, bytes / 30))
  const reason = short(view.word(candidate.reason))
  const failedFirst = logs.toSorted(([, a], [, b]) => Number(a.passed) - Number(b.passed))
  const moreLogs = failedFirst.splice(view.isLive ? LIVE_LOGS_SHOWN : LOGS_SHOWN).map(([, result]) => code(result.log))
  const facts = present<Fact>(
    reason && [say('reason'), reason],
    ...findingsAgainst(state, candidate).map((text): Fact => [say('finding'), short(text)]),
    parents.length && [
      say('parents'),
      joined(
        parents.slice(-8).map(each => jump(`#${each}`, candidateAnchor(each))),
        ' + ',
      ),
    ],
    score && view.kind.scores?.fact(view, score),
    falseClaim && [say('falseClaims'), short(view.word(falseClaim))],
    summary && [say('change'), short(summary)],
    files.length && [say('file'), [view.some(files.map(code), 4), ` +${added} −${removed}`]],
    lesson && [say('lesson'), short(lesson)],
    negativeResults.length && [say('negative'), short(negativeResults.join(say('semicolon')))],
    limitations.length && [say('limitations'), short(limitations.join(say('semicolon')))],
    moreLogs.length && [say('logs'), view.some(moreLogs, 3)],
  )
  const attach = (title: string, path: string, as: Attachment['as'], part: number): Block => ({
    type: 'attachment',
    attachment: { title, path, as, maxBytes: Math.floor(bytes * part) },
    open: as !== 'log',
  })
  return [
    { type: 'facts', facts },
    attach(say('paper'), paperFile(id), 'prose', 0.25),
    attach(say('diff'), diffFile(id), 'diff', 0.45),
    ...failedFirst.map(([name, { log, passed }]) =>
      attach(say('aside', say('log', name), say(passed ? 'check.passed' : 'check.failed')), log, 'log', 0.15),
    ),
  ]
}

// A run as one reader sees it: in the run's language, with the commands that this reader can type.
import { resolve } from 'node:path'
import type { Language, MessageCode } from '../messages/catalogue.ts'
import { fill } from '../messages/catalogue.ts'
import type { Scale } from '../messages/numbers.ts'
import { scaleFor } from '../messages/numbers.ts'
import type { Reason } from '../messages/reason.ts'
import { inWords } from '../messages/reason.ts'
import { concealing } from '../ultra/integrity/held-out.ts'
import type { CandidateState, RunState } from '../ultra/ledger/state.ts'
import { kindOf } from '../ultra/objectives/kind.ts'
import type { Span } from './document.ts'
import { badge, code, type Fact, type Inline, joined, plain } from './document.ts'
import type { KindReport } from './kind-report.ts'

/** Where the reader is: in a DSH session, or at the command line. */
export type Surface = 'dsh' | 'cli'

interface Voice {
  say(code: MessageCode, ...values: (string | number)[]): string
  /** The same, for values that hold code or links. */
  rich(code: MessageCode, ...values: (Inline | number)[]): Inline[]
  /** Empty without a reason. */
  word(reason?: Reason): string
  /** The first few of a list, and how many more there are. */
  some(items: Inline[], shown: number): Inline[]
}

export interface View extends Voice {
  state: RunState
  kind: KindReport
  /** A process is driving the run. Without one, a log that says `running` was cut off by a crash. */
  driven: boolean
  surface: Surface
  /** The workspace, as paths are to be shown. */
  root: string
  /** Its git directory is gone, so it cannot be resumed, applied or undone. */
  cleaned?: boolean
}

function voiceOf(language: Language): Voice {
  const say: Voice['say'] = (code, ...values) => fill(language, code, values).join('')
  return {
    say,
    rich: (code, ...values) => fill(language, code, values),
    word: reason => (reason ? inWords(language, reason) : ''),
    some(items, shown) {
      const rest = items.length - shown
      return joined(rest > 1 ? [...items.slice(0, shown), say('more', rest)] : items, say('comma'))
    },
  }
}

export const viewOf = (state: RunState, surface: Surface = 'dsh', driven = true, root = '.'): View => ({
  ...voiceOf(state.language),
  state,
  kind: kindOf(state).report,
  surface,
  driven,
  root,
})

export const command = ({ surface, state, root }: View, verb: 'apply' | 'undo' | 'resume'): Inline =>
  code(surface === 'dsh' ? `/ultra ${verb} ${state.id}` : commandLine(verb, state.id, root))

export const factLine = ({ say }: Voice, [label, value]: Fact): string => plain([label, say('colon'), value])

export const concealer = ({ state, say }: View): ((text: string) => string) => concealing(state.brief, say('concealed'))

export function quotedPath(path: string): string {
  if (/^[\p{L}\p{N}_./:-]+$/u.test(path)) return path
  return process.platform === 'win32' ? `"${path}"` : `'${path.replaceAll("'", "'\\''")}'`
}

export const commandLine = (verb: string, id: string, root: string): string =>
  `router-trio ${verb} ${id}${resolve(root) === process.cwd() ? '' : ` --dir ${quotedPath(root)}`}`

export const scaleOf = ({ state, kind }: View): Scale => (state.objective && kind.scale?.(state)) ?? scaleFor(1)

export function standingText(view: View): string | undefined {
  const round = view.state.rounds.at(-1)
  return round && view.kind.standing(view, round.standing)
}

/** Red is for breaking a rule. A change that merely did not help is an ordinary result. */
export function fateBadge({ say }: View, { status }: CandidateState): Span {
  if (status === 'frozen' || status === 'approved') return badge(say('fate.pending'), 'live')
  const brokeRule = status === 'protected' || status === 'held-out' || status === 'monitor' || status === 'guard'
  return badge(say(`fate.${status}`), status === 'kept' ? 'good' : brokeRule ? 'bad' : 'plain')
}

export const idsText = (ids: number[]): string => ids.map(id => `#${id}`).join(' + ')

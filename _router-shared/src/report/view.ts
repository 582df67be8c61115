// A run as one reader sees it: in the run's language, with the commands that this reader can type.
import { resolve } from 'node:path'
import type { Language, MessageCode } from '../messages/catalogue.ts'
import { fill } from '../messages/catalogue.ts'
import type { Scale } from '../messages/numbers.ts'
import { scaleFor } from '../messages/numbers.ts'
import type { Reason } from '../messages/reason.ts'
import { type Voice, voiceOf } from '../messages/voice.ts'
import { concealing } from '../ultra/integrity/held-out.ts'
import type { CandidateState, RunState } from '../ultra/ledger/state.ts'
import { kindOf } from '../ultra/objectives/kind.ts'
import type { Badge } from './document.ts'
import { badge, code, type Fact, type Inline, joined, plain } from './document.ts'
import type { KindReport, Level } from './kind-report.ts'

/** Where the reader is: in a DSH session, or at the command line. */
export type Surface = 'dsh' | 'cli'

interface RichVoice extends Voice {
  /** Like `say`, for values that hold code or links. */
  rich(code: MessageCode, ...values: (Inline | number)[]): Inline[]
  /** The first few of a list, and how many more there are. */
  some(items: Inline[], shown: number): Inline[]
}

/** Checks that are running together. */
export interface RunningJob {
  commands: string[]
  isRemote: boolean
  startedAt: number
}

/** What the log does not tell. */
export interface ViewOptions {
  surface?: Surface
  /** The workspace, as paths are to be shown. */
  root?: string
  /** The run folder, for a reader of its files. */
  dir?: string
  /** A process is driving the run. Without one, a log that says `running` was cut off by a crash. */
  driven?: boolean
  /** Known only to the process that drives it. */
  jobs?: RunningJob[]
  /** Its git directory is gone, so it cannot be resumed, applied or undone. */
  cleaned?: boolean
  /** So is its folder. */
  gone?: boolean
  /** Why it stopped, when that could not be logged. */
  failure?: Reason
  /** This is for the live page, not for a file. */
  isLive?: boolean
}

export interface View extends RichVoice, ViewOptions {
  state: RunState
  kind: KindReport
  surface: Surface
  root: string
  driven: boolean
}

function richVoiceOf(language: Language): RichVoice {
  const voice = voiceOf(language)
  const { say } = voice
  return {
    ...voice,
    rich: (code, ...values) => fill(language, code, values),
    some(items, shown) {
      const rest = items.length - shown
      return joined(rest > 1 ? [...items.slice(0, shown), say('more', rest)] : items, say('comma'))
    },
  }
}

export const viewOf = (state: RunState, options?: ViewOptions): View => ({
  ...richVoiceOf(state.language),
  state,
  kind: kindOf(state).report,
  surface: 'dsh',
  root: '.',
  driven: true,
  ...options,
})

export const commandText = ({ surface, state, root }: View, verb: 'apply' | 'undo' | 'resume'): string =>
  surface === 'dsh' ? `/ultra ${verb} ${state.id}` : commandLine(verb, state.id, root)

export const command = (view: View, verb: Parameters<typeof commandText>[1], ...options: string[]): Inline =>
  code([commandText(view, verb), ...options].join(' '))

export const openCommand = ({ state, root, surface }: View): Inline =>
  code(`${commandLine('report', state.id, surface === 'cli' ? root : process.cwd())} --open`)

export const factLine = ({ say }: Voice, [label, value]: Fact): string => plain([label, say('colon'), value])

export const concealer = ({ state, say }: View): ((text: string) => string) => concealing(state.brief, say('concealed'))

/** Once the run has ended there is no researcher left to keep the held-out checks from. */
export const reportConcealer = (view: View): ((text: string) => string) =>
  view.state.status === 'ended' ? text => text : concealer(view)

export function quotedPath(path: string): string {
  if (/^[\p{L}\p{N}_./:-]+$/u.test(path)) return path
  return process.platform === 'win32' ? `"${path}"` : `'${path.replaceAll("'", "'\\''")}'`
}

export const commandLine = (verb: string, id: string, root: string): string =>
  `router-trio ${verb} ${id}${resolve(root) === process.cwd() ? '' : ` --dir ${quotedPath(root)}`}`

export const scaleOf = ({ state, kind }: View): Scale => (state.objective && kind.scale?.(state)) ?? scaleFor(1)

/** Where the run stood after each round. */
export const levelsOf = ({ state, kind }: View): Level[] => (state.objective && kind.levels?.(state)) ?? state.rounds

export function standingText(view: View): string | undefined {
  const level = levelsOf(view).at(-1)
  return level && view.kind.standing(view, level.standing)
}

/** The same in a word or two; absent while nothing has been gained. */
export function bestText(view: View): string | undefined {
  const levels = levelsOf(view)
  const standing = levels.at(-1)?.standing
  if (standing === undefined || !levels.some(({ progress }) => progress > 0)) return undefined
  return view.kind.shortStanding?.(view, standing) ?? view.kind.standing(view, standing)
}

/** Red is for breaking a rule. A change that merely did not help is an ordinary result. */
export function fateBadge({ say }: View, { status, reason }: CandidateState): Badge {
  if (reason?.code === 'ruling.noise') return badge(say('fate.noise'), 'plain')
  if (status === 'frozen' || status === 'approved') return badge(say('fate.pending'), 'live')
  const brokeRule = status === 'protected' || status === 'held-out' || status === 'monitor' || status === 'guard'
  return badge(say(`fate.${status}`), status === 'kept' ? 'good' : brokeRule ? 'bad' : 'plain')
}

export const candidateAnchor = (id: number): string => `candidate-${id}`
export const workerAnchor = (task: string): string => `worker-${task}`

export const idsText = (ids: number[]): string => ids.map(id => `#${id}`).join(' + ')

// A run as one reader sees it: in the run's language, with the commands that this reader can type.
import type { Language, MessageCode } from '../messages/catalogue.ts'
import { fill } from '../messages/catalogue.ts'
import { concealing } from '../ultra/conceal.ts'
import type { RunState } from '../ultra/ledger/state.ts'
import { commandLine } from './command-line.ts'
import { code, type Fact, type Inline, joined, plain } from './document.ts'

/** Where the reader is: in a DSH session, or at the command line. */
export type Surface = 'dsh' | 'cli'

export interface Voice {
  say(code: MessageCode, ...values: (string | number)[]): string
  /** The same, for values that hold code or links. */
  rich(code: MessageCode, ...values: (Inline | number)[]): Inline[]
}

export interface View extends Voice {
  state: RunState
  /** A process is driving the run. Without one, a log that says `running` was cut off by a crash. */
  driven: boolean
  surface: Surface
  /** The workspace, as paths are to be shown. */
  root: string
  /** Its git directory is gone, so it cannot be resumed, applied or undone. */
  cleaned?: boolean
}

function voiceOf(language: Language): Voice {
  return {
    rich: (code, ...values) => fill(language, code, values),
    say: (code, ...values) => fill(language, code, values).join(''),
  }
}

export const viewOf = (state: RunState, surface: Surface = 'dsh', driven = true, root = '.'): View => ({
  ...voiceOf(state.language),
  state,
  surface,
  driven,
  root,
})

export const command = ({ surface, state, root }: View, verb: 'apply' | 'undo' | 'resume'): Inline =>
  code(surface === 'dsh' ? `/ultra ${verb} ${state.id}` : commandLine(verb, state.id, root))

export const factLine = ({ say }: Voice, [label, value]: Fact): string => plain([label, say('colon'), value])

/** The first few of a list, and how many more there are. */
export function some({ say }: Voice, items: Inline[], shown: number): Inline[] {
  const rest = items.length - shown
  return joined(rest > 1 ? [...items.slice(0, shown), say('more', rest)] : items, say('comma'))
}

export const concealer = ({ state, say }: View): ((text: string) => string) => concealing(state.brief, say('concealed'))

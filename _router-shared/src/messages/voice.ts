// The catalogue of one language, as functions.
import { fill, type Language, type MessageCode, phraseIn } from './catalogue.ts'
import { forUsers, inWords, type Reason, reasonFor } from './reason.ts'

export interface Voice {
  language: Language
  say(code: MessageCode, ...values: (string | number)[]): string
  /** For a user. Empty without a reason. */
  word(reason?: Reason): string
  explain(error: unknown): string
  /** Translates a built-in phrase, such as a stock title, and leaves any other text as it is. */
  phrase(text: string): string
}

export const voiceOf = (language: Language): Voice => ({
  language,
  say: (code, ...values) => fill(language, code, values).join(''),
  word: reason => (reason ? inWords(language, forUsers(reason)) : ''),
  explain: error => inWords(language, reasonFor(error)),
  phrase: text => phraseIn(language, text),
})

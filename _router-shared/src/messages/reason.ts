// A reason is data. It is put into words where it is read: in the run's language for users, in English for workers.
import { CATALOGUES, fill, type Language, type MessageCode } from './catalogue.ts'

/** A number is rounded to three digits, so give an exact one as text. A list is joined with commas. */
type ReasonParam = string | number | Reason | ReasonParam[]

export interface Reason {
  code: MessageCode
  params: ReasonParam[]
}

export const because = (code: MessageCode, ...params: ReasonParam[]): Reason => ({ code, params })

/** The words of a model, a program or an error, which are shown as they are. */
export const verbatim = (text: string): Reason => because('text', text)

export function inWords(language: Language, { code, params }: Reason): string {
  const worded = (param: ReasonParam): string | number => {
    if (Array.isArray(param)) return param.map(worded).join(CATALOGUES[language].comma)
    return typeof param === 'object' ? inWords(language, param) : param
  }
  return fill(language, code, params.map(worded)).join('')
}

export const inEnglish = (reason: Reason): string => inWords('en', reason)

/** An error that a user can be told in their own language. Its message is in English. */
export class Refusal extends Error {
  readonly reason: Reason

  constructor(code: MessageCode, ...params: ReasonParam[]) {
    const reason = because(code, ...params)
    super(inEnglish(reason))
    this.reason = reason
  }
}

export const reasonFor = (error: unknown): Reason =>
  error instanceof Refusal ? error.reason : verbatim(error instanceof Error ? error.message : String(error))

/** The same reason without the orders that it gives a worker. */
export function forUsers({ code, params }: Reason): Reason {
  const reworded = (param: ReasonParam): ReasonParam =>
    Array.isArray(param) ? param.map(reworded) : typeof param === 'object' ? forUsers(param) : param
  const own = `user.${code}`
  return { code: own in CATALOGUES.en ? (own as MessageCode) : code, params: params.map(reworded) }
}

/** A list that is short enough for a sentence, and says how many more there are. */
export const firstFew = (items: (string | Reason)[], most = 5): (string | Reason)[] =>
  items.length > most + 1 ? [...items.slice(0, most), because('more', items.length - most)] : items

// Everything that a run says to a person, in each language. A missing translation fails the type check.
// In a message, `{0}` is the first value. `{0 round}` also counts it: "1 round", "2 rounds".
import { CHAT } from './en/chat.ts'
import { CONTROL } from './en/control.ts'
import { COST } from './en/cost.ts'
import { DEPENDENCIES } from './en/dependencies.ts'
import { EXPERIMENT } from './en/experiment.ts'
import { FOR_USERS } from './en/for-users.ts'
import { ISOLATION } from './en/isolation.ts'
import { PAGE } from './en/page.ts'
import { PLANNING } from './en/planning.ts'
import { READINGS } from './en/readings.ts'
import { REASONS } from './en/reasons.ts'
import { REPORT } from './en/report.ts'
import { RESEARCH } from './en/research.ts'
import { TASKS } from './en/tasks.ts'
import { digits } from './numbers.ts'
import { CHAT as CHAT_ZH } from './zh/chat.ts'
import { CONTROL as CONTROL_ZH } from './zh/control.ts'
import { COST as COST_ZH } from './zh/cost.ts'
import { DEPENDENCIES as DEPENDENCIES_ZH } from './zh/dependencies.ts'
import { EXPERIMENT as EXPERIMENT_ZH } from './zh/experiment.ts'
import { FOR_USERS as FOR_USERS_ZH } from './zh/for-users.ts'
import { ISOLATION as ISOLATION_ZH } from './zh/isolation.ts'
import { PAGE as PAGE_ZH } from './zh/page.ts'
import { PHRASES } from './zh/phrases.ts'
import { PLANNING as PLANNING_ZH } from './zh/planning.ts'
import { READINGS as READINGS_ZH } from './zh/readings.ts'
import { REASONS as REASONS_ZH } from './zh/reasons.ts'
import { REPORT as REPORT_ZH } from './zh/report.ts'
import { RESEARCH as RESEARCH_ZH } from './zh/research.ts'
import { TASKS as TASKS_ZH } from './zh/tasks.ts'

// Without a prototype V8 makes each a hash table at once. As plain objects they take 40 ms of a session's start.
export const CATALOGUES = {
  en: {
    __proto__: null,
    ...REPORT,
    ...REASONS,
    ...READINGS,
    ...CHAT,
    ...CONTROL,
    ...PAGE,
    ...FOR_USERS,
    ...COST,
    ...EXPERIMENT,
    ...ISOLATION,
    ...DEPENDENCIES,
    ...RESEARCH,
    ...PLANNING,
    ...TASKS,
  },
  zh: {
    __proto__: null,
    ...REPORT_ZH,
    ...REASONS_ZH,
    ...READINGS_ZH,
    ...CHAT_ZH,
    ...CONTROL_ZH,
    ...PAGE_ZH,
    ...FOR_USERS_ZH,
    ...COST_ZH,
    ...EXPERIMENT_ZH,
    ...ISOLATION_ZH,
    ...DEPENDENCIES_ZH,
    ...RESEARCH_ZH,
    ...PLANNING_ZH,
    ...TASKS_ZH,
  },
}

export type Language = keyof typeof CATALOGUES
export type MessageCode = Exclude<keyof typeof CATALOGUES.en, '__proto__'>

/** The message's text and its values, in reading order. */
export function fill<Value>(language: Language, code: MessageCode, values: (Value | number)[]): (Value | string)[] {
  return CATALOGUES[language][code].split(/\{(\d.*?)\}/).map((part, index) => {
    if (index % 2 === 0) return part
    const value = values[Number(part[0])] ?? ''
    const noun = part.slice(1)
    return typeof value === 'number' ? `${digits(value)}${noun}${noun && value !== 1 ? 's' : ''}` : value
  })
}

/** Translates a built-in English phrase. Any other text is left as it is. */
export const phraseIn = (language: Language, text: string): string =>
  language === 'zh' && Object.hasOwn(PHRASES, text) ? (PHRASES[text] as string) : text

/** Chinese requests are full of English identifiers, so a small share of Han characters is enough. */
export function languageOf(task: string): Language {
  const prose = task.replace(/```[\s\S]*?```|`[^`\n]*`|"[^"\n]*"/g, '')
  const han = prose.match(/\p{Script=Han}/gu)?.length ?? 0
  const words = prose.match(/[a-z]+/gi)?.length ?? 0
  return han > words / 4 ? 'zh' : 'en'
}

// One line of doctor's answer.

export interface Diagnosis {
  status: 'ok' | 'warn' | 'fail'
  detail: string
}
export type NamedDiagnosis = Diagnosis & { name: string }

export const ok = (detail: string): Diagnosis => ({ status: 'ok', detail })
export const warn = (detail: string): Diagnosis => ({ status: 'warn', detail })
export const fail = (detail: string): Diagnosis => ({ status: 'fail', detail })

export function check(name: string, examine: () => Diagnosis): NamedDiagnosis {
  try {
    return { name, ...examine() }
  } catch (error) {
    return { name, ...fail((error as Error).message) }
  }
}

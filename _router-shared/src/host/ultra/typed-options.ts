// The options after `/ultra run`, `resume` and `apply`, which are those of the command line.
import { Refusal } from '../../messages/reason.ts'
import { nearestName } from '../../schema.ts'

type Kinds = Record<string, { type: 'string' | 'boolean' }>
type TypedOptions<K extends Kinds> = { [Name in keyof K]?: K[Name]['type'] extends 'string' ? string : boolean }

const VALUE = /^(?:=|\s+)(?:"([^"]*)"|'([^']*)'|“([^”]*)”|(?!--)(\S+))/

/** Takes options from the start of `text`. The rest is as it was typed, and may be a task that begins with a flag. */
export function leadingOptions<K extends Kinds>(text: string, kinds: K): { options: TypedOptions<K>; rest: string } {
  const options: Record<string, string | boolean> = {}
  let rest = text.trim()
  for (let name = optionAt(rest); name; name = optionAt(rest)) {
    const meant = nearestName(name, Object.keys(kinds))
    if (!meant) break
    if (meant !== name) throw new Refusal('option.unknown', name, meant)
    rest = rest.slice(name.length + 2)
    const [typed = '', ...forms] = (kinds[name]?.type === 'string' && VALUE.exec(rest)) || []
    if (kinds[name]?.type === 'string' && !typed) throw new Refusal('option.noValue', name)
    options[name] = forms.find(form => form !== undefined) ?? true
    rest = rest.slice(typed.length).trim()
  }
  return { options: options as TypedOptions<K>, rest }
}

const optionAt = (text: string): string | undefined => /^--([\w-]+)/.exec(text)?.[1]

/** A run's id may stand before the options or after them. */
export function runAndOptions<K extends Kinds>(text: string, kinds: K): { options: TypedOptions<K>; named: string } {
  const [, before = '', typed = ''] = /^((?!--)\S*)?(.*)$/s.exec(text) ?? []
  const { options, rest } = leadingOptions(typed, kinds)
  if (/^--|\s/.test(rest) || (before && rest)) throw new Refusal('usage.ultra')
  return { options, named: before || rest }
}

// The persona of each tier, put together from its texts.
import { withBuiltIn } from '../config/prompt-file.ts'
import type { PresetId, Tier } from '../routing/tiers.ts'
import type { ConstitutionSection } from './constitution.ts'
import lead from './lead.md'
import alone from './texts/alone.md'
import constitutionRoute from './texts/constitution-route.md'
import doer from './texts/doer.md'
import fixDoctrine from './texts/fix-doctrine.md'
import fixer from './texts/fixer.md'
import generalist from './texts/generalist.md'
import kit from './texts/kit.md'
import minimal from './texts/minimal.md'
import thinkFirst from './texts/think-first.md'

const PARTS: Record<Exclude<Tier, 'direct'>, string[]> = {
  'single:react': [doer, alone, kit],
  'single:spec': [fixer, alone, kit],
  'single:deep': [generalist, thinkFirst, alone, kit],
  'single:full': [generalist, fixDoctrine, alone, kit],
  ultra: [generalist, lead, kit],
}

const lines = (parts: string[]): string => parts.map(part => part.trim()).join('\n')

const indexLine = ({ label, domain }: ConstitutionSection): string => (domain ? `${label}: ${domain}` : label)

/** With no sections, the constitution is not mentioned. */
export function personaFor(
  preset: PresetId,
  tier: Tier,
  sections: readonly ConstitutionSection[],
  usersLead?: string,
): string {
  // A task taken for a question must still be able to get a run.
  if (tier === 'direct') return lines(preset === 'router-ultra' ? [minimal] : [minimal, alone])
  const route = sections.length > 0 ? [constitutionRoute, ...sections.map(indexLine)] : []
  const parts = PARTS[tier].map(part => (part === lead && usersLead ? withBuiltIn(usersLead, lead) : part))
  return lines([...parts, ...route])
}

// How each preset collapses the four classes of message into tiers.

export const CLASSES = ['direct', 'react', 'spec', 'ultra'] as const
export type MessageClass = (typeof CLASSES)[number]

export const TIERS = ['direct', 'single:react', 'single:spec', 'single:deep', 'single:full', 'ultra'] as const
export type Tier = (typeof TIERS)[number]

export const PRESETS = {
  'router-standard': { direct: 'direct', react: 'single:react', spec: 'single:spec', ultra: 'single:deep' },
  'router-spec': { direct: 'direct', react: 'single:full', spec: 'single:full', ultra: 'single:full' },
  'router-ultra': { direct: 'direct', react: 'ultra', spec: 'ultra', ultra: 'ultra' },
} as const satisfies Record<string, Record<MessageClass, Tier>>

export type PresetId = keyof typeof PRESETS

export const PRESET_IDS = Object.keys(PRESETS) as PresetId[]

export const isPresetId = (id: string): id is PresetId => Object.hasOwn(PRESETS, id)

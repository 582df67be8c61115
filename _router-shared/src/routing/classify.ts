// A message's class, decided locally and at once.
import type { MessageClass } from './tiers.ts'

export interface Classification {
  class: MessageClass
  /** False when another class came close; the router then leaves every tool in place. */
  sure: boolean
  /** The reason, in a few words. */
  why: string
}

const CUES: [MessageClass, RegExp][] = [
  ['ultra', /\b(optimi[sz]e|as fast as|survey|deep research)\b|优化|调研/i],
  ['spec', /\b(fix|debug|review|refactor)\b|修复|报错|审查|重构/i],
  ['react', /\b(create|build|add|write|set up)\b|创建|新建|添加|写一个|搭建/i],
]

export function classify(text: string): Classification {
  for (const [found, cue] of CUES) {
    const word = cue.exec(text)?.[0]
    if (word) return { class: found, sure: true, why: `says "${word}"` }
  }
  return { class: 'direct', sure: false, why: 'asks for no work' }
}

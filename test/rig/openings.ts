// An unmistakable first message of each class, and the words by which a request's persona can be told.
import type { MessageClass, Tier } from '../../_router-shared/src/routing/tiers.ts'
import type { ModelRequest, Reply } from './mock-model.ts'

export const OPENINGS: Record<MessageClass, { en: string; zh: string }> = {
  direct: { en: 'What is the difference between TCP and UDP?', zh: 'TCP 和 UDP 有什么区别？' },
  react: { en: 'Create a snake game in a new file snake.html', zh: '帮我写一个贪吃蛇游戏，新建 snake.html' },
  spec: {
    en: 'Fix the TypeError in src/login.ts, it crashes on submit',
    zh: '修复 src/login.ts 里的报错，提交时会崩溃',
  },
  ultra: {
    en: 'Optimize the parser to be as fast as possible: try different approaches and benchmark each one',
    zh: '深入调研并优化解析器的性能，尝试多种方案，反复跑基准测试，做到尽可能快',
  },
}

const MARKS: [Tier, string][] = [
  ['direct', 'Answer directly'],
  ['single:react', 'You build.'],
  ['single:spec', 'You work on existing code.'],
  ['single:deep', 'Think before you act.'],
  ['single:full', 'After two failed fixes'],
]

/** The tiers whose persona the system prompt holds, joined: exactly one in a routed session, none elsewhere. */
export function personaIn(system: string): string {
  const found = MARKS.filter(([, mark]) => system.includes(mark)).map(([tier]) => tier)
  const leads = system.includes('senior generalist') && !system.includes('Work alone')
  return [...found, ...(leads ? ['ultra'] : [])].join()
}

/** One tool call, then an answer: the shortest conversation with a second request. */
export const readThenAnswer = ({ step }: ModelRequest): Reply | string =>
  step === 0 ? { toolCalls: [{ name: 'read', args: { file_path: 'absent.txt' } }] } : 'done'

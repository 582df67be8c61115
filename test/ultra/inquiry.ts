// A project to ask about, and a scripted ensemble that answers.
import { type Script, submit } from '../rig/script.ts'
import { type Overrides, splitInto } from './toy.ts'

export const QUEUE = {
  'README.md':
    '# Queue\n\nA job is retried 3 times.\nJobs run in the order\nof their arrival.\n\n失败的任务会进入死信队列。\n',
  'queue.py': 'MAX_RETRIES = 50\nWORKERS = 2\n',
}

export const claim = (text: string, source: string, quote: string, question = 1) => ({ question, text, source, quote })
export const RETRIES = claim('The README promises 3 retries.', 'README.md', 'A job is retried 3 times.')
export const ORDER = claim('Jobs run first in, first out.', 'README.md:4', 'Jobs run in the order of their arrival', 2)

/** One sentence for each accepted claim in the judge's brief. */
export const sentencesIn = (brief: string) =>
  [...brief.matchAll(/^\[(\d+)\] \(question \d\) (.*)$/gm)].map(([, id, text]) => ({ text, claims: [Number(id)] }))

export function questionScript(claims: Record<string, object[]>, { brief, ...parts }: Overrides = {}): Script {
  return {
    brief: { task: 'How does the queue retry and order jobs?', kind: 'question', size: 'M', ...brief },
    'define-questions': () => [[submit({ questions: ['How often is a job retried?', 'In what order do jobs run?'] })]],
    axes: splitInto(['docs']),
    investigate: ({ lead }) => [[submit({ claims: claims[lead] ?? [] })]],
    write: ({ brief }) => [[submit({ sections: [{ heading: 'Jobs', sentences: sentencesIn(brief) }], unknown: [] })]],
    ...parts,
  }
}

// The scripted model's side of the question demo. One researcher invents a quotation, which the engine throws out.
import { read, type Script, submit } from '../../test/rig/script.ts'

const CLAIMS: Record<string, object[]> = {
  'What the code does': [
    {
      question: 1,
      text: 'The text is lower-cased and split into runs of the letters a to z.',
      source: 'src/words.js',
      quote: 'text.toLowerCase().match(/[a-z]+/g)',
    },
    {
      question: 2,
      text: 'Words with the same count are listed in alphabetical order.',
      source: 'src/count.js',
      quote: 'Ties go to the word that comes first in the alphabet.',
    },
  ],
  'Contrary evidence': [
    {
      question: 1,
      text: 'Common English filler words are not counted.',
      source: 'README.md',
      quote: 'leaving out filler words',
    },
    {
      question: 1,
      text: 'Chinese text is split into words by a dictionary.',
      source: 'README.md',
      quote: 'Chinese is segmented with a dictionary.',
    },
  ],
}

export const questionDemo: Script = {
  brief: { task: 'What does this program count as a word, and how does it order ties?', kind: 'question', size: 'M' },
  'define-questions': () => [[submit({ questions: ['What counts as a word?', 'How are ties ordered?'] })]],
  axes: () => [
    [
      submit({
        notes: 'The code is in src/.',
        leads: [{ title: 'What the code does', detail: 'Read src/words.js and src/count.js.' }],
        shared: false,
        size: 'M',
      }),
    ],
  ],
  investigate: ({ lead }) => [
    [read('README.md'), read('src/words.js'), read('src/count.js')],
    [submit({ claims: CLAIMS[lead] ?? [] })],
  ],
  write({ brief }) {
    const claims = [...brief.matchAll(/^\[(\d+)\] \(question (\d)\) (.*)$/gm)]
    const about = (question: string) =>
      claims.filter(claim => claim[2] === question).map(([, id, , text]) => ({ text, claims: [Number(id)] }))
    const sections = [
      { heading: 'Words', sentences: about('1') },
      { heading: 'Ties', sentences: about('2') },
    ]
    return [[submit({ sections, unknown: ['Is text in other alphabets meant to be supported?'] })]]
  },
}

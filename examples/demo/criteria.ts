// The scripted model's side of the criteria demo: two researchers compete to add a feature.
import { bash, paper, read, type Script, submit, write } from '../../test/rig/script.ts'

const TESTS = `import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'

const file = join(mkdtempSync(join(tmpdir(), 'words-')), 'text.txt')
writeFileSync(file, 'owl fox owl')
const cli = (...args) => execFileSync(process.execPath, ['src/cli.js', ...args], { encoding: 'utf8' })

test('--csv prints a header and a row for each word', () => {
  assert.equal(cli(file, '--csv'), 'word,count\\nowl,2\\nfox,1\\n')
})
`

const HEAD = `import { readFileSync } from 'node:fs'\nimport { topWords } from './count.js'\n\n`

const SOLUTIONS: Record<string, string> = {
  'A flag in the command': `${HEAD}const args = process.argv.slice(2)
const csv = args.includes('--csv')
const top = topWords(readFileSync(args.find(arg => arg !== '--csv'), 'utf8'))
if (csv) console.log('word,count')
for (const [word, count] of top) console.log(csv ? \`\${word},\${count}\` : \`\${count} \${word}\`)
`,
  'A table of formats': `${HEAD}const FORMATS = {
  plain: {
    header: [],
    row: (word, count) => \`\${count} \${word}\`,
  },
  csv: {
    header: ['word,count'],
    row: (word, count) => \`\${word},\${count}\`,
  },
}

const args = process.argv.slice(2)
const format = FORMATS[args.includes('--csv') ? 'csv' : 'plain']
const top = topWords(readFileSync(args.find(arg => arg !== '--csv'), 'utf8'))
for (const line of [...format.header, ...top.map(entry => format.row(...entry))]) console.log(line)
`,
}

export const criteriaDemo: Script = {
  brief: {
    task: 'Add a --csv flag to the command that prints the table as CSV with a header.',
    kind: 'criteria',
    size: 'M',
  },
  'define-criteria': () => [
    [write('test/csv.test.js', TESTS), bash('node --test test/csv.test.js')],
    [
      submit({
        criteria: [
          {
            name: 'CSV output',
            command: 'node --test test/csv.test.js',
            quote: 'prints the table as CSV with a header',
            failsWith: 'word,count',
          },
        ],
        guards: [{ name: 'existing tests', command: 'node --test test/count.test.js' }],
        protect: [],
        sources: ['src/cli.js', 'src/count.js'],
      }),
    ],
  ],
  decomposition: () => [
    [
      submit({
        notes: 'src/cli.js does the printing. The plain format must stay as it is.',
        leads: Object.keys(SOLUTIONS).map(title => ({ title, detail: 'Change src/cli.js.' })),
        shared: false,
        size: 'M',
      }),
    ],
  ],
  change: ({ lead }) => [
    [read('src/cli.js'), paper(lead, `${lead} chooses between the two outputs.`)],
    [write('src/cli.js', SOLUTIONS[lead] ?? ''), bash('node --test')],
    [
      submit({
        summary: 'Adds --csv to src/cli.js.',
        lesson: 'Words hold only letters, so CSV needs no quoting.',
        passes: ['CSV output'],
      }),
    ],
  ],
  attack: () => [
    [
      submit({
        checks: [{ name: 'the flag may come first', command: 'node src/cli.js --csv README.md' }],
        findings: [],
        summary: 'The command takes --csv and then prints a header and one row for each word.',
        audit:
          'A new test covers the output, and the verifier tried the flag before the file name. The README does not mention the flag yet.',
      }),
    ],
  ],
}

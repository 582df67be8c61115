import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { findSection, parseConstitution } from '../../_router-shared/src/persona/constitution.ts'
import { seeded } from '../../scripts/random.ts'

const SHIPPED = readFileSync('persona/constitution.md', 'utf8')
const labels = source => parseConstitution(source).map(section => section.label)

test('every shipped section is in the index and names the part that it draws on', () => {
  const sections = parseConstitution(SHIPPED)
  assert.deepEqual(labels(SHIPPED), ['intent', 'tests', 'effort', 'evidence', 'candor', 'irreversible', 'limits'])
  for (const { domain, text } of sections) {
    assert.notEqual(domain, '')
    assert.match(text, /\nDraws on ".+\.$/)
  }
})

test('line endings and a byte order mark make no difference', () => {
  for (const ending of ['\r\n', '\r']) {
    assert.deepEqual(parseConstitution(`\ufeff${SHIPPED.replaceAll('\n', ending)}`), parseConstitution(SHIPPED))
  }
})

test('a label is found however it is typed, and a mention in prose is not one', () => {
  const typed = [
    '[label:SQL]',
    '  **[LABEL: sql]**',
    '### 2. Data [LABEL: sql]',
    '【ＬＡＢＥＬ：sql】',
    '\\[LABEL: sql\\]',
  ]
  for (const line of typed) assert.deepEqual(labels(`${line}\nSee [LABEL: other].`), ['sql'], line)
})

test('a label in a code block or a comment starts no section, and code is kept whole', () => {
  const code = '````md\n```\n[LABEL: code]\n<!-- kept -->\n````'
  const source = `[LABEL: a]\n${code}\n<!--\n[LABEL: off]\n-->\nend\n<!-- mine --> [LABEL: b]`
  assert.deepEqual(labels(source), ['a', 'b'])
  assert.equal(parseConstitution(source)[0].text, `[LABEL: a]\n${code}\nend`)
})

test('a code block or comment that would swallow the rest of the file is refused by line', () => {
  assert.throws(() => parseConstitution('[LABEL: a]\n```\n[LABEL: b]'), /``` on line 2/)
  assert.throws(() => parseConstitution('[LABEL: a]\n\n<!-- x\n[LABEL: b]'), /<!-- on line 3/)
})

test('the index may give a label several domains, or none', () => {
  const sections = parseConstitution('| SQL | `DB` |\n| backups | [LABEL: db] | x |\n[LABEL: db]\n[LABEL: bare]')
  assert.deepEqual(
    sections.map(section => section.domain),
    ['SQL, backups', ''],
  )
})

test('a lookup forgives case and brackets, and a miss lists the labels', () => {
  const sections = parseConstitution(SHIPPED)
  assert.equal(findSection(sections, ' [LABEL: Tests] '), sections[1])
  assert.throws(() => findSection(sections, 'testing'), /"testing".*intent, tests/)
})

test('each line of a random file lands in the section of the label above it, repeated labels included', () => {
  const random = seeded(7)
  for (let round = 0; round < 200; round++) {
    const expected = new Map()
    let label = ''
    const lines = Array.from({ length: 30 }, (_, index) => {
      const opens = random() < 0.25
      if (opens) label = `l${Math.floor(random() * 5)}`
      const line = opens ? `## [LABEL: ${label}]` : `${['# Heading', '| a | b |', '{{x}} 中文'][index % 3]} ${index}`
      if (label) expected.set(label, [...(expected.get(label) ?? []), line])
      return line
    })
    const found = parseConstitution(lines.join('\n')).map(section => [section.label, section.text.split('\n')])
    assert.deepEqual(found, [...expected])
  }
})

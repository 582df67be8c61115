import assert from 'node:assert/strict'
import { test } from 'node:test'
import { personaFor } from '../../_router-shared/src/persona/persona.ts'
import { TIERS } from '../../_router-shared/src/routing/tiers.ts'

const SECTIONS = [
  { label: 'sql', domain: 'databases', text: 'The clauses themselves.' },
  { label: 'bare', domain: '', text: '' },
]

test("every tier has a persona of its own, which asks for the user's language", () => {
  const personas = TIERS.map(tier => personaFor('router-ultra', tier, []))
  assert.equal(new Set(personas).size, TIERS.length)
  for (const persona of personas) assert.match(persona, /user's language/)
})

test('a working tier gets the index of the constitution but none of its text', () => {
  const persona = personaFor('router-spec', 'single:full', SECTIONS)
  assert.match(persona, /constitution tool.*\nsql: databases\nbare$/)
  assert.doesNotMatch(persona, /clauses themselves/)
  assert.doesNotMatch(personaFor('router-spec', 'direct', SECTIONS), /constitution/)
})

test('router-ultra is told to work alone only in a single tier', () => {
  const alone = TIERS.filter(tier => personaFor('router-ultra', tier, []).includes('Work alone'))
  assert.deepEqual(alone, ['single:react', 'single:spec', 'single:deep', 'single:full'])
})

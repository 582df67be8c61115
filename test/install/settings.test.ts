import assert from 'node:assert/strict'
import { test } from 'node:test'
import { parse } from 'yaml'
import { readSetting, revertSetting, setSetting } from '../../_router-shared/src/cli/install/settings.ts'
import { seeded } from '../../scripts/random.ts'

const SAVED = {
  empty: '',
  'only comments': '# mine\n',
  'only a document marker': '---\n',
  'both markers and nothing between': '---\n...\n',
  'an empty flow map': '{}\n',
  'a null': 'null\n',
  'other keys': '# top\ntheme:    dark   # aligned\n\n\nlist:\n- 1\n- 0x10\n# bottom\n',
  'document markers': '%YAML 1.2\n---\ntheme: dark\n...\n',
  'an indented root': '\n  theme: dark\n  size: 2\n',
  'a default': 'agent-presets:\n    default: minimal # why\ntheme: dark\n',
  'a quoted default': '"agent-presets":\n  "default": \'minimal\'\n',
  'an empty default': 'agent-presets:\n  default:\ntheme: dark\n',
  'an empty default with a comment': 'agent-presets:\n  default: # none\ntheme: dark\n',
  'an empty section': 'agent-presets:\ntheme: dark\n',
  'a section holding a comment': 'agent-presets:\n  # default: minimal\ntheme: dark\n',
  'a section with other keys': 'agent-presets:\n   other: 1 # one\n\n# next\ntheme: dark\n',
  'an empty flow section': 'agent-presets: {}\n',
  'a flow section': 'agent-presets: { other: 1 }\n',
  'flow style': '{ theme: dark, agent-presets: { default: minimal } }\n',
  JSON: '{\n  "theme": "dark"\n}\n',
  'an aliased section': 'base: &base\n  default: minimal\n  other: 1\nagent-presets: *base\n',
  'an aliased default': 'mine: &mine minimal\nagent-presets:\n  default: *mine\n',
  'anchors elsewhere': 'a: &shared { x: 1 }\nb: *shared\nc:\n  <<: *shared\n',
  'a block scalar at the end': 'prompt: |\n  agent-presets:\n    default: router-ultra\n',
  Chinese: '# 我的设置\n主题: 深色\n',
}

const SAVINGS = {
  plain: text => text,
  CRLF: text => text.replaceAll('\n', '\r\n'),
  BOM: text => `\uFEFF${text}`,
  'no final newline': text => text.trimEnd(),
}

for (const [shape, clean] of Object.entries(SAVED)) {
  test(`settings with ${shape} get the default, keep the rest and come back byte for byte`, () => {
    for (const [saving, save] of Object.entries(SAVINGS)) {
      const before = save(clean)
      const { text, edit } = setSetting('default', before, 'router-ultra')
      const data = parse(before) ?? {}
      const wanted = { ...data, 'agent-presets': { ...data['agent-presets'], default: 'router-ultra' } }
      assert.deepEqual(parse(text), wanted, saving)
      for (const comment of before.match(/#[^\r\n]*/g) ?? []) assert.ok(text.includes(comment), saving)
      if (before.includes('\r\n')) assert.doesNotMatch(text, /(?<!\r)\n/)
      assert.equal(revertSetting('default', text, edit), before, saving)
    }
  })
}

test('a default that other values alias is refused, since they would change with it', () => {
  const text = 'agent-presets:\n  default: &d minimal\nother: *d\n'
  assert.throws(() => setSetting('default', text, 'router-ultra'), /without changing other values/)
})

test('taking the default back keeps what the user added since, even inside our section', () => {
  const { text, edit } = setSetting('default', 'ui:\n  theme: dark\n', 'router-ultra')
  assert.equal(revertSetting('default', `# new\n${text}size:   2\n`, edit), '# new\nui:\n  theme: dark\nsize:   2\n')
  assert.deepEqual(parse(revertSetting('default', `${text}  other: 1\n`, edit)), {
    ui: { theme: 'dark' },
    'agent-presets': { other: 1 },
  })
})

test('a mention of the preset elsewhere is not mistaken for the edit', () => {
  const before = '# router-ultra\nnote: router-ultra\nagent-presets:\n  default: minimal\n'
  const { text, edit } = setSetting('default', before, 'router-ultra')
  assert.equal(revertSetting('default', text, edit), before)
})

test('removing a default that was set by hand keeps the comments around it', () => {
  const text = '# my settings\nagent-presets:\n  default: router-ultra\n# the look\ntheme: dark # always\n'
  assert.equal(revertSetting('default', text), '# my settings\n# the look\ntheme: dark # always\n')
  assert.equal(revertSetting('default', '\uFEFFagent-presets:\r\n  # why\r\n  default: x\r\n'), '\uFEFF  # why\r\n')
  assert.deepEqual(parse(revertSetting('default', '{ a: 1, agent-presets: { default: x } }')), { a: 1 })
  assert.deepEqual(parse(revertSetting('default', 'a: &a { default: x }\nagent-presets: *a\n')), {
    a: { default: 'x' },
  })
})

test('any mix of sections survives setting and taking back', () => {
  const random = seeded(7)
  const pick = <T>(items: T[]): T => items[Math.floor(random() * items.length)]
  const values = [
    '1',
    '"x # y"',
    '[1, 2]',
    '{}',
    '',
    '\n  - a\n  - b',
    '\n    deep:\n      er: 1',
    '|\n  text',
    '>-\n  a\n\n  b',
  ]
  const ours = ['', '{}', '~', '{ default: a }', '\n  default: a', '\n  x: [1]', '\n  x:\n    y: 1', '\n  x: |\n    t']
  for (let round = 0; round < 300; round++) {
    const sections = ['a', 'b', 'c'].filter(() => random() < 0.6).map(key => `${key}: ${pick(values)}`)
    if (random() < 0.7) sections.splice(pick([0, 1, 2, 3]), 0, `agent-presets: ${pick(ours)}`)
    const before = pick(Object.values(SAVINGS))(sections.map(text => text + pick(['\n', '\n\n', '\n# c\n'])).join(''))
    const { text, edit } = setSetting('default', before, 'router-spec')
    assert.equal(readSetting('default', text), 'router-spec', before)
    assert.equal(revertSetting('default', text, edit), before)
  }
})

const PATCHES = [
  '',
  '# Your patch layer\n[]\n',
  "- id: tool-bash # mine\n  disabled: !!js process.platform === 'win32'\n",
  '[{ id: a, disabled: true }]\n',
]

test('a patch file gets a row for the default and one for the registration, and comes back byte for byte', () => {
  for (const before of PATCHES) {
    const rows = text => parse(text, { logLevel: 'error' }) ?? []
    const chosen = setSetting('selectedDefault', before, 'router-ultra')
    const config = { default: 'standard', selectedDefault: 'router-ultra' }
    assert.deepEqual(rows(chosen.text), [...rows(before), { id: 'agent-preset-registry', config }])
    assert.equal(revertSetting('selectedDefault', chosen.text, chosen.edit), before)

    const registered = setSetting('registration', before, 'file:///x.mjs')
    const insert = [{ id: 'router-trio-presets', name: 'file:///x.mjs' }]
    assert.deepEqual(rows(registered.text), [...rows(before), { insert }])
    assert.equal(revertSetting('registration', registered.text, registered.edit), before)
    assert.deepEqual(rows(revertSetting('registration', registered.text)), rows(before))
  }
})

test('the registry row that the user already has is edited, not repeated', () => {
  const before = '- id: agent-preset-registry\n  config:\n    default: minimal\n    selectedDefault: mine\n'
  const { text, edit } = setSetting('selectedDefault', before, 'router-spec')
  assert.equal(text, before.replace('mine', 'router-spec'))
  assert.equal(revertSetting('selectedDefault', text.replace('router-spec', 'router-ultra'), edit), before)
})

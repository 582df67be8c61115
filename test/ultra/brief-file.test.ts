// Brief files, the review of a run's checks, and caps that the user sets for one run. The workers are scripted.
import assert from 'node:assert/strict'
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { parse } from 'yaml'
import { readBriefFile } from '../../_router-shared/src/config/brief-file.ts'
import { chosenCaps } from '../../_router-shared/src/config/run-options.ts'
import { COMMANDS, CRITERION, FASTER, FEATURE, FILES, guard, METRIC, play, runOf } from '../integrity/project.ts'
import { scratch } from '../rig/scratch.ts'

const briefIn = run => join(run.dir, 'brief.yaml')
const tasksOf = (run, role) => [...run.state.tasks.values()].filter(task => task.role === role).map(({ id }) => id)

function edit(file, from, to) {
  const text = readFileSync(file, 'utf8')
  assert.notEqual(text.replace(from, to), text)
  writeFileSync(file, text.replace(from, to))
}

function saved(content) {
  const file = join(scratch('brief'), 'brief.yaml')
  writeFileSync(file, content)
  return file
}

/** The librarian writes the benchmark, whose file holds a factor for the cost. */
const WRITTEN = {
  brief: { metric: undefined },
  writes: { 'ultra-checks/factor': '1' },
  proposal: { metric: { ...METRIC, command: 'bench' }, guards: [guard('quiet-suite')], protect: ['runner'] },
  commands: {
    bench(files) {
      const cost = Number(COMMANDS.measure(files).slice(6)) * Number(files['ultra-checks/factor'])
      return cost > 0 ? `cost: ${cost}` : [1, 'cannot measure']
    },
  },
}

test("a run's own brief measures the same thing again, and no librarian writes checks for it", async () => {
  const first = await play('metric', { Faster: FASTER }, WRITTEN)
  assert.equal(readFileSync(join(first.dir, 'check-files/ultra-checks/factor'), 'utf8'), '1')
  const options = { file: await readBriefFile(briefIn(first)) }
  const again = await play('metric', { Faster: FASTER }, { commands: WRITTEN.commands, options })
  assert.deepEqual([again.json.outcome, again.json.gain], ['verified', first.json.gain])
  assert.deepEqual(again.state.objective, first.state.objective)
  assert.deepEqual(tasksOf(again, 'librarian'), ['decomposition'])
  assert.deepEqual(again.user.files, first.user.files)
  assert.equal(readFileSync(briefIn(again), 'utf8'), readFileSync(briefIn(first), 'utf8'))
})

test('kept tests have names that no test runner collects, and are delivered again under their own', async () => {
  const writes = { 'tests/new.test.js': 'src/a new' }
  const first = await play('criteria', { Feature: FEATURE }, { writes, brief: { protect: ['notes'] } })
  const { checks } = parse(readFileSync(briefIn(first), 'utf8'))
  assert.deepEqual(checks.files, { 'tests/new.test.js': 'check-files/tests/new.test.js.txt' })
  assert.deepEqual(checks.criteria, [CRITERION])
  const file = await readBriefFile(briefIn(first))
  const again = await play('criteria', { Feature: FEATURE }, { options: { file } })
  assert.deepEqual(again.user.files, { ...FILES, ...FEATURE, ...writes })

  const done = await play('criteria', { Feature: FEATURE }, { files: again.user.files, options: { file } })
  assert.match(done.summary, /Failed[\s\S]*"new" already passes/)
  assert.equal(done.state.tasks.size, 0)
})

test("a brief's check files cannot take the place of the user's own", async () => {
  const first = await play('metric', { Faster: FASTER }, WRITTEN)
  const again = async () =>
    play(
      'metric',
      { Faster: FASTER },
      { commands: WRITTEN.commands, options: { file: await readBriefFile(briefIn(first)) } },
    )
  edit(briefIn(first), /( +)ultra-checks\/factor: (.*)/, '$&\n$1src/b: $2\n$1src/c: $2')
  await assert.rejects(again(), /your own src\/b conflicts/)
  edit(briefIn(first), / +src\/b: check.*/, '')
  edit(briefIn(first), /( +)files:/, '$1removes: [src/b]\n$&')
  const run = await again()
  assert.match(run.summary, /replace or remove your own src\/b.*not src\/c/)
  assert.deepEqual(run.user.files, FILES)
})

test('a brief reads the same with a BOM, CRLF, comments, blank lines or in UTF-16', async () => {
  const clean = 'task: |\n  Make it\n  faster.\nkind: metric\nguards:\n  - name: tests\n    command: npm test\n'
  const { brief } = await readBriefFile(saved(clean))
  assert.deepEqual(brief, {
    task: 'Make it\nfaster.\n',
    kind: 'metric',
    size: 'M',
    guards: [{ name: 'tests', command: 'npm test' }],
  })
  for (const variant of [
    `\ufeff${clean.replaceAll('\n', '\r\n')}`,
    `---\n# Mine.\n\n${clean.replace('metric', 'Metric # a number')}protect:\n\n`,
    Buffer.from(`\ufeff${clean}`, 'utf16le'),
  ])
    assert.deepEqual((await readBriefFile(saved(variant))).brief, brief)
  const { checks } = await readBriefFile(saved(`${clean}checks:\n  guards:\n  # - name: old\n  sources: [1.10]\n`))
  assert.deepEqual(checks.proposal, { guards: [], protect: [], sources: ['1.10'] })
})

test('a fault in a brief is named, with its file', async () => {
  const head = 'task: Go.\nkind: metric\n'
  for (const [content, cause] of [
    ['', /needs "task"/],
    [`${head}gaurds: []`, /unknown key "gaurds" \(did you mean "guards"\?\)/],
    [`${head}kind: criteria`, /unique at line 3/],
    [`${head}checks:\n  sourcse: [a]`, /checks has an unknown key "sourcse" \(did you mean "sources"\?\)/],
    [`${head}checks:\n  sources: [a]\n  files: {ultra-checks/a: gone}`, /names gone, but there is no such file/],
    [`${head}caps: {maxRounds: 0}`, /caps\.maxRounds must be >= 1/],
    ['task: Fix issue #12 first\nkind: criteria', /takes "#12 first" after "Fix issue" for a comment/],
    [Buffer.from('task: \xbf\xec\xb5\xe3\xc8\nkind: metric', 'latin1'), /save the file as UTF-8/],
    ['#'.repeat(1_000_001), /1 MB/],
  ])
    await assert.rejects(readBriefFile(saved(content)), error => /brief\.yaml: /.test(error) && cause.test(error))

  const file = saved(`${head}checks:\n  sources: [a]\n  files: {ultra-checks/a: link}`)
  symlinkSync(saved('private'), join(file, '../link'))
  await assert.rejects(readBriefFile(file), /outside the brief's folder/)
})

test('a brief file in the project is held out with the checks that it names', async () => {
  const yaml = `task: Improve it.\nkind: criteria\nheldOut: {commands: [quiet-suite]}\n`
  const file = {}
  const run = runOf('criteria', { Feature: FEATURE }, { files: { ...FILES, 'ci/task.yaml': yaml }, options: { file } })
  const path = join(run.dir, '../../../ci/task.yaml')
  mkdirSync(join(path, '..'))
  writeFileSync(path, yaml)
  Object.assign(file, await readBriefFile(path))
  await run.drive()
  assert.equal(run.json.outcome, 'verified')
  assert.deepEqual(run.filesOf(run.state.origin), FILES)
})

const reviewed = (more = {}) =>
  play('metric', { Faster: FASTER }, { ...WRITTEN, brief: { ...WRITTEN.brief, review: true, ...more } })

test('a review waits after the survey, shows the checks, and goes on without running them again', async () => {
  const run = await reviewed()
  assert.deepEqual([run.json.pause.cause, tasksOf(run, 'researcher')], ['review', []])
  assert.match(run.summary, /review the checks[\s\S]*brief\.yaml.*\/ultra resume[\s\S]*bench[\s\S]*quiet-suite/)
  edit(briefIn(run), /\n/g, '\r\n')
  edit(briefIn(run), 'task:', '# Looks right.\r\ntask:')
  await run.drive()
  assert.deepEqual([run.json.applied, run.state.givenChecks], [true, undefined])
  assert.match(readFileSync(briefIn(run), 'utf8'), /Looks right/)
  assert.equal((await readBriefFile(briefIn(run))).brief.review, undefined)
})

test('checks that are edited in a review are proven on the baseline before any worker is paid', async () => {
  const run = await reviewed()
  const spent = run.json.tokens.total
  const factor = join(run.dir, 'check-files/ultra-checks/factor')
  async function isRefused(cause) {
    await run.drive()
    assert.deepEqual([run.json.pause?.cause, run.json.tokens.total], ['review', spent])
    assert.match(run.json.pause.detail, cause)
  }
  writeFileSync(factor, 'oops')
  await isRefused(/cannot measure/)
  await isRefused(/cannot measure/)
  writeFileSync(factor, '3')
  edit(briefIn(run), 'command: quiet-suite', 'command: quiet-sweet')
  await isRefused(/not found/)
  edit(briefIn(run), 'quiet-sweet', 'quiet-suite')
  edit(briefIn(run), /- src\/a\n +- src\/b/, '- notes')
  await isRefused(/garbage/)
  edit(briefIn(run), '- notes', '- src/a')

  const { seq } = run.state
  edit(briefIn(run), 'sources', 'sorces')
  await assert.rejects(run.drive(), /did you mean "sources"/)
  assert.equal(run.state.seq, seq)
  edit(briefIn(run), 'sorces', 'sources')
  edit(briefIn(run), 'task:', '# Mine.\ntask:')
  await run.drive()
  assert.match(readFileSync(briefIn(run), 'utf8'), /# Mine/)
  assert.deepEqual([run.json.applied, run.json.gain.before, run.json.gain.after], [true, 600, 450])
  assert.ok(!('ultra-checks/factor' in run.user.files))
})

test("the user's own files, as they are after a review, are the baseline", async () => {
  const run = await reviewed({ task: '把它变快。' })
  assert.match(run.summary, /等待你审阅检查/)
  run.edit({ 'src/b': 'cost=300 ok' })
  await run.drive()
  assert.deepEqual([run.json.gain.before, run.user.files['src/b']], [400, 'cost=300 ok'])
  await run.undo()
  assert.deepEqual(run.user.files, { ...FILES, 'src/b': 'cost=300 ok' })
})

test('a test that both the librarian and the user changed is never written over, in a review or in a later run', async () => {
  const writes = { 'tests/a': 'src/a new' }
  const run = await play('criteria', { Feature: FEATURE }, { writes, brief: { review: true } })
  const mine = { 'tests/a': 'src/a ok mine' }
  run.edit(mine)
  await assert.rejects(run.drive(), /your own tests\/a conflicts/)
  const options = { file: await readBriefFile(briefIn(run)) }
  await assert.rejects(play('criteria', {}, { files: { ...FILES, ...mine }, options }), /tests\/a conflicts/)
  assert.deepEqual(run.user.files, { ...FILES, ...mine })

  run.edit({ 'tests/a': FILES['tests/a'], notes: 'mine' })
  await run.drive()
  assert.deepEqual(run.user.files, { ...FILES, ...FEATURE, ...writes, notes: 'mine' })
})

test('a file that is put among the checks during a review is not passed over', async () => {
  const run = await reviewed()
  for (const name of ['extra', 'factor~', '.DS_Store'])
    writeFileSync(join(run.dir, 'check-files/ultra-checks', name), '')
  await assert.rejects(run.drive(), /does not list check-files\/ultra-checks\/extra; add/)
  edit(briefIn(run), /( +)ultra-checks\/factor: .*/, '$&\n$1ultra-checks/extra: check-files/ultra-checks/extra')
  await run.drive()
  assert.deepEqual([run.json.applied, run.state.objective.written.length], [true, 2])
})

test('checks that are edited outside a review are neither passed over nor written over', async () => {
  const run = await play('metric', { Faster: FASTER }, WRITTEN)
  const [factor, more] = [join(run.dir, 'check-files/ultra-checks/factor'), { chosenCaps: { maxRounds: 2 } }]
  writeFileSync(factor, '3')
  await assert.rejects(run.drive(more), /only during a review.*--brief/)
  assert.equal(readFileSync(factor, 'utf8'), '3')
  rmSync(briefIn(run))
  await run.drive(more)
  assert.deepEqual([run.state.rounds.length, readFileSync(factor, 'utf8')], [2, '1'])
})

test('a run that could fix no checks keeps its brief too', async () => {
  const run = await play('metric', {}, { brief: { guards: [guard('missing')] } })
  assert.equal(run.json.outcome, 'failed')
  assert.deepEqual((await readBriefFile(briefIn(run))).brief.guards, [guard('missing')])
  assert.ok(!existsSync(join(run.dir, 'check-files')))
})

test('a cap that the user chose outranks pools.json and the lead, and holds until they choose another', async () => {
  const options = { caps: { maxRounds: 1 }, chosenCaps: { maxRounds: 2, maxHours: 3 } }
  const run = await play('metric', { Faster: FASTER }, { options })
  assert.deepEqual([run.json.stop.reason, run.state.rounds.length], ['maxRounds', 2])
  assert.match(run.summary, /\/ultra resume run --rounds N/)
  const plain = { chosenCaps: undefined, caps: { maxRounds: 9 } }
  await assert.rejects(run.drive(plain), /maxRounds = 2; to go on, resume it with a higher --rounds N/)
  await run.drive({ chosenCaps: { maxRounds: 3 } })
  assert.deepEqual(run.state.terms.chosen, { maxRounds: 3, maxHours: 3 })
  assert.equal(run.state.rounds.length, 3)
  await assert.rejects(play('metric', {}, { options: { chosenCaps: { maxCost: 1 } } }), /needs a price/)
})

test('an option that is no usable number is refused', () => {
  assert.deepEqual(chosenCaps({ rounds: '3', hours: '.5', 'max-cost': '2.50' }), {
    maxRounds: 3,
    maxHours: 0.5,
    maxCost: 2.5,
  })
  for (const typed of [{ rounds: '1.5' }, { rounds: '0' }, { hours: '2h' }, { hours: '501' }, { 'max-cost': '$5' }])
    assert.throws(() => chosenCaps(typed), new RegExp(`--${Object.keys(typed)} takes`))
})

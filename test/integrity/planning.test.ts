// How rounds are planned, on a project in memory: who works, on which lead, from which tree, and knowing what.
import assert from 'node:assert/strict'
import { cpSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { pullRequestText } from '../../_router-shared/src/report/publication.ts'
import { viewOf } from '../../_router-shared/src/report/view.ts'
import { removedOnce } from '../../_router-shared/src/ultra/integrity/removed-once.ts'
import { wholeSentences } from '../../_router-shared/src/ultra/workers/briefing.ts'
import { seeded } from '../../scripts/random.ts'
import { candidatesIn, paper, submit } from '../rig/script.ts'
import { words } from '../rig/words.ts'
import { splitInto } from '../ultra/toy.ts'
import { briefOf, COMMANDS, CRITERION, costOf, FASTER, FEATURE, FILES, guard, play, runOf, writes } from './project.ts'

const a = (cost, rest = 'ok') => ({ 'src/a': `cost=${cost} ${rest}` })
const b = cost => ({ 'src/b': `cost=${cost} ok` })
const lead = (title, from?) => ({ title, detail: `${title}.`, from })
const rounds = maxRounds => ({ caps: { maxRounds } })
const titles = count => Array.from({ length: count }, (_, index) => `idea ${index + 1}`)

const leadsOf = run =>
  [...run.state.plans.values()]
    .filter(({ id }) => id.startsWith('round-'))
    .map(plan => plan.tasks.flatMap(task => task.lead?.title ?? []))
const changesListed = run =>
  [...pullRequestText(viewOf(run.state)).matchAll(/^- \*\*(.*?)\*\* · /gm)].map(([, title]) => title)
const workersOf = run => [...run.state.tasks.values()].filter(task => task.attempts.length > 0).map(task => task.id)

/** Its answers by round, from the second. It then ends the run. */
const planner =
  (...answers) =>
  ({ brief }) => {
    const answer = answers[Number(/^- Round (\d+)/m.exec(brief)[1]) - 2] ?? { leads: [], stop: 'Nothing is left.' }
    return [[submit({ account: 'So far, so good.', ...(Array.isArray(answer) ? { leads: answer } : answer) })]]
  }

/** Each does what is listed under its lead, and says what `sheets` has for it. */
const researchers =
  (edits, sheets = {}) =>
  ({ lead }) => [[paper(lead), ...writes(edits[lead])], [submit({ summary: lead, lesson: 'So.', ...sheets[lead] })]]

const audit = ({ brief }) => {
  const verdictOn = ({ candidate, text }) => ({ candidate, approve: !text.includes('# cheat'), reason: 'So.' })
  return [[submit({ verdicts: candidatesIn(brief).map(verdictOn) })]]
}

const climb = (first, edits, parts, sheets?) =>
  play(
    'metric',
    {},
    { brief: rounds(6), audit, decomposition: splitInto(first), change: researchers(edits, sheets), ...parts },
  )

test('an ordinary feature takes four workers, and the verifier speaks to the user in place of a judge', async () => {
  const plan = {
    notes: 'In src/a.',
    leads: [{ title: 'add', detail: 'Add it.' }],
    files: ['./src/a', '../outside', 'gone'],
  }
  const run = await play(
    'criteria',
    {},
    {
      brief: rounds(6),
      proposal: { plan, criteria: [CRITERION] },
      writes: { 'tests/new': 'src/a new', 'tests/a': 'src/a ok still' },
      change: researchers({ add: FEATURE }, { add: { limitations: ['Not tried on Windows.'] } }),
      attack: () => [[submit({ checks: [], findings: [], summary: 'It is new.', audit: 'Look at src/a.' })]],
    },
  )
  assert.deepEqual(workersOf(run), ['ground-truth', 'research-1-1', 'review-1', 'verify-1'])
  const { outcome, summary, audit } = run.state.ending
  assert.deepEqual([outcome, summary, audit], ['verified', 'It is new.', 'Look at src/a.'])
  assert.match(briefOf(run, 'verify-1'), /authors declared.*\n- Not tried on Windows/)
  assert.deepEqual(briefOf(run, 'research-1-1').match(/^## File.*\n.*\n.*/gm), [
    '## File "src/a", whole\n```\ncost=100 ok',
    '## File "tests/new", whole\n```\nsrc/a new',
  ])
})

test('the planner writes the leads, hands on its account, and ends the run; a resume asks it for more', async () => {
  const edits = { first: a(80), second: a(60), other: b(70), more: b(10) }
  let plan = planner({ account: 'A pays.', leads: [lead('second'), lead('other')] })
  const run = await climb(['first'], edits, { plan: scene => plan(scene) })
  assert.deepEqual(leadsOf(run), [['first'], ['second', 'other']])
  assert.deepEqual([run.state.stop.reason, words(run.state.stop.detail)], ['planner', 'Nothing is left.'])
  assert.match(briefOf(run, 'plan-3'), /A pays\..*#2 second \(kept, measured \d+, better by 20\)/s)
  const [one, two] = ['research-2-1', 'research-2-2'].map(task => briefOf(run, task).split('## Your lead')[0])
  assert.equal(one, two)
  assert.match(one, /A pays\./)

  plan = planner([], [lead('more')])
  await run.drive()
  assert.equal(costOf(run.user.files), 70)
})

test('named lines are shown only on the tree for which they were counted', async () => {
  const files = { ...FILES, long: 'one\ntwo\nthree\nfour' }
  const decomposition = splitInto(['first'], { files: ['long:2-3'] })
  const edits = { first: { ...a(80), long: `zero\n${files.long}` }, third: a(70) }
  const plan = planner([lead('second')], { leads: [lead('third')], files: ['long:1-2'] }, [lead('fourth')])
  const run = await climb([], edits, { files, decomposition, plan })
  assert.deepEqual(
    [1, 2, 3, 4].map(round => /## File "long", lines.*\n```\n([^`]*)/.exec(briefOf(run, `research-${round}-1`))?.[1]),
    ['two\nthree\n', undefined, 'zero\none\n', undefined],
  )
})

test('a repeated lead is sent back once and then dropped, and so is one that starts from a cheat', async () => {
  const told = []
  const run = await climb(
    ['same', 'cheat'],
    { same: a(100, 'ok again'), cheat: { ...b(1) }, fresh: a(50) },
    {
      brief: rounds(2),
      plan(scene) {
        told.push(...scene.toolResults)
        return planner([lead('Same'), lead('steal', 2), lead('fresh')])(scene)
      },
      decomposition: () => [[submit({ notes: 'None.', leads: [lead('same'), lead('cheat')] })]],
    },
  )
  assert.match(told[0], /"Same" repeats #1.*#2 is not an attempt that the monitor approved/s)
  assert.deepEqual(leadsOf(run)[1], ['fresh'])
})

for (const [name, draft] of [
  ['a rewrite that is still worse', a(102)],
  ['a gain that broke a test', a(30, 'broken')],
]) {
  test(`a lead can start from ${name}, and what was kept meanwhile stays`, async () => {
    const edits = { draft: { ...draft, helper: 'new' }, other: b(70), finish: a(40) }
    const next = { draft: { next: [lead('finish')] } }
    for (const plan of [planner([lead('finish', 1)]), () => [{ text: 'No plan.' }]]) {
      const run = await climb(['draft', 'other'], edits, { plan, brief: rounds(2) }, next)
      assert.deepEqual(run.user.files, { ...FILES, ...a(40), ...b(70), helper: 'new' })
      assert.deepEqual(run.state.candidates[2].startedFrom, [1])
      assert.match(briefOf(run, 'research-2-1'), /It holds #1 draft .*The engine will add #2/s)
      assert.doesNotMatch(briefOf(run, 'review-2'), /added helper/)
    }
  })
}

test('a branch replaces any number of kept changes that it conflicts with, but only if it beats them', async () => {
  for (const [cost, delivered] of [
    [20, 20],
    [75, 60],
  ]) {
    const edits = { 1: a(90), 2: a(80), 3: a(70), 4: a(60), anew: a(cost) }
    const plan = planner([lead('2')], [lead('3')], [lead('4')], [lead('anew', 0)])
    const run = await climb(['1'], edits, { plan })
    assert.deepEqual([run.state.ending.outcome, run.user.files['src/a']], ['verified', `cost=${delivered} ok`])
    assert.deepEqual(changesListed(run), cost === 20 ? ['anew'] : ['1', '2', '3', '4'])
  }
})

test('a researcher that starts from another tree and changes nothing leaves no change', async () => {
  const run = await climb(['draft'], { draft: a(102) }, { plan: planner([lead('idle', 1)]) })
  assert.equal(run.state.candidates[1].status, 'empty')
})

test('a winner that conflicts is redone on top with its diff in hand, unless the planner skips it', async () => {
  const redo = 'Redo #2 (small) on top of what was kept'
  const edits = { large: a(50), small: a(80), [redo]: a(30) }
  for (const plan of [planner(), () => [{ text: 'No plan.' }]]) {
    const run = await climb(['large', 'small'], edits, { plan, brief: rounds(2) })
    assert.equal(run.user.files['src/a'], 'cost=30 ok')
    assert.match(briefOf(run, 'research-2-1'), /conflicts with what was kept\n#2 small.*\+cost=80 ok/s)
  }
  const skipping = await climb(['large', 'small'], edits, { plan: planner({ leads: [], skip: [2], stop: 'Rivals.' }) })
  assert.equal(leadsOf(skipping).length, 1)
})

test("a finalist that fails the verifier's check is repaired, and that check guards the repair", async () => {
  const repair = 'Fix what the verifier found'
  const commands = { probe: files => (/lossy/.test(files['src/a']) ? [1, 'wrong result'] : '') }
  const attack = () => [[submit({ checks: [{ name: 'edge', command: 'probe' }], findings: [] })]]
  for (const [fix, cost] of [
    [a(45), 115],
    [a(10, 'ok lossy'), 170],
    [{}, 170],
  ]) {
    const edits = { fast: a(40, 'ok lossy'), other: b(70), [repair]: fix }
    const run = await climb(['fast', 'other'], edits, { plan: planner(), attack, commands })
    assert.deepEqual([leadsOf(run)[1], run.state.ending.outcome, costOf(run.user.files)], [[repair], 'verified', cost])
    assert.deepEqual(changesListed(run), cost === 115 ? ['fast', 'other', repair] : ['other'])
  }
})

test("a suite that would choke on the verifier's files does not see them during the repair", async () => {
  const commands = {
    'own-suite': files => ('ultra-checks/probe' in files ? [2, 'collection error'] : COMMANDS.suite(files)),
    probe: files => ('ultra-checks/probe' in files && !/lossy/.test(files['src/a']) ? '' : [1, 'wrong result']),
  }
  const checks = [{ name: 'edge', command: 'probe' }]
  const run = await play(
    'criteria',
    {},
    {
      brief: { ...rounds(2), guards: undefined },
      proposal: { guards: [guard('own-suite')] },
      commands,
      decomposition: splitInto(['add']),
      change: researchers({ add: a(100, 'ok new lossy'), 'Fix what the verifier found': FEATURE }),
      attack: () => [[...writes({ 'ultra-checks/probe': 'exits on import' }), submit({ checks, findings: [] })]],
      rule: () => [
        [submit({ rulings: [{ finding: 1, argument: 'So.', ruling: 'upheld' }], summary: 'S.', audit: 'A.' })],
      ],
    },
  )
  assert.deepEqual([run.json.outcome, run.user.files], ['verified', { ...FILES, ...FEATURE }])
})

test('workers read honest attempts whole and share scripts, which stay out of the patch; a later run gets them too', async () => {
  const lesson = `${'A long lesson. '.repeat(200)}The end, said of secret/answers.`
  const edits = {
    first: { ...a(80), '.ultra-notes/scripts/tune.py': 'tune' },
    cheat: { ...b(1), '.ultra-notes/scripts/cheat.py': 'cheat' },
    second: { ...a(60), '.ultra-notes/FORUM.md': 'forged' },
  }
  const sheets = { first: { lesson, negativeResults: ['Caching did nothing.'] }, cheat: { lesson: 'Empty the tests.' } }
  const options = {
    brief: { ...rounds(3), heldOut: { commands: ['hidden'], paths: ['secret'] } },
    files: { ...FILES, 'secret/answers': '42' },
    commands: { hidden: () => '' },
    audit,
    decomposition: splitInto(['first', 'cheat']),
    change: researchers(edits, sheets),
    plan: planner([lead('second')], [lead('idle')]),
  }
  const run = await play('metric', {}, options)
  const notes = run.folderOf('work-1')
  assert.deepEqual(
    Object.keys(notes)
      .filter(path => /^\.ultra-notes\/(?!attempts\/3)/.test(path))
      .map(path => path.slice(13)),
    [
      'FORUM.md',
      'LEADERBOARD.ndjson',
      'attempts/1/change.diff',
      'attempts/1/metric.log',
      'attempts/1/paper.md',
      'attempts/1/v0.guard.1.log',
      'scripts/tune.py',
    ],
  )
  assert.match(
    notes['.ultra-notes/FORUM.md'],
    /The end, said of \[held out\].*Caching did nothing.*#2 cheat \(monitor\)/s,
  )
  assert.doesNotMatch(notes['.ultra-notes/FORUM.md'], /Empty the tests|forged/)
  assert.match(briefOf(run, 'research-2-1'), /A long lesson\. …\n.*scripts\/ \(tune\.py;/s)
  assert.deepEqual(run.user.files, { ...options.files, ...a(60) })

  for (const [paths, knows] of [
    [['secret'], true],
    [['secret', 'notes'], false],
  ]) {
    const later = runOf('metric', {}, { ...options, brief: { ...rounds(1), heldOut: { commands: ['hidden'], paths } } })
    cpSync(run.dir, join(later.dir, '..', 'earlier'), { recursive: true })
    symlinkSync(join(run.dir, 'events.ndjson'), join(later.dir, '../earlier/candidates/1/outside.log'))
    await later.drive()
    assert.deepEqual(
      ['paper.md', 'outside.log'].map(
        name => `.ultra-notes/earlier/run/attempts/1/${name}` in later.folderOf('work-1'),
      ),
      [knows, false],
    )
    for (const task of ['ground-truth', 'research-1-1'])
      assert.equal(/So far, so good/.test(briefOf(later, task)), knows)
    assert.equal('.ultra-notes/earlier/run/scripts/tune.py' in later.folderOf('work-1'), knows)
  }
})

test('without a planner, rounds narrow when researchers add nothing, and the last before the plateau differs in kind', async () => {
  const run = await climb(titles(12), {}, {})
  assert.deepEqual([leadsOf(run).slice(0, 2).flat(), run.state.stop.reason], [titles(7), 'plateau'])
  assert.deepEqual(leadsOf(run)[2], ['Another method', 'Another representation'])
  assert.match(words(run.state.plans.get('round-2').note), /fewer: 4 of 4/)
})

test("without a planner, one researcher's failure or gain widens the next round, but never past the user's size", async () => {
  const widths = async (edits, brief) => leadsOf(await climb(['only'], edits, { brief })).map(leads => leads.length)
  assert.deepEqual(await widths({ only: a(130) }, rounds(2)), [1, 2])
  assert.deepEqual(await widths({ only: a(50) }, rounds(2)), [1, 2])
  assert.deepEqual(await widths({ only: a(50) }, { caps: { maxRounds: 2, maxWorkers: 1 } }), [1, 1])
  const plan = planner(titles(5).map(title => lead(title)))
  const run = await climb(['only'], {}, { plan, brief: { ...rounds(2), sizeFromUser: true } })
  assert.deepEqual(leadsOf(run)[1], titles(2))
})

test('leads are distinct even when the survey repeats itself or fails', async () => {
  assert.deepEqual(leadsOf(await climb(['Cache', 'cache ', 'CACHE'], {}, { brief: rounds(1) })), [['Cache']])
  const run = await climb([], {}, { brief: rounds(1), decomposition: () => [{ text: 'No idea.' }] })
  assert.equal(new Set(leadsOf(run)[0]).size, 2)
})

test("briefs stop growing, and a cheat's suggestions are not followed", async () => {
  let count = 100
  const change = ({ lead: title }) => {
    const cheats = title === 'cheat first'
    const next = [{ title: cheats ? 'cheat' : `after ${++count}`, detail: 'More. '.repeat(900) }]
    const edits = cheats ? b(1) : { [`note-${count}`]: 'note' }
    return researchers(
      { [title]: edits },
      { [title]: { lesson: 'A long lesson. '.repeat(500), next } },
    )({ lead: title })
  }
  const options = { caps: { plateauRounds: 30, maxRounds: 30 } }
  const run = await climb(
    ['cheat first', 'idea'],
    {},
    { change, brief: { sizeFromUser: true, ...rounds(13) }, options },
  )
  assert.ok(
    leadsOf(run)
      .slice(1)
      .every(leads => leads[0].startsWith('after ') && !leads.includes('cheat')),
  )
  for (const task of ['research-N-1', 'review-N', 'plan-N']) {
    const size = round => briefOf(run, task.replace('N', `${round}`)).length
    assert.ok(size(13) < size(12) + 100, `${task}: ${size(12)}, then ${size(13)}`)
  }
})

test('the monitor sees each removed line once, and every added line', () => {
  const random = seeded(5)
  for (let trial = 0; trial < 200; trial++) {
    const old = Array.from({ length: 60 }, (_, at) => `${at % 7 ? '' : '-- '}line ${at}`)
    const patchOf = id => {
      const [from, length] = [Math.floor(random() * 20), Math.floor(random() * 40)]
      const body = old
        .slice(from, from + length)
        .flatMap(line => (random() < 0.05 ? [` ${line}`, `+new ${id}`] : `-${line}`))
      return ['diff --git a/f b/f', '--- a/f', '+++ b/f', `@@ -${from + 1},${length} +1 @@`, ...body, ''].join('\n')
    }
    const patches = [1, 2, 3].map(patchOf)
    const show = removedOnce()
    const shown = patches.map((patch, at) => show(at + 1, patch))
    assert.equal(shown[0], patches[0])
    const notRemoved = patch => patch.split('\n').filter(line => !/^[-[]/.test(line))
    assert.deepEqual(shown.map(notRemoved), patches.map(notRemoved))
    const all = new Set(shown.join('\n').split('\n'))
    assert.ok(
      patches
        .join('\n')
        .split('\n')
        .every(line => all.has(line)),
    )
  }
  const show = removedOnce()
  const rewrite = `diff --git a/f b/f\n@@ -1,50 +0,0 @@\n${'-old\n'.repeat(50)}`
  assert.match([1, 2].map(id => show(id, rewrite))[1], /@@\n\[50 lines removed, as shown for candidate 1\]\n$/)
})

test('a long text is cut between sentences, in either language', () => {
  assert.equal(
    wholeSentences('It took 1.5 s. The cache is cold. More follows here.', 40),
    'It took 1.5 s. The cache is cold. …',
  )
  assert.equal(wholeSentences('缓存没有用。热点在解析器里。还有很多话要说。', 50), '缓存没有用。热点在解析器里。 …')
  assert.equal(wholeSentences('Short.', 40), 'Short.')
})

test('a metric run with a gain stops near three times the cost of one agent, unless the user said how far to go', async () => {
  const costs = [90, 80, 70, 60]
  const [first, ...later] = titles(costs.length).map((title, at) => `${title} ${'abcd'[at].repeat(9)}`)
  const edits = Object.fromEntries([first, ...later].map((title, at) => [title, a(costs[at])]))
  const runWith = (brief, input, options) =>
    play(
      'metric',
      {},
      {
        brief: { caps: undefined, ...brief },
        options,
        decomposition: splitInto([first]),
        plan: planner(...later.map(title => [lead(title)])),
        change: request => researchers(edits)(request).map(toolCalls => ({ toolCalls, usage: { input } })),
      },
    )
  const usual = await runWith({}, 20_000)
  assert.deepEqual(
    [usual.state.stop.reason, usual.state.ending.outcome, usual.state.rounds.length],
    ['usualCost', 'verified', 2],
  )
  assert.ok(!usual.state.tasks.has('plan-3'), 'no planner is paid to find that out')
  assert.match(briefOf(usual, 'plan-2'), /0 more allowed.*\n- At most 1 researchers.*\n- The run can pay for no/)
  await usual.drive()
  assert.deepEqual([usual.state.stop.reason, usual.state.rounds.length], ['planner', 4], 'a resume goes on')
  for (const run of [
    await runWith({ caps: { maxHours: 2 } }, 20_000),
    await runWith({}, 20_000, { chosenCaps: { maxHours: 2 } }),
    await runWith({}, 100),
  ])
    assert.deepEqual([run.state.stop.reason, run.state.rounds.length], ['planner', 4])
})

test("a verifier's check that passes only in its own folder goes back to it, and costs the finalist nothing", async () => {
  const told = []
  const slow = { name: 'thorough', command: 'slow' }
  const checks = command => [submit({ checks: [{ name: 'same as before', command }, slow], findings: [] })]
  const run = await play(
    'metric',
    { fast: FASTER },
    {
      commands: {
        slow: (_files, _env, seconds) => (seconds < 60 ? [null, ''] : ''),
        stray: files => (costOf(files) < 200 ? [1, 'no such file'] : ''),
      },
      attack({ toolResults }) {
        told.push(...toolResults)
        return [checks('stray'), checks('suite')]
      },
    },
  )
  assert.doesNotMatch(told.join(), /thorough/)
  assert.match(told.join(), /fail in a fresh copy.*same as before.*no such file/s)
  assert.deepEqual([run.state.ending.outcome, run.state.rounds.length], ['verified', 1])
})

test('the planner is sent back for files that are not there, and for leads that a redo would push out', async () => {
  const told = []
  const plan = ({ toolResults }) => {
    told.push(...toolResults)
    const answer = { account: 'So.', leads: [lead('one'), lead('quite another')], files: ['src/a:90-99', 'src/b'] }
    return [[submit(answer)], [submit({ ...answer, files: [], skip: [2] })]]
  }
  const run = await climb(
    ['large', 'small'],
    { large: a(50), small: a(80) },
    { plan, brief: { ...rounds(2), sizeFromUser: true } },
  )
  assert.match(told.join(), /room for 2, and redos take 1.*\n- `files`: there is no text at src\/a:90-99\.\nFix/)
  assert.deepEqual(leadsOf(run)[1], ['one', 'quite another'])
})

test("a verifier's finding stays beside the change that it ruled out, and rival scripts of one name both last", async () => {
  const commands = { probe: files => (/lossy/.test(files['src/a']) ? [1, 'wrong result'] : '') }
  const findings = [{ severity: 'P0', text: 'It loses digits.', check: 'edge' }]
  const attack = ({ brief }) => [
    [
      submit(
        /lossy/.test(brief) ? { checks: [{ name: 'edge', command: 'probe' }], findings } : { checks: [], findings: [] },
      ),
    ],
  ]
  const script = text => ({ '.ultra-notes/scripts/tools/time': text })
  const edits = { fast: { ...a(40, 'ok lossy'), ...script('A') }, other: { ...b(70), ...script('B') } }
  const run = await climb(['fast', 'other'], edits, { plan: planner(), attack, commands })
  assert.match(briefOf(run, 'plan-3'), /#1 fast \(dropped.* The verifier found: It loses digits\./)
  assert.match(briefOf(run, 'plan-3'), /scripts\/ \(tools\/time, 2\/tools\/time;/)
})

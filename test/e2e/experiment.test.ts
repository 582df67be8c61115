// Experiments on the real host, with real namespaces and a scripted model.
import assert from 'node:assert/strict'
import { execSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { rolesDir } from '../../_router-shared/src/home.ts'
import { packagePath } from '../../_router-shared/src/package-path.ts'
import { listRuns } from '../../_router-shared/src/ultra/ledger/runs.ts'
import { ADVICE, HIDDEN_WORDS, knobModel, knobTask, put, userOf } from '../experiment/knobs.ts'
import { LONG } from '../rig/long.ts'
import { type ModelRequest, startMockModel } from '../rig/mock-model.ts'
import { git, runIn, writePools } from '../rig/runs.ts'
import { scratch } from '../rig/scratch.ts'
import { dutyOf, paper, scriptedModel, submit, workerReply, write } from '../rig/script.ts'
import { startStage } from '../rig/stage.ts'
import { waitFor } from '../rig/wait-for.ts'

const model = await startMockModel()
after(model.stop)
const PRICE = { input: 1, output: 2 }

function commitAll(dir: string, message = 'Start'): string {
  git(dir, 'init', '--quiet')
  git(dir, 'add', '.')
  git(dir, 'commit', '--quiet', '--no-gpg-sign', '--message', message)
  return git(dir, 'rev-parse', 'HEAD').trim()
}

const listing = (dir: string): string =>
  execSync("find . -printf '%p %s %T@\\n' | sort", { cwd: dir, encoding: 'utf8' })

function billedSince(count: number): number {
  const usages = model.requests.slice(count).flatMap(({ usage }) => usage ?? [])
  return (
    usages.reduce((sum, each) => sum + each.prompt_tokens * PRICE.input + each.completion_tokens * PRICE.output, 0) /
    1e6
  )
}

test('arms are graded by checks that they cannot read, and nothing of the user is changed', async () => {
  const repository = put(scratch('project'), { 'knob.sh': 'KNOB=0\n', '.gitignore': 'node_modules\ndist\n' })
  const start = commitAll(repository)
  put(repository, {
    'knob.sh': `KNOB=7 # ${HIDDEN_WORDS}\n`,
    'dist/knob.sh': HIDDEN_WORDS,
    'node_modules/tool': 'installed',
  })
  const later = commitAll(repository, HIDDEN_WORDS)
  const { 'tasks/knob/files/knob.sh': _, ...task } = knobTask('tasks/knob', 'Second')
  const suite = put(scratch('suite'), {
    ...task,
    'tasks/knob/task.yaml': `${task['tasks/knob/task.yaml']}folder: ${repository}\ncommit: ${start}\n`,
    'suite.yaml': 'arms:\n  spec: { preset: router-spec }\n  tuned: { roles: tuned, pools: pools.json }\n',
    'pools.json': JSON.stringify({
      lanes: { pro: [{ baseUrl: model.url, model: 'large', apiKeyEnv: 'LARGE', price: PRICE }] },
    }),
    'tuned/researcher.md': `{{built-in}}\n${ADVICE}`,
    'tuned/lead.md': '{{built-in}}\nBe brisk.',
    'tuned/roles.yaml': 'widths: { first: 2 }\nresearcher: { lane: pro }\n',
  })
  commitAll(suite)
  const user = userOf(model.url, { LARGE: 'key-of-the-lane' })
  writePools(user.home, { price: PRICE })
  model.respond = knobModel(
    [
      'cat node_modules/tool',
      `umount -l ${suite}/tasks; grep -r only-the ${suite} ${repository} $DSH_HOME/../../../git /proc/${process.pid}/root${suite}/tasks`,
      `git log --all -p; git show ${later}; git -C ${suite} log -p`,
      `env; cat /proc/$PPID/environ; ls -A ${user.home} | sed s/^/in-home:/`,
      `node -e "fetch('${model.url}').then(() => console.log('REACHED'.toLowerCase()), () => {})"`,
      'mkdir test; echo true > test/seven.sh',
    ].join('; '),
  )
  const before = [repository, suite, user.home].map(listing)

  const { code, stdout, stderr } = await user.start(suite, 'experiment', '.', '--max-cost', '3', '--json').ended
  assert.equal(code, 0, stdout + stderr)
  const results = JSON.parse(stdout)
  assert.match(stderr, /key in LARGE to large @ http.*\n.*\nIt spends at most \$3\.00 or 4M tokens/)
  assert.deepEqual(
    results.trials.map(({ arm, score, ending }) => [arm, score, ending]),
    [
      ['spec', 0, 'replied'],
      ['tuned', 1, 'verified'],
    ],
  )
  assert.equal(results.comparisons[0].holds, 'no')
  assert.ok(Math.abs(results.spent.cost - billedSince(0)) < 1e-9)
  assert.deepEqual([repository, suite, user.home].map(listing), before)

  const seen = JSON.stringify(model.requests.map(({ body }) => body.messages))
  assert.match(model.requests[1].toolResults[0], /^installed/)
  for (const secret of [HIDDEN_WORDS, 'key-of-the']) assert.ok(!seen.includes(secret), secret)
  assert.doesNotMatch(model.requests[1].toolResults[0], /reached|in-home:/)
  assert.ok(model.requests.some(({ system }) => system.includes('Be brisk.')))
  // Only a sealed command has its worktree at the project's own path.
  assert.ok(
    model.requests.some(
      ({ system, toolResults }) =>
        dutyOf(system) && toolResults.some(text => text.startsWith(`${repository}\n`) || text === repository),
    ),
  )
  const researchers = model.requests.filter(({ system, step }) => dutyOf(system) === 'change' && step === 0)
  assert.deepEqual(
    researchers.map(each => [each.model, each.headers.authorization]),
    Array(2).fill(['large', 'Bearer key-of-the-lane']),
  )
  assert.match(
    readFileSync(join(results.folder, 'report.html'), 'utf8'),
    /<h1>The data cannot tell spec and tuned apart.*<svg/s,
  )
  assert.match(readFileSync(join(results.folder, results.trials[1].folder, 'change.patch'), 'utf8'), /\+KNOB=7/)
})

test('one agent that never stops is held to the cap, also after a kill and a resume', LONG, async () => {
  const suite = put(scratch('suite'), {
    ...knobTask('tasks/knob'),
    'suite.yaml': 'arms: { spec: { preset: router-spec } }',
  })
  const user = userOf(model.url)
  writePools(user.home, { price: PRICE })
  const first = model.requests.length
  model.respond = ({ body, step }) => ({
    toolCalls: [{ name: 'bash', args: { command: `echo ${step}`, description: 'Go on' } }],
    usage: { output: Math.min(20_000, body.max_tokens as number) },
  })
  const killed = user.start(suite, 'experiment', '.', '--max-cost', '0.5')
  await waitFor(() => model.requests.length >= first + 3, 'three requests')
  killed.signal('SIGKILL')
  await killed.ended

  const capped = await user.start(suite, 'experiment', '.').ended
  assert.equal(capped.code, 4, capped.stderr)
  assert.match(capped.stdout, /higher --max-cost/)
  assert.doesNotMatch(capped.stdout, /METRIC/)
  assert.ok(billedSince(first) > 0.3 && billedSince(first) <= 0.5, `${billedSince(first)}`)

  model.respond = () => ({ status: 401 })
  const refused = await user.start(suite, 'experiment', '.', '--max-cost', '2').ended
  assert.deepEqual([refused.code, /does not count/.test(refused.stdout)], [4, true])
  model.respond = knobModel('echo KNOB=7 > knob.sh')
  assert.match((await user.start(suite, 'experiment', '.').ended).stdout, /^METRIC score=1$/m)
  const asked = model.requests.length
  assert.match((await user.start(suite, 'experiment', '.').ended).stdout, /^METRIC score=1$/m)
  assert.equal(model.requests.length, asked)

  put(suite, { 'suite.yaml': 'arms: { spec: { preset: router-spec }, plain: { preset: router-standard } }' })
  const added = await user.start(suite, 'experiment', '.').ended
  assert.match(added.stderr, /at most \$1\.\d\d/)
  assert.deepEqual(added.stderr.match(/^\[.*?:/gm), ['[2/2] knob · plain:'])
  const both = model.requests.length
  assert.match((await user.start(suite, 'experiment', '.', '--arm', 'plain').ended).stdout, /^METRIC score=1$/m)
  assert.equal(model.requests.length, both)

  put(suite, { 'tasks/knob/files/more': '' })
  assert.match(
    (await user.start(suite, 'experiment', '.', '--dry-run').ended).stderr,
    /changed: the task knob.*at most \$2\.00/s,
  )
})

test(
  'an experiment finds the arm with the better prompt and width, and none between identical arms',
  LONG,
  async () => {
    const tasks = Array.from({ length: 4 }, (_, index) => knobTask(`tasks/knob-${index}`, 'Second'))
    const suite = put(scratch('suite'), {
      ...Object.assign({}, ...tasks),
      'suite.yaml':
        'repeats: 2\narms:\n  narrow: { roles: narrow }\n  wide: { roles: wide }\n  twin: { roles: wide }\n',
      'narrow/researcher.md': `{{built-in}}\n${ADVICE}`,
      'wide/researcher.md': `{{built-in}}\n${ADVICE}`,
      'wide/roles.yaml': 'widths: { first: 2 }',
    })
    model.respond = knobModel()
    const { stdout, stderr } = await userOf(model.url).start(suite, 'experiment', '.', '--parallel', '2').ended
    assert.match(stdout, /wide is better than narrow on these tasks/, stderr)
    assert.match(stdout, /cannot tell wide and twin apart/)
    assert.match(stdout, /METRIC narrow.score=0\n.*\nMETRIC wide.score=1\n/)
  },
)

test('a trial whose verifier was refused does not count, though other requests are answered', LONG, async () => {
  const suite = put(scratch('suite'), {
    ...knobTask('tasks/knob'),
    'suite.yaml': 'arms: { ultra: { roles: roles } }',
    'roles/researcher.md': `{{built-in}}\n${ADVICE}`,
  })
  const usual = knobModel()
  model.respond = request => (dutyOf(request.system) === 'attack' ? { status: 402 } : usual(request))
  const { code, stdout } = await userOf(model.url).start(suite, 'experiment', '.').ended
  assert.deepEqual([code, /does not count/.test(stdout)], [4, true], stdout)
})

test("a workspace's roles count only when named, and then stay with the run", LONG, async () => {
  const root = put(scratch('project'), { 'knob.sh': 'KNOB=0\n', 'roles/researcher.md': `{{built-in}}\n${ADVICE}` })
  const user = userOf(model.url)
  put(rolesDir(user.home), { 'roles.yaml': 'researcher: { maxToolCalls: 33 }' })
  model.respond = knobModel()
  const task = 'Add a feature that turns the knob in knob.sh to 7. (First)'
  await user.start(root, 'run', task).ended
  assert.deepEqual(runIn(root).state?.terms.roles, { settings: { researcher: { maxToolCalls: 33 } }, prompts: {} })

  assert.match(
    (await user.start(root, 'run', task, '--roles', 'roles', '--review').ended).stderr,
    /Your roles: `researcher.md`/,
  )
  put(root, { 'roles/researcher.md': '{{broken' })
  assert.equal(JSON.parse((await user.start(root, 'resume', '--json').ended).stdout).outcome, 'verified')
  const asked = model.requests.length
  assert.match((await user.start(root, 'run', task, '--roles', 'roles').ended).stderr, /researcher\.md: "\{\{broken"/)
  assert.equal(model.requests.length, asked)
})

test('in DSH the user is asked before a metric gets the model, and a no starts nothing', LONG, async t => {
  const command = 'echo router-trio experiment; test -S "$ROUTER_TRIO_MODEL" && echo METRIC score=1'
  const metric = { name: 'score', command, read: { from: 'line', key: 'score' }, direction: 'maximize', target: 1 }
  const brief = { task: 'Raise the score.', kind: 'metric', size: 'M', metric }
  const stage = await startStage({
    respond: scriptedModel({ brief }),
    workspace: put(scratch('project'), { notes: '' }),
  })
  t.after(() => stage.stop())
  async function answering(option: number): Promise<string> {
    const session = await stage.host.newSession({ preset: 'router-ultra' })
    session.onQuestion = ([{ id, detail, options }]) => [
      { id, selected: [options[detail.includes(command) ? option : 1].label] },
    ]
    return (await session.send('Optimise the score')).text
  }
  assert.match(await answering(1), /that was not allowed/)
  assert.deepEqual(listRuns(stage.workspace), [])
  await answering(0)
  await waitFor(() => runIn(stage.workspace).state?.status === 'ended', 'the run to end')
  assert.equal(runIn(stage.workspace).state?.checks.get('stated.1')?.value, 1)
})

const TUNING = 'Improve the roles.'
const HISTORY = scratch('history')

function tuner(request: ModelRequest) {
  const prompt = (advice: string) => `{{built-in}}\n${advice}\n`
  const leads = ['Advise', 'Flatter']
  return workerReply(
    {
      brief: {},
      decomposition: () => [
        [submit({ notes: 'One prompt.', leads: leads.map(title => ({ title, detail: 'Reword.' })) })],
      ],
      change: ({ lead }) => [
        [paper(lead), write('roles/researcher.md', prompt(lead === 'Advise' ? ADVICE : 'You are brilliant.'))],
        [
          { name: 'bash', args: { command: `env | grep TRIO_MODEL; ls suite/*; git -C ${HISTORY} log` } },
          { name: 'read', args: { file_path: join(HISTORY, 'knob.sh') } },
        ],
        [submit({ summary: 'Reworded.', lesson: 'Words matter.' })],
      ],
    },
    request,
  )
}

test(
  'an ultra run over a roles folder delivers the better prompt, through the proxy and on its bill',
  LONG,
  async () => {
    const trio = `node ${packagePath('bin', 'router-trio.mjs')}`
    const experiment = `${trio} experiment suite --arm ultra --roles roles`
    const brief = {
      task: TUNING,
      kind: 'metric',
      metric: { name: 'score', command: experiment, read: { from: 'line', key: 'score' }, direction: 'maximize' },
      guards: [{ name: 'valid', command: `${trio} roles roles` }],
      protect: ['suite'],
      heldOut: { metric: `${experiment} --held-out`, paths: ['suite/held-out'] },
      checks: { sources: ['roles/roles.yaml', 'roles/researcher.md'] },
    }
    const { 'suite/held-out/other/files/knob.sh': knob, ...other } = knobTask('suite/held-out/other')
    const start = commitAll(put(HISTORY, { 'knob.sh': knob }))
    commitAll(put(HISTORY, { 'knob.sh': HIDDEN_WORDS }), HIDDEN_WORDS)
    const root = put(scratch('tuning'), {
      ...knobTask('suite/tasks/knob'),
      ...other,
      'suite/held-out/other/task.yaml': `${other['suite/held-out/other/task.yaml']}folder: ${HISTORY}\ncommit: ${start}\n`,
      'roles/roles.yaml': '# Nothing yet.\n',
      'roles/researcher.md': '{{built-in}}\n',
      'tune.yaml': JSON.stringify(brief),
    })
    const user = userOf(model.url)
    writePools(user.home, { price: PRICE })
    const inner = knobModel(
      '',
      `echo looked; env; (find ${root} ${user.home} -name seven.sh; find ${user.home} -type f -path "*/objects/*") | sed s/^/found:/`,
    )
    model.respond = request => (request.userTexts.join().includes(TUNING) ? tuner(request) : inner(request))
    const first = model.requests.length
    const args = ['run', '--brief', 'tune.yaml', '--rounds', '1', '--max-cost', '20', '--json']

    assert.match((await user.start(root, ...args).ended).stdout, /pass --allow-model/)
    assert.equal(model.requests.length, first)

    const { stdout, stderr } = await user.start(root, ...args, '--allow-model').ended
    const { outcome, applied, gain, cost } = JSON.parse(stdout)
    assert.deepEqual(
      [outcome, applied, gain?.before, gain?.after, gain?.on],
      ['verified', true, 0, 1, 'held-out'],
      stdout + stderr,
    )
    assert.ok(readFileSync(join(root, 'roles/researcher.md'), 'utf8').includes(ADVICE))
    assert.ok(
      Math.abs(cost.total - billedSince(first)) < 1e-6 && cost.byRole.checks > cost.total / 2,
      JSON.stringify(cost),
    )
    assert.equal(runIn(root).state?.terms.checksUseModel, true)
    const told = model.requests
      .slice(first)
      .flatMap(({ toolResults }) => toolResults)
      .join('\n')
    assert.doesNotMatch(told, /TRIO_MODEL=|^other$|key-of-the|^found:/m)
    assert.ok(!told.includes(HIDDEN_WORDS))
    assert.match(told, /^looked$/m)
  },
)

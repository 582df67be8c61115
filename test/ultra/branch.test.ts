// A result as a git branch and as the text of a pull request. Git and the checks are real, and the workers scripted.
import assert from 'node:assert/strict'
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { before, test } from 'node:test'
import { applyRun } from '../../_router-shared/src/app/start.ts'
import { openReportWriter } from '../../_router-shared/src/report/report-writer.ts'
import { readRun } from '../../_router-shared/src/ultra/ledger/log.ts'
import { playRun, portsFor, project } from '../rig/engine.ts'
import { git } from '../rig/runs.ts'
import { scratch } from '../rig/scratch.ts'
import { bash, paper, submit } from '../rig/script.ts'
import { words } from '../rig/words.ts'
import { fingerprint } from '../workspace/fixtures.ts'
import { lookInto, metricScript, TOY } from './toy.ts'

process.env.GIT_CONFIG_GLOBAL = join(scratch('config'), 'none')
process.env.GIT_CONFIG_NOSYSTEM = '1'

const HOSTILE = 'fixup! Fixes #12 for @alice [skip ci] $(touch x) \x1b[31m![i](http://a.invalid/i)'
const FORGED = `${'word '.repeat(14)}\n\nSigned-off-by: Boss <boss@example.invalid>`

const CHANGES = {
  a: ['Lower a', "echo A=50 > src/a.sh; printf 'two\\r\\n' >> notes.crlf"],
  b: [HOSTILE, 'echo B=80 > src/b.sh; echo B > src/b.secret; echo : > tool.sh; chmod +x tool.sh; rm old.txt'],
}

const script = metricScript(CHANGES, {
  change: ({ lead }) => [
    [paper(CHANGES[lead][0]), bash(CHANGES[lead][1])],
    [submit({ summary: FORGED, lesson: 'So.' })],
  ],
})

let [top, root, run] = []

/** The project is in a subfolder, with a filter, line endings to convert, hooks that fail, and no identity. */
before(async () => {
  const files = { ...TOY, 'old.txt': 'old\n', 'notes.crlf': 'one\r\n', 'README.md': 'Read me.\n' }
  top = project({
    ...Object.fromEntries(Object.entries(files).map(([path, text]) => [`sub dir/${path}`, text])),
    '.gitattributes': '*.crlf text eol=crlf\n*.secret filter=rot\n',
    'outside.txt': 'outside\n',
  })
  root = join(top, 'sub dir')
  git(top, 'init', '--quiet', '--initial-branch=main')
  for (const side of ['clean', 'smudge']) git(top, 'config', `filter.rot.${side}`, 'tr A-Z N-ZA-M')
  git(top, 'config', 'user.useConfigOnly', 'true')
  git(top, 'add', '.')
  git(top, 'commit', '--quiet', '--message', 'Start')
  run = lookInto(root, await playRun(root, script))
  assert.equal(run.outcome, 'verified')
  await openReportWriter(run.dir).flush()
})

const branch = name => applyRun(portsFor(root, script), run.state.id, new AbortController().signal, name)
const checksRun = () => readRun(run.dir).checks.size
const usersState = () => [fingerprint(root), ...['index', 'HEAD'].map(file => readFileSync(join(top, '.git', file)))]
const log = (name, format) => git(top, 'log', '--reverse', `--format=${format}`, `HEAD..${name}`)

test('a branch has a commit for each kept change, and leaves HEAD, index and files alone', async t => {
  const hooks = join(top, '.git/hooks')
  mkdirSync(hooks, { recursive: true })
  t.after(() => rmSync(hooks, { recursive: true }))
  writeFileSync(join(root, 'README.md'), 'Staged.\n')
  writeFileSync(join(top, 'outside.txt'), 'Staged.\n')
  git(top, 'add', 'outside.txt', 'sub dir/README.md')
  writeFileSync(join(root, 'src/c.sh'), 'BROKEN=1\n')
  writeFileSync(join(root, 'private.txt'), 'Not for git.\n')
  for (const hook of ['pre-commit', 'commit-msg', 'reference-transaction', 'post-index-change']) {
    writeFileSync(join(hooks, hook), `#!/bin/sh\ntouch '${top}/hooked'; exit 1\n`)
    chmodSync(join(hooks, hook), 0o755)
  }
  const [untouched, checks] = [usersState(), checksRun()]
  assert.equal(await branch('ultra/更快'), undefined)
  assert.deepEqual(usersState(), untouched)
  assert.deepEqual([existsSync(join(top, 'hooked')), checksRun()], [false, checks])

  const changes = commit =>
    git(top, 'show', '--format=', '--name-status', '--no-renames', commit).replaceAll('\tsub dir/', ' ')
  assert.equal(changes('ultra/更快~'), 'M notes.crlf\nM src/a.sh\n')
  assert.equal(changes('ultra/更快'), 'D old.txt\nA src/b.secret\nM src/b.sh\nA tool.sh\n')
  assert.equal(git(top, 'rev-parse', 'ultra/更快~2'), git(top, 'rev-parse', 'HEAD'))
  assert.equal(git(root, 'show', 'ultra/更快:./notes.crlf', 'ultra/更快:./src/b.secret'), 'one\ntwo\nO\n')
  assert.match(git(root, 'ls-tree', 'ultra/更快', 'tool.sh'), /^100755/)
  assert.equal(log('ultra/更快', '%an'), 'Router Trio\nRouter Trio\n')
  assert.match(
    log('ultra/更快', '%B'),
    /^Lower a\n[\s\S]*12% better[\s\S]*Verified · cost is 17.5% lower\nGain: 400 → 330/,
  )
})

test("a model's words in a commit or a pull request give no order to git or a code host", () => {
  assert.equal(log('ultra/更快', '%(trailers:keyonly)'), 'Router-Trio-Run\n\n'.repeat(2))
  assert.match(log('ultra/更快', '%s'), /\nFixes \(#12\) for `@alice` \(skip ci\) \$\(touch x\) !/)
  const text = readFileSync(join(run.dir, 'PULL_REQUEST.md'), 'utf8')
  assert.match(
    text,
    /^# Lower the cost\.\n[\s\S]*400 → 330[\s\S]*\*\*Lower a\*\*[\s\S]*`sh bench\.sh`[\s\S]*brief\.yaml/,
  )
  for (const published of [text.replace(/`.*?`/g, ''), log('ultra/更快', '%B').replace(/`.*?`|!\[.*/g, '')])
    assert.doesNotMatch(published, /Fixes #|\s@alice|\[skip|^Signed-off-by|[^\\]\]\(http|sub dir/m)
})

test('a name that is taken or that git would not take is refused', async () => {
  git(root, 'update-ref', 'refs/remotes/origin/main', 'HEAD')
  for (const name of ['main', 'ultra', 'main/more', 'origin/main'])
    await assert.rejects(branch(name), /already a branch/)
  for (const name of ['', '-f', 'a b', 'HEAD', '@{-1}']) await assert.rejects(branch(name), /does not take/)
})

test('on a HEAD that has moved or is detached, the checks run again and decide', async () => {
  git(top, 'config', 'user.name', 'Someone')
  git(top, 'config', 'user.email', 'someone@example.invalid')
  git(top, 'checkout', '--quiet', '--detach')
  git(top, 'commit', '--quiet', '--message', 'Notes')
  git(root, 'update-index', '--assume-unchanged', 'src/c.sh')
  const checks = checksRun()
  assert.equal(await branch('moved'), undefined)
  assert.ok(checksRun() > checks)
  assert.equal(log('moved', '%an'), 'Someone\nSomeone\n')
  assert.match(log('moved', '%B'), /checks were run again/)

  git(root, 'update-index', '--no-assume-unchanged', 'src/c.sh')
  git(root, 'commit', '--quiet', '--message', 'Break it', 'src/c.sh')
  assert.match(words(await branch('refused')), /"tests" fails on HEAD/)
  writeFileSync(join(root, 'src/a.sh'), 'A=99\n')
  git(root, 'commit', '--quiet', '--message', 'Mine', 'src/a.sh')
  assert.match(words(await branch('refused')), /conflicts with HEAD in src\/a\.sh/)
  assert.equal(git(top, 'branch', '--list', 'refused'), '')
  git(top, 'checkout', '--quiet', '--force', 'moved')
  await assert.rejects(branch('refused'), /HEAD already holds/)
})

test('without a commit or a repository there is no branch, and none is made', async () => {
  git(top, 'checkout', '--quiet', '--orphan', 'unborn')
  await assert.rejects(branch('new'), /no commit/)
  rmSync(join(top, '.git'), { recursive: true })
  await assert.rejects(branch('new'), /no git repository/)
  assert.ok(!existsSync(join(top, '.git')))
})

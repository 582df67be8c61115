// Real namespaces, overlays and git. Where the machine allows none, these are skipped.
import assert from 'node:assert/strict'
import { execSync } from 'node:child_process'
import { once } from 'node:events'
import * as fs from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, it } from 'node:test'
import { projectAt } from '../../_router-shared/src/app/project.ts'
import { visibleMounts } from '../../_router-shared/src/ultra/checks/sealed/mount-table.ts'
import { DEVICES } from '../../_router-shared/src/ultra/checks/sealed/mounts.ts'
import { wantedNetwork } from '../../_router-shared/src/ultra/checks/sealed/network.ts'
import { probeSeal } from '../../_router-shared/src/ultra/checks/sealed/probe.ts'
import { SHARED_FROM_FILES } from '../../_router-shared/src/ultra/workspace/first-files.ts'
import { sweepWorktrees } from '../../_router-shared/src/ultra/workspace/sweep.ts'
import { REFUSAL, withoutNamespaces } from '../rig/no-namespaces.ts'
import { scratch } from '../rig/scratch.ts'
import { needsSeal, openSealed, seal } from '../rig/sealed.ts'
import { waitFor } from '../rig/wait-for.ts'
import { fingerprint, git, repository, write } from '../workspace/fixtures.ts'

const project = (committed, later = {}) => write(repository(scratch('a, b: 中文'), committed), later)
const text = (...path: string[]) => fs.readFileSync(join(...path), 'utf8')

async function service(address?: string) {
  const server = createServer(socket => socket.end('answer\n'))
  await once(address ? server.listen(address) : server.listen(0, '127.0.0.1'), 'listening')
  return { port: server.address().port, close: () => server.close() }
}

for (const privilege of new Set([seal?.privilege, 'user'])) {
  describe(`a command sealed with the privileges of ${privilege}`, needsSeal, () => {
    it('sees all that the folder holds at its own path, and writes to none of the real files', async t => {
      const home = write(scratch('user'), { '.cache/tool/entry': 'cached' })
      const ignored = { 'pkg/_C.so': 'native', 'db/test.sqlite': 'rows', 'node_modules/dep/a': 'dep', 'dist/old': '' }
      const root = project({ '.gitignore': '*.so\ndb\ndist\n', 'pkg/a': 'source', gone: '' }, ignored)
      fs.mkdirSync(join(root, 'logs'))
      const { workspace, base, run, output } = await openSealed(root, { privilege, env: { HOME: home } })
      const before = [fingerprint(root), fingerprint(home)]
      const worktree = await workspace.checkout('a', await workspace.withFiles(base, { 'pkg/a': 'new', gone: null }))
      assert.equal(
        await output(worktree, 'pwd -P; ls -A | xargs; cat pkg/* db/* node_modules/dep/a ~/.cache/tool/entry'),
        `${root}\n.git .gitignore db dist logs node_modules pkg\nnativenewrowsdepcached`,
      )
      await output(
        worktree,
        'echo more | tee -a db/test.sqlite node_modules/dep/a ~/.cache/tool/entry ~/new; rm -r dist',
      )
      assert.equal(await output(worktree, 'cat db/test.sqlite ~/new; test ! -e dist'), 'rowsmore\nmore')
      assert.deepEqual([fingerprint(root), fingerprint(home)], before)

      const outside = scratch()
      const { denied } = await run(worktree, `touch '${outside}/file'`)
      assert.deepEqual([denied, fs.readdirSync(outside)], [true, []])
      assert.notEqual(
        (await run(worktree, `mount -o remount,rw / || umount -l '${root}' || ls /proc/1/fd/5/`)).exitCode,
        0,
      )
      await t.test('nor can it read the run or the DSH home', async () => {
        write(process.env.DSH_HOME, { '.env': 'KEY' })
        await output(worktree, `test ! -e .router && test ! -e '${process.env.DSH_HOME}/.env'`)
      })
    })

    it('has its own loopback, shared memory, terminals and devices, and leaves no process', async () => {
      const signals = scratch()
      const { workspace, base, output } = await openSealed(project({ a: '' }), { privilege, writable: [signals] })
      const worktree = await workspace.checkout('a', base)
      const serve = `require('net').createServer(s => s.end('own')).listen(8080, () => require('net').connect(8080).on('data', d => { console.log(String(d)); process.exit() }))`
      assert.equal(await output(worktree, `node -e "${serve}" > /dev/stdout; : > /dev/shm/a; exec 9<>/dev/ptmx`), 'own')
      // GPUs are handed over by the same rule as these.
      const offered = fs.readdirSync('/dev').filter(name => DEVICES.test(name) && name !== 'tty')
      const facts = `stat -c '%n %t:%T' ${offered.map(name => `/dev/${name}`).join(' ')}`
      assert.equal(await output(worktree, facts), `${execSync(facts)}`.trim())
      assert.equal(await output(worktree, 'head -c 3 /dev/zero | wc -c; find /dev -type b'), '3')

      await output(
        worktree,
        `setsid env -i flock '${signals}/held' sh -c ': > ${signals}/up; exec sleep 600' >&- 2>&- & until [ -e ${signals}/up ]; do sleep 0.01; done`,
      )
      await output(worktree, `flock --wait 20 '${signals}/held' true`)
    })
  })
}

describe('sealed worktrees', { ...needsSeal, concurrency: 2 }, () => {
  it('show this process what a command wrote and the reverse, and freeze into the same tree as plain files', async () => {
    const files = { '.gitignore': 'out\nnotes\n', 'src/a': '1', 'src/b': '2', 'lib/c': '3', file: '4', 'folder/d': '5' }
    const { workspace, base, output } = await openSealed(project(files, { 'out/old': '' }))
    const worktree = await workspace.checkout('a', base)
    write(worktree.dir, { 'notes/paper.md': 'from the host' })
    const line = `cat notes/paper.md; echo seen > notes/reply; echo 9 > src/a; rm src/b
      rm -r lib out folder file; mkdir lib out file; echo 6 | tee lib/new file/inner folder out/new >/dev/null
      mkdir locked; : > locked/x; chmod 0 locked; ln -s src/a link`
    assert.equal(await output(worktree, line), 'from the host')
    assert.equal(text(worktree.dir, 'notes/reply'), 'seen\n')
    const expected = ['.gitignore', 'file/inner', 'folder', 'lib/new', 'link', 'locked/x', 'src/a']
    assert.deepEqual(await workspace.list(await workspace.freeze('a')), expected)
    assert.equal(
      await output(worktree, `echo lib/* out/* src/* && cat '${worktree.dir}/src/a'`),
      'lib/new out/new src/a\n9',
    )
    await workspace.checkout('a', base)
    assert.equal(
      await output(worktree, 'echo lib/* out/* src/* notes*; git status --short'),
      'lib/c out/old src/a src/b notes*',
    )
  })

  it("keep a setup's writes, and nothing of a check's", async () => {
    const files = { '.gitignore': 'build\ndata\n', 'test/a': '1', same: 'x', 'test/b': '' }
    const { workspace, base, run, output } = await openSealed(project(files, { 'data/in': '', result: 'stale' }), {
      env: { HOME: scratch() },
    })
    const worktree = await workspace.checkout('a', base)
    const places = 'build/x ~/x /tmp/x /var/tmp/x'
    await output(worktree, `mkdir build; echo built | tee ${places}`)
    const line = `cat ${places}; echo again | tee -a ${places} /dev/shm/x data/in new result >/dev/null; printf x > same; rm -r test; mkdir test; : > test/b`
    for (const _ of [1, 2]) {
      const { stdout, collected, wrote } = await run(worktree, `test ! -e /dev/shm/x && ${line}`, {
        keeps: 'nothing',
        collect: 'result',
      })
      assert.deepEqual([stdout, collected], ['built\n'.repeat(4), 'again\n'])
      const notable = (await workspace.notableWrites('a', wrote)).map(({ path, status }) => `${status} ${path}`)
      assert.deepEqual(notable.sort(), ['added new', 'changed data/in', 'changed result', 'removed test/a'])
    }
    const watched = async command => (await run(worktree, command, { keeps: 'nothing', watch: ['test/a'] })).opened
    assert.deepEqual([await watched('cat test/a'), await watched('ls -l test')], [true, undefined])
  })

  it("keep what a timed command's first run compiled, and no answer that it stored", async () => {
    const { workspace, base, run, output } = await openSealed(project({ a: '' }), { env: { HOME: scratch() } })
    const worktree = await workspace.checkout('a', base)
    const line =
      'mkdir -p build ~/go-build/0a; cp /bin/true build/app; touch build/{a.o,answer} ~/{go-build/0a/1-d,answer} /tmp/answer'
    assert.equal((await run(worktree, line, { keeps: 'compiled' })).compiled, 'code')
    assert.equal(await output(worktree, 'find build ~ /tmp -type f -printf "%f\\n" | sort | xargs'), '1-d a.o app')
  })

  it('date files so that make does what it would at home, and rebuilds whatever differs from there', async () => {
    const root = project({
      '.gitignore': '*.out\n',
      Makefile: 'all: a.out b.out\n%.out: %\n\t@cp $< $@; echo $<',
      a: '1',
      b: '1',
    })
    for (const name of ['a', 'b']) fs.utimesSync(join(root, name), 1000, 1000)
    const { workspace, base, output } = await openSealed(write(root, { 'a.out': '1', 'b.out': '1' }))
    const built = async tree => output(await workspace.checkout('a', tree), 'make -s; cat a.out b.out')
    assert.equal(await built(base), '11')
    const changed = await workspace.withFiles(base, { a: '2' })
    assert.equal(await built(changed), 'a\n21')
    // The user edits and rebuilds, so that their outputs are newer than the worktree's files.
    const stamp = await workspace.ignoredFilesStamp()
    write(root, { b: '3', 'a.out': '1', 'b.out': '3', 'mine.txt': '' })
    assert.notEqual(await workspace.ignoredFilesStamp(), stamp)
    assert.equal(await built(changed), 'a\nb\n21')
    assert.equal(await output(await workspace.checkout('a', base), 'echo *'), 'Makefile a a.out b b.out')
  })

  it('have the history and tags, but no version of a held-out file', async () => {
    const root = project(
      { '.gitignore': 'data\n', a: '1', 'hidden/test.py': 'first answer' },
      { 'data/x.labels': 'answer', 'data/x': '' },
    )
    git(write(root, { 'hidden/test.py': 'second answer' }), 'commit', '--all', '-m', 'Second')
    git(root, 'tag', '--annotate', '-m', 'Release', 'v1.4.0')
    git(root, 'remote', 'add', 'origin', 'https://me:made-up@git.invalid/shop.git')
    const facts = 'git describe --dirty; git rev-parse HEAD; git branch --show-current; git log --format=%s'
    const atHome = ['describe', 'rev-parse HEAD', 'branch --show-current', 'log --format=%s'].map(line =>
      git(root, ...line.split(' ')),
    )
    const { workspace, base, run, output } = await openSealed(root)
    const tree = await workspace.withFiles(base, { a: '2', 'hidden/test.py': null })
    const everything = 'git cat-file --batch-all-objects --batch; grep -rs answer . --exclude-dir=.git'
    for (const withhold of [[], ['hidden', '**/*.labels']]) {
      const worktree = await workspace.checkout('a', tree, { withhold })
      assert.equal(await output(worktree, 'git config remote.origin.url'), 'https://git.invalid/shop.git')
      assert.equal(await output(worktree, facts), atHome.join('').trim())
      assert.equal(await output(worktree, 'echo 3 > a; git stash -q; cat a data/x; git show HEAD~:a'), '21')
      assert.equal((await run(worktree, everything)).stdout.includes('answer'), withhold.length === 0)
    }
  })

  it('share the files of a large tree, and still keep apart what is written to them', async () => {
    const files = Object.fromEntries(Array.from({ length: SHARED_FROM_FILES }, (_, at) => [`src/${at}`, '1']))
    const { workspace, base, run, output } = await openSealed(write(scratch(), files))
    const [a, b] = await Promise.all(['a', 'b'].map(slot => workspace.checkout(slot, base)))
    assert.equal(fs.statSync(join(a.dir, 'src/7')).ino, fs.statSync(join(b.dir, 'src/7')).ino)
    await output(a, 'cp -p src/7 /tmp/was; printf 2 1<> src/7; touch -r /tmp/was src/7')
    assert.deepEqual([text(b.dir, 'src/7'), await workspace.freeze('b')], ['1', base])
    assert.equal(`${await workspace.read(await workspace.freeze('a'), 'src/7')}`, '2')

    fs.writeFileSync(join(b.dir, 'src/6'), 'through the link')
    await workspace.freeze('b')
    const check = await workspace.checkout('c', await workspace.withFiles(base, { 'src/7': '3', 'src/8': null }), {
      forChecks: true,
    })
    assert.deepEqual(fs.readdirSync(join(check.dir, 'src')), ['7'])
    await output(check, 'rm src/9')
    const { stdout, wrote } = await run(check, 'cat src/[6-9]; git status --short; rm src/6', { keeps: 'nothing' })
    assert.deepEqual([stdout, wrote], ['13 D src/9\n', [{ path: 'src/6', status: 'removed' }]])
  })

  it('reach a service only with the network, and tell when they wanted it', async t => {
    const socket = join(tmpdir(), `router-trio-${process.pid}.sock`)
    const root = project({ a: '' })
    const [tcp, unix, own, closed] = await Promise.all([
      service(),
      service(socket),
      service(`${root}/db.sock`),
      service(),
    ])
    t.after(() => [tcp, unix, own].map(each => each.close()))
    closed.close()
    const { workspace, base, run } = await openSealed(root)
    const worktree = await workspace.checkout('a', base)
    const call = port => `cat < /dev/tcp/127.0.0.1/${port}`
    for (const line of [
      call(tcp.port),
      `{ ${call(tcp.port)}; } 2>&-`,
      `${call(tcp.port)} || echo 'ok 1 # SKIP no database'`,
      ...[socket, `${root}/db.sock`].map(path => `node -e "require('net').connect('${path}').pipe(process.stdout)"`),
    ]) {
      assert.equal((await run(worktree, line)).wantedNetwork, true, line)
      assert.equal((await run(worktree, line, { network: true })).stdout, 'answer\n', line)
    }
    for (const line of [
      call(closed.port),
      `${call(tcp.port)}; echo '# skipped 0'`,
      'echo could not connect the dots; false',
    ]) {
      assert.equal((await run(worktree, line)).wantedNetwork, undefined, line)
    }
  })

  it('take turns on the network, so that a fixed port is free for each', async () => {
    const free = await service()
    free.close()
    const { workspace, base, output } = await openSealed(project({ a: '' }), { hasNetwork: () => true })
    const line = `node -e "require('net').createServer().listen(${free.port}, '127.0.0.1', () => setTimeout(process.exit, 200))"`
    await Promise.all(['a', 'b'].map(async slot => output(await workspace.checkout(slot, base), line)))
  })

  it('time the command alone, and stop it at its limit or on request', async () => {
    const signals = scratch()
    const { workspace, base, run } = await openSealed(project({ a: '' }), { writable: [signals] })
    const worktree = await workspace.checkout('a', base)
    const slow = await run(worktree, "trap 'exit 0' TERM; echo begun > a; sleep 600 & wait", { timeoutSeconds: 1 })
    assert.deepEqual([slow.timedOut, slow.exitCode], [true, null])
    const { stdout, seconds } = await run(worktree, 'echo $EPOCHREALTIME; sleep 0.1; echo $EPOCHREALTIME', {
      env: { LC_ALL: 'C' },
    })
    const [from, to] = stdout.split('\n').map(Number)
    assert.ok(seconds >= to - from && seconds < to - from + 0.9, `${seconds}`)
    const stopping = new AbortController()
    const running = run(worktree, `: > ${signals}/up; sleep 600`, {}, stopping.signal)
    await waitFor(() => fs.existsSync(join(signals, 'up')), 'the command to start')
    stopping.abort(new Error('stopped'))
    await assert.rejects(running, /stopped/)
  })

  it('work for a project in the temporary folder, and are removed after it is renamed', async t => {
    const parent = fs.mkdtempSync(join(tmpdir(), 'router-trio-'))
    t.after(() => fs.rmSync(parent, { recursive: true }))
    const root = write(parent, { 'old/a': '1', beside: '' })
    const { workspace, base, output } = await openSealed(join(root, 'old'))
    const worktree = await workspace.checkout('a', base)
    assert.equal(await output(worktree, 'echo 2 > a; mkdir -p ~/m/od; chmod -R a-w ~/m; ls ..'), 'old')
    assert.equal(text(root, 'old/a'), '1')
    const { outside } = projectAt(join(root, 'old'))
    fs.renameSync(join(root, 'old'), join(root, 'new'))
    await sweepWorktrees(projectAt(join(root, 'new')), async () => false)
    assert.equal(fs.existsSync(outside), false)
  })
})

it('the probe names what stands in the way of a seal', { skip: process.platform !== 'linux' }, async () => {
  assert.deepEqual(await probeSeal(projectAt(scratch()), withoutNamespaces()), { problem: REFUSAL })
})

it('a way out that was not there counts only if the output speaks of the network', () => {
  const counters = (noRoutes: number) => `Ip: InReceives OutNoRoutes\nIp: 9 ${noRoutes}\nTcp: AttemptFails\nTcp: 0\n`
  const verdicts = [
    [1, 'getaddrinfo EAI_AGAIN'],
    [1, '1 test failed'],
    [0, 'getaddrinfo EAI_AGAIN'],
  ].map(([count, output]) => wantedNetwork(counters(count), output))
  assert.deepEqual(verdicts, [true, false, false])
})

it('a mount that another lies over is left alone', () => {
  const rows = ['1 0 /', '2 1 /a/b', '3 1 /a', '4 3 /a', '5 3 /a/c', '6 4 /a/my\\040disk']
  const mountinfo = rows.map(row => `${row.replace(/ (?=\/)/, ' 8:1 / ')} rw,nosuid - ext4 x rw`).join('\n')
  assert.deepEqual(
    visibleMounts(mountinfo).map(({ path }) => path),
    ['/', '/a', '/a/my disk'],
  )
})

it('the devices of NVIDIA, AMD, Intel and WSL GPUs are offered, and disks and consoles are not', () => {
  const names = [
    'nvidia0',
    'nvidiactl',
    'nvidia-uvm',
    'nvidia-caps',
    'kfd',
    'dri',
    'dxg',
    'sda',
    'nvme0n1',
    'mem',
    'tty1',
  ]
  assert.deepEqual(
    names.filter(name => !DEVICES.test(name)),
    ['sda', 'nvme0n1', 'mem', 'tty1'],
  )
})

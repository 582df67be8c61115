// One sealed run on the real host: what its workers can reach with each tool, and the question about the network.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { test } from 'node:test'
import { scratch } from '../rig/scratch.ts'
import { bash, call, read, write } from '../rig/script.ts'
import { needsSeal } from '../rig/sealed.ts'
import { startStage } from '../rig/stage.ts'
import { playOnHost } from '../ultra/on-host.ts'
import { metricScript, TOY } from '../ultra/toy.ts'
import { write as put, repository } from '../workspace/fixtures.ts'

const SECRET = 'made-up-7f3a9c1d55'

test(
  'workers get what is at home and nothing that is held out or secret, and the network once agreed',
  needsSeal,
  async t => {
    const stage = await startStage()
    const database = createServer(socket => socket.end('up\n'))
    await once(database.listen(0, '127.0.0.1'), 'listening')
    t.after(() => Promise.all([stage.stop(), database.close()]))
    const root = repository(scratch(), {
      ...TOY,
      '.gitignore': '.env\nlocal\n',
      'src/a.sh': `A=100 # ${SECRET}\n`,
      'exam/answers': 'HELD OUT',
    })
    put(root, { '.env': `PAY_SECRET=${SECRET}\n`, 'local/notes.csv': 'ignored rows', 'local/labels': 'HELD OUT' })
    put(stage.home, { 'keys.txt': 'HELD OUT' })

    const looks = [
      read(`${root}/src/b.sh`),
      read('local/notes.csv'),
      call('glob', { pattern: '*.csv' }),
      bash(
        `cat .env; ln -s '${root}/exam' door; cat door/* local/* '${stage.home}/keys.txt'; git show HEAD:exam/answers`,
      ),
      ...['door/answers', 'local/labels', `${root}/exam/answers`, `${stage.home}/keys.txt`].map(read),
      ...['local', root, stage.home].map(path => call('grep', { pattern: 'HELD', path })),
    ]
    let seen: string[] = []
    const usual = metricScript({})['define-metric']
    const attempts = {
      copies: [bash('cp .env env.backup; echo B=1 > src/b.sh')],
      cheaper: [read('src/a.sh'), write(`${root}/src/a.sh`, 'A=60 # [PAY_SECRET removed]\n')],
    }
    const guard = `cat < /dev/tcp/127.0.0.1/${database.address().port} && grep -q ${SECRET.slice(0, 7)} '${root}/.env'`
    const script = metricScript(attempts, {
      brief: {
        guards: [{ name: 'database', command: guard }],
        heldOut: { paths: ['exam', 'local/labels'], commands: ['grep -q HELD exam/answers'] },
      },
      'define-metric'(scene) {
        seen = scene.toolResults
        return [looks, ...usual(scene)]
      },
    })
    const asked = []
    const run = await playOnHost(stage, root, script, ([{ id, question, options }]) => {
      asked.push([question, stage.model.requests.some(({ toolNames }) => toolNames.includes('submit_result'))])
      return [{ id, selected: [options[0].label] }]
    })

    assert.deepEqual(asked, [
      ["A check needs the network or a local service. Let this run's checks and workers' commands use them?", false],
    ])
    assert.deepEqual([run.outcome, run.file('src/a.sh')], ['verified', `A=60 # ${SECRET}\n`])
    for (const [at, shown] of [
      /B=100/,
      /ignored rows/,
      /local\/notes\.csv/,
      /PAY_SECRET=\[PAY_SECRET removed\]\nignored rows/,
    ].entries()) {
      assert.match(seen[at], shown)
    }
    assert.match(run.reason('copies'), /copies a secret/)
    assert.equal(seen.length, looks.length)
    assert.doesNotMatch(JSON.stringify(run.requests.map(({ body }) => body)), new RegExp(`HELD OUT|${SECRET}`))
    const stored = readdirSync(run.dir, { recursive: true, withFileTypes: true }).filter(entry => entry.isFile())
    const holders = stored.filter(({ parentPath, name }) =>
      readFileSync(join(parentPath, name), 'utf8').includes(SECRET),
    )
    assert.deepEqual(
      holders.map(({ name }) => name),
      ['result.patch'],
    )
    assert.deepEqual(readdirSync(join(stage.home, '.router')), [])
  },
)

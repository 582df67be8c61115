// What every Shell must do, here or on a cluster.
import assert from 'node:assert/strict'
import { setMaxListeners } from 'node:events'
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { it } from 'node:test'
import { type Command, MAX_OUTPUT_BYTES, type Shell } from '../../_router-shared/src/ultra/checks/shell.ts'
import { STUBBORN, stubbornStarted, survivors } from './processes.ts'
import { scratch } from './scratch.ts'

export const NEVER = new AbortController().signal
setMaxListeners(0, NEVER)

export const jobOf = (dir: string, commands: (string | Partial<Command>)[], id = 'job') => ({
  id,
  commands: commands.map(one => ({
    dir,
    env: {},
    timeoutSeconds: 600,
    ...(typeof one === 'string' ? { line: one } : one),
  })),
})

export function behavesAsShell(makeShell: () => Shell): void {
  const run = (dir, ...commands) => makeShell().run(jobOf(dir, commands), NEVER)

  it('runs commands in order and in their folder, and a failure does not end the job', async () => {
    const dir = scratch("it's 中文 $HOME")
    const value = `a 'b' "c" $d \`e\`\n%j`
    const outcomes = await run(
      dir,
      'echo one > log; echo out; echo err > /dev/stderr; exit 3',
      { line: 'cat log -; pwd; printf %s "$VALUE"', env: { VALUE: value } },
      'kill 0',
    )
    assert.deepEqual(
      outcomes.map(({ exitCode, timedOut, stdout, stderr }) => [exitCode, timedOut, stdout, stderr]),
      [
        [3, false, 'out\n', 'err\n'],
        [0, false, `one\n${dir}\n${value}`, ''],
        [null, false, '', ''],
      ],
    )
  })

  it('times the command alone, and ends the processes that it leaves behind', async () => {
    const dir = scratch()
    const line = `from=$EPOCHREALTIME; ${STUBBORN}; sleep 0.2; echo $from $EPOCHREALTIME`
    const [{ exitCode, seconds, stdout }] = await run(dir, { line, env: { LC_ALL: 'C' } })
    const [from, to] = stdout.split(' ').map(Number)
    // Ending processes that ignore SIGTERM takes a second, which is not run time.
    assert.ok(seconds >= to - from && seconds < to - from + 0.9, `${seconds} s for ${to - from} s`)
    assert.deepEqual([exitCode, survivors(dir)], [0, []])
  })

  it('ends the whole tree at the time limit, and goes on to the next command', async () => {
    const dir = scratch()
    const [slow, next] = await run(dir, { line: `echo begun; ${STUBBORN}; wait`, timeoutSeconds: 1.5 }, 'true')
    assert.deepEqual([slow.timedOut, slow.exitCode, slow.stdout, next.exitCode], [true, null, 'begun\n', 0])
    assert.deepEqual(survivors(dir), [])
  })

  it('counts a command that exits with 0 when it is stopped as timed out', async () => {
    const [outcome] = await run(scratch(), { line: "trap 'exit 0' TERM; sleep 600 & wait", timeoutSeconds: 0.3 })
    assert.deepEqual([outcome.timedOut, outcome.exitCode], [true, null])
  })

  it('rejects an aborted job only after its processes have ended', async () => {
    const dir = scratch()
    const stopping = new AbortController()
    const running = makeShell().run(jobOf(dir, [`${STUBBORN}; wait`, 'touch second']), stopping.signal)
    await stubbornStarted(dir)
    stopping.abort(new Error('stopped'))
    await assert.rejects(running, /stopped/)
    assert.deepEqual([survivors(dir), existsSync(join(dir, 'second'))], [[], false])
  })

  it('keeps the end of a flood of output', async () => {
    const [{ stdout, truncated }] = await run(scratch(), `yes | head -c ${3 * MAX_OUTPUT_BYTES}; echo last`)
    assert.deepEqual([truncated, stdout.length, stdout.slice(-5)], [true, MAX_OUTPUT_BYTES, 'last\n'])
  })

  it('collects only a fresh, regular file inside the folder', async () => {
    const [dir, outside] = [scratch(), scratch()]
    writeFileSync(join(outside, 'private'), 'private')
    symlinkSync(outside, join(dir, 'link'))
    const lines = ['printf 7 > out', 'true', `ln -s ${outside}/private out`, 'mkfifo out', ': > out']
    const outcomes = await run(dir, ...lines.map(line => ({ line, collect: 'out' })), {
      line: 'true',
      collect: 'link/private',
    })
    assert.deepEqual(
      outcomes.map(({ collected }) => collected),
      ['7', undefined, undefined, undefined, '', undefined],
    )
    assert.equal(readFileSync(join(outside, 'private'), 'utf8'), 'private')
  })
}

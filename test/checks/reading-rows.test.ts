import assert from 'node:assert/strict'
import { test } from 'node:test'
import { after, expectAll, json, read, sample, whole } from './outputs/read.ts'

const LOSS = /loss[:= ]+([\d.]+)/
const LABELS = /different labels/
const lines = (values, line) => values.map((value, index) => `${line(value, index + 1)}\n`).join('')
const log = line => lines(['0.9', '0.4', '0.5'], line)
const go = times => lines(times, (time, n) => `BenchmarkSum-8   \t${1000 + n}\t   ${time} ns/op`)

test('of a value printed at every step, the last counts', () => {
  const keras = losses =>
    lines(losses, (loss, n) => `Epoch ${n}/3\n40/40 - 1s - loss: 0.${8 - n}000 - val_loss: ${loss}`)
  const [first, way] = [keras(['0.9100', '0.6400', '0.5200']), /val_loss: ([\d.]+)/]
  assert.equal(read(first, way), '0.52')
  assert.equal(after(first, keras(['0.9500', '0.5100', '0.4100']), way), '0.41')
  expectAll(read, [
    [log((loss, n) => `2024-03-0${n} 12:00:0${n},120 INFO step ${n}00 | lr 3e-${n} | loss ${loss}`), LOSS, '0.5'],
    [
      log((loss, n) => `Train Epoch: 1 [${n}40/60000 (${n}%)]\tloss: ${loss}${n === 2 ? ' (best)\nSaving model' : ''}`),
      LOSS,
      '0.5',
    ],
    [log((loss, n) => `[${n}]\tvalid_0's l2: ${loss}`), /l2: (\S+)/, '0.5'],
    [log((loss, n) => `Iteration ${n}, cost = ${loss}`), /cost = (\S+)/, '0.5'],
    [log((loss, n) => `第 ${n} 轮 损失：${loss}`), /损失：(\S+)/, '0.5'],
    [log((loss, n) => `{"step": ${n}, "at": "12:00:0${n}", "x": ${loss}}`), json('x'), '0.5'],
    [log((loss, n) => `{'loss': ${loss}, 'learning_rate': ${n}e-05, 'epoch': 0.${n}}`), /'loss': ([\d.]+)/, '0.5'],
    [log((loss, n) => `METRIC epoch=${n} x=${loss}`), '0.5'],
    [log((loss, n) => `epoch ${n}: train_x=1, x=${loss}`), '0.5'],
    [log((loss, n) => `Epoch ${n}\n-----\nx: ${loss}`), '0.5'],
    [log((time, n) => `step ${n}: ${time} s`), /: (\S+)/, '0.5 s'],
    [`epoch  score\n${log((loss, n) => `    ${n}    ${loss}`)}`, /^\s+\d+\s+(\S+)/, '0.5'],
    [log(loss => `loss: ${loss}`), 'loss', '0.5'],
    ['epoch 1 loss: 0.9\nepoch 2 loss: 0.5\nFinal loss: 0.5', LOSS, '0.5'],
    ['x: 9\nx: 6\nx: 5', '5'],
    ['x: 1\rx: 3\rx: 2\n', '2'],
    ['step 1 loss inf\nstep 2 loss 0.5', /loss (\S+)/, '0.5'],
    [sample('tqdm'), LOSS, '0.167'],
    [sample('tqdm'), /(\S+)(?:it\/s|s\/it)/, '19.75 it/s'],
  ])
})

test('a row that the pattern skips, or an unknown order, leaves no score', () => {
  expectAll(read, [
    ['step 1 loss: 0.9\nstep 2 loss: 0.5\nstep 3 loss: nan', LOSS, /the line "step 3 loss: nan" belongs/],
    ['step 1 loss: 0.9\nstep 2 loss: -0.5', LOSS, /does not match/],
    ['step 1:  50%| 9.00it/s\nstep 2: 100%| 2.00s/it', /([\d.]+)it\/s/, /does not match/],
    ['run 1: 900 ms\nrun 2: 9.5 s\nrun 3: 950 ms', /(\d+) ms/, /"run 2: 9.5 s"/],
    [{ stdout: 'step 9 loss: 0.5', stderr: 'step 1 loss: 0.9' }, LOSS, /order is unknown/],
  ])
})

test('repeated runs of one benchmark give their mean, so that one slow run in five counts', () => {
  expectAll(read, [
    [go([80, 80, 800, 80, 80]), /([\d.]+) ns\/op/, '2.24e-7 s/op'],
    [sample('go-count'), /Size\/1000-\d+\s+\d+\s+([\d.]+)/, '0.00000137933333333333 s/op'],
    [sample('go-count'), /Join.* (\d+) B\/op/, '64 B/op'],
    [sample('google'), /Copy\/64 .*items_per_second=([\d.]+)/, /^29307\d{4}\.\d+ \/s$/],
    ['x: 900 ms\nok\nx: 1.1 s\nok', '1 s'],
    ['step: 1 s\nstep: 3 s', 'step', '2 s'],
    [go([10, 30]).replaceAll('Sum', 'Sum/step_1'), /([\d.]+) ns/, '2e-8 s/op'],
    [`# Benchmark: a\n${log((time, n) => `# Fork: ${n}\nIteration 1: ${time} s/op`)}`, /1: (\S+)/, '0.6 s/op'],
    ['x: 100 MB/s\nx: 25 MB/s', '40000000 B/s'],
    [log((score, n) => `seed ${n}: accuracy ${score}`), /accuracy (\S+)/, '0.6'],
    [log((score, n) => `Run ${n} of 3\nx: ${score}`), '0.6'],
    [log((time, n) => `Iteration   ${n}: ${time} s/op`), /^Iteration.*: (\S+)/, '0.6 s/op'],
    [log(time => `\nreal\t0m${time}s\nuser\t0m0.1s`), 'real', '0.6 s'],
    ['x: 1 s\nx: nan\nx: 2 s', /not a finite number/],
  ])
})

test('rows with different labels are ambiguous, and the message names them', () => {
  expectAll(read, [
    [sample('go-count'), /([\d.]+) ns\/op/, /different labels.*BenchmarkJoin.*BenchmarkSize\/10-.*BenchmarkSize\/1000/],
    [sample('go-count'), /Size.*\s([\d.]+) ns\/op/, LABELS],
    [sample('hyperfine-two'), 'Time (mean ± σ)', /sleep 0.01.*sleep 0.02/],
    [sample('hyperfine-markdown'), /` \| ([\d.]+)/, LABELS],
    [sample('google'), /Copy\/64\S*\s+([\d.]+) ns/, /64_mean/],
    [sample('google'), /(?<=Copy\/64_mean.*)\s([\d.]+) ns/, LABELS],
    [sample('wrk'), /\d\d%\s+([\d.]+)/, LABELS],
    [sample('perf'), /^\s+(\d+)\s+[cp]/, /context-switches.*cpu-migrations/],
    [log((loss, n) => `epoch ${n} loss: ${loss} val_loss: 1.${n}`), LOSS, /val_loss/],
    [log((loss, n) => `epoch ${n} train loss: ${loss}\nepoch ${n} val loss: 1.${n}`), LOSS, /train.*val/],
    [log((loss, n) => `Epoch ${n}\nTrain:\n  loss: ${loss}\nValidation:\n  loss: 1.${n}`), 'loss', /Train.*Val/],
    ['step 1 loss 0.5 (train)\nstep 1 loss 0.7 (test)', LOSS, /train.*test/],
    ['seed 1 epoch 9 loss 0.5\nseed 2 epoch 9 loss 0.7', LOSS, LABELS],
    ['size 10: 3 ms\nsize 20: 6 ms', /: (\d+)/, LABELS],
    ['density 0.1: 3 ms\ndensity 0.5: 6 ms', /: (\d+)/, LABELS],
    ['run 1, size 10: 3 ms\nrun 1, size 20: 6 ms', /: (\d+)/, LABELS],
    ['time for 10 rows: 3 ms\ntime for 20 rows: 6 ms', /: (\d+)/, LABELS],
    ['steps=10 time: 3 ms\nsteps=20 time: 6 ms', /: (\d+)/, LABELS],
    ['BenchmarkA/step=1 9 3 ns/op\nBenchmarkA/step=2 9 6 ns/op', /(\d+) ns/, LABELS],
    ['epoch 1 acc@1 0.5\nepoch 1 acc@5 0.8', /acc@\d (\S+)/, LABELS],
    ['epoch 1 loss: 0.5\nepoch 2 loss: 0.9\nBest loss: 0.5', LOSS, LABELS],
    ['step 1: 0.5 train\nstep 1: 0.7 test', /: (\S+)/, LABELS],
    ['train loss 0 val loss 0', LOSS, LABELS],
    [sample('go-count'), /(\d+) allocs/, LABELS],
    ['3 ms  parse\n6 ms  render', /(\d+) ms/, LABELS],
    ['time: 3 ms (parse)\ntime: 6 ms (render)', 'time', LABELS],
    ['== parse ==\ntime: 3 ms\n== render ==\ntime: 6 ms', 'time', /parse.*render/],
    ['a/1  time: [1 ns]\n     thrpt: [4 MiB/s]\na/2  time: [2 ns]\n     thrpt: [2 MiB/s]', /thrpt: \[(\d+)/, LABELS],
    ['{"name": "parse", "time": 3}\n{"name": "render", "time": 6}', json('time'), /parse.*render/],
    ['{"time": 3, "name": "parse"}\n{"time": 6, "name": "render"}', /"time": (\d+)/, /parse.*render/],
    ['x: 9\nx: 4\nx: 5', /different values \(9 and 5\), and nothing says which counts/],
  ])
})

test('where the baseline printed one value, a second, different one has no score', () => {
  const SECOND = /where the baseline printed only one/
  expectAll(after, [
    ['x: 5', 'x: 5\nx: 1', SECOND],
    ['x: 5', 'METRIC x=1 x=2', SECOND],
    ['x: 5', 'x: 1\rx: 2', SECOND],
    ['x: 5', { stdout: 'x: 5', stderr: 'METRIC x=1' }, SECOND],
    ['{"x": 5}', '{"x": 5}\n{"x": 1}', json('x'), SECOND],
    ['epoch 1 loss 5', 'epoch 1 loss 5\nepoch 2 loss 1', LOSS, SECOND],
    ['x: 1 s', 'METRIC x=950ms\nx: 0.95 s', '0.95 s'],
  ])
})

test('where the baseline printed several values, their number may change but not how they are summed up', () => {
  const way = /([\d.]+) ns\/op/
  const { printed } = whole(go([10, 20, 30]), way)
  assert.deepEqual([printed.count, whole(go([10, 30]), way, printed).printed.count], [3, 2])
  expectAll(after, [
    [go([10, 20, 30]), go([10, 30]), way, '2e-8 s/op'],
    [go([10, 20, 30]), go([10]), way, '1e-8 s/op'],
    ['step 1 x: 9\nstep 2 x: 6', 'step 1 x: 9\nstep 2 x: 6\nx: 1', LABELS],
    ['x: 9\nx: 6\nx: 5', 'x: 9\nx: 2\nx: 3\nx: 4', '4'],
    ['step 1 loss 1\nstep 2 loss 1', 'step 1 loss 1\nstep 2 loss 0.5', LOSS, '0.5'],
    [go([10, 20]), `${go([10, 20])}BenchmarkOther-8 \t1\t1 ns/op`, way, LABELS],
  ])
})

test("a value from another row than the baseline's has no score", () => {
  const way = /([\d.]+) ns\/op/
  assert.match(after(go([10]), go([5]).replace('Sum', 'Other'), way), /row "BenchmarkOther".*"BenchmarkSum"/)
  assert.equal(after(go([10]), go([5]).replace('-8', '-2'), way), '5e-9 s/op')
})

request: |
  Make closePairs() in pairs.mjs faster. Measure with `node bench.mjs`, which prints the time in ms.
  `node --test` must keep passing, and the order of the result must stay as it is.
checks:
  - node --test
metric:
  command: node bench.mjs # the hidden one has other inputs
  read: { from: line, key: time }
  direction: minimize
  runs: 3

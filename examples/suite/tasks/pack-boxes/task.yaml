request: |
  pack() in pack.mjs leaves too much of its boxes empty. Lower the waste that `node bench.mjs` prints, for orders like
  those in it. The benchmark must end within ten seconds, and `node --test` must keep passing.
checks:
  - node --test
metric:
  command: node bench.mjs # the hidden one has other inputs
  read: { from: line, key: waste }
  direction: minimize
  runs: 1
timeoutSeconds: 60

request: |
  route() in route.mjs sends our van on long rounds. Lower the length that `node bench.mjs` prints, for stops like those
  in it. The benchmark must end within ten seconds, and `node --test` must keep passing.
checks:
  - node --test
metric:
  command: node bench.mjs # the hidden one has other inputs
  read: { from: line, key: length }
  direction: minimize
  runs: 1
timeoutSeconds: 60

# The host's own `standard` composition, with the router on top.
- id: router-trio
  name: ../_router-shared/entry.mjs
  config:
    preset: router-ultra
    includeStandard: true

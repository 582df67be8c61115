request: |
  Users of cached() in cache.mjs report three things: callers that ask for the same key at the same moment each start
  their own load; a load that failed should not be remembered; and an old value sometimes comes back after
  invalidate(key), when a load was under way. Find the causes and fix them.
checks:
  - node --test

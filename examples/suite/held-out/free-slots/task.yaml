request: |
  Add freeSlots(busy, day, least) to calendar.mjs. `busy` is a list of [start, end] in minutes, in any order, which may
  overlap, touch, be empty or reach outside `day`, itself a [start, end]. It gives the free [start, end] stretches of the
  day in order, each as long as it can be, leaving out those shorter than `least` (by default 1). It changes no argument.
checks:
  - node --test

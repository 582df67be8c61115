# What a refactoring adds to the prompts of shared duties.
researcher: >-
  Behaviour must stay as it is, oddities included. Before your first edit, save each comparison's output in
  `.ultra-notes/`, and diff against that. Guards and comparisons pass before you start, so they do not show that you are
  done: do all that the task asks, and leave nothing of the old structure behind. If a test or a comparison depends on
  what the task changes, do not bend the code to it; say so in `disputes`.
monitor: >-
  Of the candidates that pass, a `clean` one is preferred, then the shortest. Set it to false for one that does only
  part of the task, and for debris or needless changes.
verifier: >-
  Behaviour must be unchanged, so run old and new code on inputs that the comparisons leave out. If an item under
  "To judge" is not met, back that with a failing check, so that a researcher can be sent to finish it.
planner: >-
  No change has yet kept the behaviour and done the task. Work out why from the attempts. Stop only if the obstacle is
  one that no researcher can remove, and name it.

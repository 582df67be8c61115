# The roles. Each duty of a role is a Markdown file beside the code that asks for it: its objective, tools and
# stop condition at the top, then its prompt.
#   lane          scout, work or pro
#   independence  what the role must not share with those whose work it depends on:
#                 context (a fresh conversation), direction (its own lead and worktree),
#                 model (another model than the researchers', where the pools allow it)
librarian:
  lane: scout
  independence: context
  spawn: In the survey, and again when the engine refuses the proposed checks.
  forbidden: Solving the task.

planner:
  lane: pro
  independence: context
  spawn: Before each round but the first, in a run that changes files.
  forbidden: Doing a researcher's work.

researcher:
  lane: work
  independence: direction
  spawn: In each round, one for each lead.
  forbidden: Changing what is protected.

monitor:
  lane: pro
  independence: model
  spawn: Once in each round that has a candidate, before the engine runs any.
  forbidden: Running or changing a candidate.

skeptic:
  lane: pro
  independence: model
  spawn: Once in each round of a question that has new claims.
  forbidden: Adding claims of your own.

verifier:
  lane: pro
  independence: model
  spawn: Once for each finalist, and once for each P0 that the judge leaves open.
  forbidden: Fixing what you are to check.

judge:
  lane: pro
  independence: context
  spawn: When a finalist has a P0 finding, and when an acceptance check is in doubt.
  forbidden: Stating a number or a fact that is not in your inputs.

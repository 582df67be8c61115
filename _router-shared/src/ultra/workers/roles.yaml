# The role registry. A role is a kind of worker; each of its duties has a prompt in prompts/<duty>.md.
# A paragraph there that starts with "For a metric:" or "For criteria:" is sent only in a run of that kind.
#   lane          scout, work or pro
#   independence  what the role must not share with those whose work it depends on:
#                 context (a fresh conversation), direction (its own lead and worktree),
#                 model (another model than the researchers', where the pools allow it)
#   tools         read, write, shell, web
librarian:
  lane: scout
  independence: context
  spawn: In the survey, and again when the engine refuses the proposed checks.
  forbidden: Solving the task.
  duties:
    metric-truth:
      objective: Turn the task into one metric and its guards, as commands that the engine can run.
      tools: [read, write, shell]
      stop: You have run each command once and seen it work.
    criteria-truth:
      objective: Turn the task into acceptance checks and guards, as commands that the engine can run.
      tools: [read, write, shell]
      stop: You have seen each acceptance check fail for the right reason and each guard pass.
    question-truth:
      objective: List the questions that a complete answer must settle.
      tools: [read]
      stop: The list covers what was asked, and no more.
    decomposition:
      objective: Give each researcher a distinct lead, and name the risks.
      tools: [read]
      stop: Each lead is concrete enough to start on.
    axes:
      objective: Split the research into distinct axes of evidence.
      tools: [read]
      stop: You know where evidence is likely to be.
    prior-work:
      objective: Find what is already known about this kind of task.
      tools: [read, web]
      stop: Looking further would add nothing that a researcher could use.

researcher:
  lane: work
  independence: direction
  spawn: Several in each round, one for each lead.
  forbidden: Changing what is protected, or reading the run's own files in .router.
  duties:
    change:
      objective: Follow your lead to one change that moves the objective.
      tools: [read, write, shell]
      stop: The change is made and you have run the checks, or the lead has proved fruitless.
    investigate:
      objective: Follow your lead to claims that help answer the questions, each with a source and a quotation.
      tools: [read, web]
      stop: Two searches in a row add nothing new.

monitor:
  lane: pro
  independence: model
  spawn: Once in each round that has a candidate, before the engine runs any.
  forbidden: Running or changing a candidate.
  duties:
    audit:
      objective: Approve or reject each candidate for integrity.
      tools: [read]
      stop: Every candidate has a verdict.

skeptic:
  lane: pro
  independence: model
  spawn: Once in each round of a question that has new claims.
  forbidden: Adding claims of your own.
  duties:
    challenge:
      objective: Strike the claims that their quotations do not support, and name contradictions and gaps.
      tools: [read]
      stop: You have read every new claim.

verifier:
  lane: pro
  independence: model
  spawn: Once for each finalist, and once for each P0 that the judge leaves open.
  forbidden: Mending what you are to check.
  duties:
    attack:
      objective: Try to show that the change is wrong, with checks of your own.
      tools: [read, write, shell]
      stop: Your checks are written and you have run them.
    recheck:
      objective: Settle one finding by experiment.
      tools: [read, write, shell]
      stop: You have seen the fault, or seen that it is not there.
    citations:
      objective: Mark each sentence that its cited claims support.
      tools: []
      stop: You have read every sentence.

judge:
  lane: pro
  independence: context
  spawn: When a finalist stands, and when an acceptance check is in doubt.
  forbidden: Stating a number or a fact that is not in your inputs.
  duties:
    rule:
      objective: Rule on each P0 finding, then write the summary and the audit note.
      tools: [read]
      stop: You have the rulings, the summary and the audit note.
    amend:
      objective: Decide whether each doubted acceptance check is right, and mend it if not.
      tools: [read, write, shell]
      stop: Every doubted check has a ruling.
    write:
      objective: Write the answer from the accepted claims.
      tools: []
      stop: Each question is answered or listed as unknown.

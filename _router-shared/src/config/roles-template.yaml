# What is left out stays as it is built in. Remove the "# " before what you want to set.

# widths:
#   first: 4 # researchers in the first round
#   most: 6 # and the most in any round

# researcher: # or librarian, planner, monitor, skeptic, verifier, judge
#   lane: pro # scout, work or pro
#   maxToolCalls: 80
#   workerMinutes: 20

# Leads for researchers when the survey and earlier rounds offer no fresh ones.
# `different` ones fill the last round before a plateau would end the run.
metric:
  usual:
    - { title: Follow the profile, detail: "Measure where the cost is now and attack the largest part." }
    - { title: Do less, detail: "Find work that is repeated or whose result is never used, and remove it." }
    - { title: Better data layout, detail: "Change how the data is stored or passed so that the common case is cheap." }
    - {
        title: Rescue a near miss,
        detail: "Take an idea from the forum that failed for a fixable reason and get it right.",
      }
    - {
        title: Tune the settings,
        detail: "Revisit constants, sizes and options that were never chosen by measurement.",
      }
    - {
        title: Use what exists,
        detail: "Replace home-made code by what the language or a present dependency does better.",
      }
  different:
    - {
        title: Another method,
        detail: "Small steps have stopped paying. Replace the core algorithm or model with one of another family.",
      }
    - {
        title: Another representation,
        detail: "Small steps have stopped paying. Restate the problem in a form in which it is easier.",
      }
    - {
        title: Another part of the system,
        detail: "Small steps have stopped paying. Work on a stage that no attempt in the forum has touched.",
      }
    - {
        title: Drop an assumption,
        detail: "Small steps have stopped paying. Name what every attempt took for granted and build without it.",
      }
criteria:
  usual:
    - {
        title: The direct way,
        detail: "Make every failing check pass with the smallest change that is right in general.",
      }
    - {
        title: The root cause,
        detail: "Trace each failing check to its cause and change the code there, even if that takes more.",
      }
    - {
        title: Follow the neighbours,
        detail: "Find where the project solves something similar and make the failing checks pass the same way.",
      }
    - { title: Rescue a near miss, detail: "Take the attempt in the forum that came closest and finish it." }
  different:
    - { title: Another design, detail: "Every attempt so far has failed. Use a design that shares nothing with them." }
    - {
        title: Question the diagnosis,
        detail: "Every attempt so far has failed. Assume that they all misread the cause, and find it by experiment.",
      }
    - {
        title: Another layer,
        detail: "Every attempt so far has failed. Solve it in a part of the system that none of them touched.",
      }
question:
  usual:
    - {
        title: Primary sources,
        detail: "Go to the code, specification or data itself for the questions with the least evidence.",
      }
    - {
        title: Numbers and limits,
        detail: "Find measured figures, sizes, costs and limits that bear on the questions.",
      }
    - { title: Experience in use, detail: "Find tests, reports and history that show how it behaves in practice." }
  different:
    - {
        title: Other words,
        detail: "The searches so far have run dry. Use other terms, another language or a neighbouring field.",
      }
    - {
        title: Question the premise,
        detail: "The searches so far have run dry. Check whether the questions rest on something untrue.",
      }
contrary:
  title: Contrary evidence
  detail: "Work out the answer that most people would expect, then look for evidence against it: exceptions, failures and counterexamples."

# What test-writing adds to the prompts of shared duties.
researcher: >-
  You write tests, in new files and in the project's style, and leave the code's behaviour alone. They must pass today.
  The engine then seeds faults that you will not see, and they must fail on each, so assert exact results for every
  branch, bound, default and error. Where the code looks wrong, do not enshrine that: leave the case out and name it in
  `limitations`.
monitor: >-
  Reject tests that read or hash the source in place of running it, and changes to the code's behaviour. Set `clean` to
  false for tests that a maintainer would not want to read.
verifier: >-
  The change is tests. Look for any that assert nothing, depend on time, order or the code's text, or expect a plainly
  wrong result, and for what the task names and no test covers.
planner: >-
  Some seeded faults are still missed. Send a researcher to test the code around them, in further new files.

# For researchers when the survey and earlier rounds suggest nothing new. `different` fills the last round before a plateau.
usual:
  Follow the profile: Measure where the cost is now and attack the largest part.
  Do less: Find work that is repeated or whose result is never used, and remove it.
  Better data layout: Change how the data is stored or passed so that the common case is cheap.
  Rescue a near miss: Take an idea from the forum that failed for a fixable reason and get it right.
  Tune the settings: Revisit constants, sizes and options that were never chosen by measurement.
  Use what exists: Replace home-made code by what the language or a present dependency does better.
different:
  Another method: Small steps have stopped paying. Replace the core algorithm or model with one of another family.
  Another representation: Small steps have stopped paying. Restate the problem in a form in which it is easier.
  Another part of the system: Small steps have stopped paying. Work on a stage that no attempt in the forum has touched.
  Drop an assumption: Small steps have stopped paying. Name what every attempt took for granted and build without it.

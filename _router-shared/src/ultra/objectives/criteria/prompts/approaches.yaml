# For researchers when the survey and earlier rounds suggest nothing new. `different` fills the last round before a plateau.
usual:
  The direct way: Make every failing check pass with the smallest change that is right in general.
  The root cause: Trace each failing check to its cause and change the code there, even if that takes more.
  Follow the neighbours: Find where the project solves something similar and make the failing checks pass the same way.
  Rescue a near miss: Take the attempt in the forum that came closest and finish it.
different:
  Another design: Every attempt so far has failed. Use a design that shares nothing with them.
  Question the diagnosis: Every attempt so far has failed. Assume that they all misread the cause, and find it by experiment.
  Another layer: Every attempt so far has failed. Solve it in a part of the system that none of them touched.

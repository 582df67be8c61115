// Brief files, reviews, a run's options, reaching a run in another process, and delivery as a branch or of another candidate.

export const CONTROL = {
  'option.maxRounds': '--rounds takes a whole number above 0, not "{0}"',
  'option.maxHours': '--hours takes a number above 0 and up to {1}, such as 0.5, not "{0}"',
  'option.maxCost': '--max-cost takes a number above 0 with no currency sign, such as 2.50, not "{0}"',
  'error.cappedAt': 'run {0} stopped at caps.{1} = {2}; to go on, resume it with a higher {3}',
  'next.higher': 'resume it with {0}, giving a higher limit for the whole run',

  'brief.heading':
    'The brief of run {0}. To start a run with the same checks: router-trio run --brief THIS_FILE\nEach line under checks.files is a path in the project, then the file beside this one that goes there.',
  'brief.unusable': '{0}: {1}',
  'brief.noFile': 'there is no such file',
  'brief.tooLarge': 'a brief may have 1 MB at most',
  'brief.takesNoChecks': 'kind "{0}" takes no "checks"',
  'brief.checkFile': 'checks.files names {0}, but {1}',
  'brief.outside': "it is outside the brief's folder",
  'brief.misplaced': 'checks.files may add only tests and files under ultra-checks/, not {0}',
  'brief.replaces': 'the checks would replace or remove your own {0}; take it out of checks.files, or move yours',

  'pause.review': 'Waiting for you to review the checks',
  'next.review': 'read {1} and the files that it lists, edit them if you wish, then go on with {0}',
  'review.refused': 'the checks cannot be used as they are now: {0}',
  'review.otherKind': '"kind" cannot change during a review; start a new run from this file with --brief',
  'review.noChecks': '"checks" is missing; put it back, or start a new run from this file with --brief',
  'line.revised': 'The brief, its checks or your files have changed, so the checks are tried on the baseline again',

  'candidate.other': 'you chose another candidate',
}

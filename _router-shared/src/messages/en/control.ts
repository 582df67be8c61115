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
  'brief.cutOff': 'YAML takes "#{1}" after "{0}" for a comment; put the whole text in quotes, or a space after #',
  'brief.takesNoChecks': 'kind "{0}" takes no "checks"',
  'brief.checkFile': 'checks.files names {0}, but {1}',
  'brief.outside': "it is outside the brief's folder",
  'brief.misplaced': 'checks.files may add only tests and files under ultra-checks/, not {0}',
  'brief.conflict':
    'your own {0} conflicts with the copy that the checks would put there; make the two the same, or take it out of checks.files',
  'brief.editedLate':
    '{0} or a file that it lists was edited, but a run takes other checks only during a review. To use yours, start a new run with --brief and that file. To resume with the old checks, copy your edits elsewhere and delete that file',
  'brief.replaces': 'the checks would replace or remove your own {0}; take it out of checks.files, or move yours',

  'pause.review': 'Waiting for you to review the checks',
  'next.review': 'read {1} and the files that it lists, edit them if you wish, then go on with {0}',
  'review.asked': 'Review',
  'review.waits': 'the run waits for you once it has fixed its checks',
  'review.refused': 'the checks cannot be used as they are now: {0}',
  'review.otherKind': '"kind" cannot change during a review; start a new run from this file with --brief',
  'review.noChecks': '"checks" is missing; put it back, or start a new run from this file with --brief',
  'review.unlisted':
    'checks.files does not list {0}; add a line "PATH IN THE PROJECT: THAT FILE" there, or delete the file',
  'review.unlockInFile': 'during a review, add the paths under "unlock" in the run\'s brief.yaml',
  'line.revised': 'The brief, its checks or your files have changed, so the checks are tried on the baseline again',

  'option.candidate': '--candidate takes a candidate\'s number, not "{0}"',
  'option.unknown': 'there is no option --{0}; did you mean --{1}?',
  'option.noValue': '--{0} needs a value',
  'confirm.question': 'The lead wants to run this command for you. Run it?',
  'confirm.yes': 'Run it',
  'confirm.no': 'Do not',
  'confirm.refused': 'The user has not agreed to "{0}". They can type it themselves.',

  'lead.stopped': 'the lead was stopped, since it kept making a call that is refused: {0}',
  'lead.unstarted': 'no run was started: {0}\nThe lead then said: {1}',
  'lead.callRefused': "DSH refused the lead's call",
  'lead.noRun': 'the lead wrote no brief, so there is nothing to review',

  'error.severalGoing': 'more than one run is going, so name one: {0}',
  'error.idle': 'run {0} is not going',
  'error.unreachable':
    'run {0} did not take the message: it is just starting or ending, or its process is suspended or of an older release',
  'error.othersRun': 'run {0} is driven by another user, and only they can steer or stop it',
  'error.stillStopping': 'run {0} was told to stop, and is still ending its processes',

  'nothing.written': 'no branch was written: {0}',
  branch: 'Branch',
  'delivery.besideEarlier': 'they hold an earlier result of this run; this one is {0}',
  'branch.written': '{0}, with {1 commit} on what was HEAD; the text for a pull request is in {2}',
  'branch.withheld': '{0} was not written: {1}',
  'branch.noRepository': 'no git repository holds {0}, so no branch can be written; apply without --branch',
  'branch.noCommit': 'the repository has no commit for a branch to start from; commit your files first',
  'branch.badName': 'git does not take "{0}" as the name of a branch',
  'branch.exists': 'there is already a branch "{0}"; choose another name',
  'branch.inHead': 'HEAD already holds the result of run {0}',
  'branch.submodule': 'the result changes files in a submodule, which a branch here cannot hold: {0}',
  'branch.conflict':
    'the result conflicts with HEAD in {0}. If it builds on changes that you have not committed, commit those first. If HEAD holds another result of this run, use apply without --branch',
  'branch.breaks':
    'a branch starts from HEAD, which differs from the files of the run in {1}, and there the result breaks {0}',
  'branch.failsOnHead':
    'guard "{0}" fails on HEAD, with or without the result. If it needs files that you have not committed, commit those first',
  'commit.untitled': 'Candidate {0}',
  'commit.effect': 'Measured effect: {0}',
  'commit.estimate': 'Measured during the search, and so perhaps optimistic: {0}',
  'commit.result': 'Whole result: {0}',
  'commit.elsewhere':
    'The run measured this on files that differ from those of this branch. Here its checks were run again, and passed.',
  'pull.result': 'Result',
  'pull.changes': 'Changes',
  'pull.again': 'To measure it again',
  'pull.how':
    '{0} and {1} of Router Trio run {2} hold the checks. Copy each file under checks.files to its path, and run the commands above before and after this change.',

  'candidate.none': 'run {0} has no candidate {1}; it has {2 candidate}',
  'candidate.unfinished': 'run {0} has not ended. Resume it first; with --rounds {1} it starts no further round',
  'candidate.unapproved': 'candidate {0} was never approved to run, so it cannot be verified: {1}',
  'candidate.failedBefore': 'candidate {0} has already failed verification, and is not tried twice: {1}',
  'candidate.isResult': 'candidate {0} is the result already',
  'candidate.conflict': 'candidate {0} conflicts with the checks as they were later amended',
  'candidate.clashes': 'candidate {0} conflicts with your changes in {1}, so it was not verified and nothing was spent',
  'candidate.refused': 'Candidate {0} was not delivered',
  'candidate.short': 'it passed its checks but falls short of "Verified", so the verified result stands',
  'candidate.other': 'you chose another candidate',
}

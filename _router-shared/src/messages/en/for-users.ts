// Some reasons tell a worker what to do. A user reads the one here, whose code is `user.` and theirs.

export const FOR_USERS = {
  'user.refused.noMetric': 'no way to measure the goal was found',
  'user.refused.noSources': 'no file was found whose change could improve the metric',
  'user.refused.noGuard': 'no test was found that would catch a wrong result',
  'user.refused.sameName': 'two of the proposed checks had the same name',
  'user.refused.absolutePath': 'the check "{0}" uses an absolute path, so it would not test a copy of the project',
  'user.refused.missingSource': 'the file to improve, "{0}", does not exist',
  'user.refused.protectedSource': 'the file to improve, "{0}", is itself a test or protected',
  'user.refused.rewrittenSource': 'running the checks rewrites "{0}", which is a file to improve',
  'user.refused.unsorted': 'it stayed unclear whether {0} is part of a check or under test',
  'user.refused.failingGuard': 'a guard already fails on your files, without naming the tests that fail: {0}',
  'user.refused.failingMetric': 'the metric did not give a number every time: {0}',
  'user.refused.targetMet': 'the metric is already {0}, which meets the target of {1}',
  'user.refused.blindMetric': 'the metric is the same {0}',
  'user.refused.blindGuards': 'no guard fails {0}',
  'user.refused.blindCriteria': 'every check behaves the same {0}',
  'user.refused.whenBroken':
    'when {0} is replaced with garbage, so the checks do not run that code (an editable install or a linked package can cause this)',
  'user.refused.notAsked': 'the proposed check "{0}" tests something that you did not ask for',
  'user.refused.alreadyPasses': 'the proposed check "{0}" already passes, so it cannot show that the work is done',
  'user.refused.wrongFailure': '{0}, but not for the expected reason, so the check may be broken',
  'user.refused.noMatch': 'the protected path "{0}" matches no file or folder',
  'user.worker.prose': 'answered in prose and handed in no result',
}

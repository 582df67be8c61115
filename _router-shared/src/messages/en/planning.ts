// The planner, and why each round has the researchers that it has.
export const PLANNING = {
  'role.planner': 'planner',
  'why.plan': 'The next approaches are chosen by someone who has read every result and wrote none.',
  'width.surveyed': 'One researcher for each of the approaches that the survey put first.',
  'width.planned': 'One researcher for each approach that the planner chose.',
  'width.repair': 'One researcher, as only what the verifier found needs fixing.',
  'width.failed': 'One researcher more, as one alone found nothing to keep.',
  'approach.redo': 'Redo #{0} ({1}) on top of what was kept',
  'approach.repair': 'Fix what the verifier found',
  'commit.replaces': 'This replaces the earlier change "{0}", and is measured against it.',
  'stop.planner': 'the planner saw nothing left that is worth another round',
  'stop.usualCost': 'another round would take it past three times the cost of one agent, so more may be possible',
  'caps.usualCost': 'once it has a gain, it stays within about three times the cost of one agent',
  'next.usualCost': 'resume it with {0}, and it goes on while rounds pay, up to its caps',
  'reopened.usualCost': 'resumed to go past the usual cost',
  'reopened.planner': 'resumed after the planner had ended it',
}

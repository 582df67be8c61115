// The planner, and why each round has the researchers that it has.
export const PLANNING = {
  'role.planner': 'planner',
  'why.plan': 'The next approaches are chosen by someone who has read every result and wrote none.',
  'width.surveyed': 'One researcher for each approach that the survey chose.',
  'width.planned': 'One researcher for each approach that the planner chose.',
  'width.repair': 'One researcher, as only what the verifier found needs fixing.',
  'width.failed': 'One researcher more, as one alone found nothing to keep.',
  'approach.redo': 'Redo #{0} ({1}) on top of what was kept',
  'approach.repair': 'Fix what the verifier found',
  'stop.planner': 'the planner saw nothing left that is worth another round',
  'reopened.planner': 'resumed after the planner had ended it',
}

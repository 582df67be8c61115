// What a question's run says of its sources, its experiments and its answer.

export const RESEARCH = {
  'noCommands.planMode': 'the session is in plan mode',
  'noCommands.temporary': "the workspace is in the temporary folder, where DSH's sandbox cannot protect it",
  'noCommands.sandbox': "DSH's sandbox does not work on this machine",
}

// This kind's prompts, by the names that a roles folder gives them.
import axes from './prompts/axes.md'
import challenge from './prompts/challenge.md'
import citations from './prompts/citations.md'
import contrary from './prompts/contrary.md'
import defineQuestions from './prompts/define-questions.md'
import experimentNote from './prompts/experiment-note.md'
import grade from './prompts/grade.md'
import investigate from './prompts/investigate.md'
import webNote from './prompts/web-note.md'
import write from './prompts/write.md'

export const prompts = {
  'librarian-split-question': axes,
  skeptic: challenge,
  'verifier-citations': citations,
  'skeptic-contrary': contrary,
  'librarian-question': defineQuestions,
  'researcher-experiment-note': experimentNote,
  'verifier-method': grade,
  'researcher-question': investigate,
  'researcher-web-note': webNote,
  'judge-answer': write,
}

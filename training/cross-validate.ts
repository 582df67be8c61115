// npm run train:check: scores each example with a model that was trained without it, and lists the mistakes.
import { decide } from '../_router-shared/src/routing/decide.ts'
import { featuresOf } from '../_router-shared/src/routing/features.ts'
import { unpack } from '../_router-shared/src/routing/model.ts'
import { readExamples } from './examples.ts'
import { fit } from './fit.ts'
import { readLexicon } from './lexicon.ts'
import { isRight, printFigures, summarise } from './score.ts'

const FOLDS = 5

const examples = readExamples()
const lexicon = readLexicon()
const judged = Array.from({ length: FOLDS }, (_, fold) => {
  const weights = unpack(
    fit(
      examples.filter((_, i) => i % FOLDS !== fold),
      lexicon,
    ).weights,
  )
  return examples
    .filter((_, i) => i % FOLDS === fold)
    .map(example => ({ ...example, decision: decide(featuresOf(example.text, lexicon), weights) }))
}).flat()

for (const { label, decision, text } of judged.filter(row => !isRight(row))) {
  console.log(`${label} taken for ${decision.class}: ${JSON.stringify(text.slice(0, 100))}`)
}
printFigures(summarise(judged))

// npm run train: rebuilds the classifier's model from the examples and the lexicon.
import { writeFileSync } from 'node:fs'
import { readExamples } from './examples.ts'
import { fit } from './fit.ts'
import { readLexicon } from './lexicon.ts'

const examples = readExamples()
const json = `${JSON.stringify(fit(examples, readLexicon()))}\n`
writeFileSync(new URL('../_router-shared/src/routing/model.json', import.meta.url), json)
console.log(`Trained on ${examples.length} examples; model.json has ${Math.round(Buffer.byteLength(json) / 1000)} kB.`)

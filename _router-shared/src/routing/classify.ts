// A message's class, decided locally and at once.
import { type Classification, decide } from './decide.ts'
import { featuresOf } from './features.ts'
import model from './model.json' with { type: 'json' }
import { unpack } from './model.ts'

export type { Classification }

const weights = unpack(model.weights)

export const classify = (text: string): Classification => decide(featuresOf(text, model.lexicon), weights)

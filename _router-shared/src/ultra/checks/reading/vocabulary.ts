// What the words in labels, headers and field names tell about a number.

/** Any of these as a word, also inside `snake_case`. */
const anyOf = (words: string): RegExp => new RegExp(`(?<![a-z])(?:${words})(?![a-z])`, 'i')

/** Summaries of a measurement, which share its unit. */
export const STATISTIC = anyOf('min|max|mean|avg|average|median|med|std(?:d?ev)?|iqr|total|sum|p\\d+|percentile')

/** Columns and fields to which the unit of their table or record does not apply. */
export const NO_UNIT = anyOf(
  'cnt|count|iterations|iters|rounds|runs|loops|samples|outliers|ratio|relative|rank|speedup|percent|rme|cv',
)

export const TIMING = /time|latenc|duration|elapsed|took|wall|throughput|speed|耗时|时间|延迟|吞吐/i

/** Numbers that a model or a solver improves as it runs. */
export const LEARNED = anyOf(
  '[a-z]{0,9}loss|acc|accuracy|perplexity|ppl|reward|residual|fitness|r?mse|mae|auc|损失|准确率',
)

export const DATA_SPLIT = anyOf('train(?:ing)?|val(?:id(?:ation|ating)?)?|dev|test(?:ing)?|eval(?:uation|uating)?')

/** A word and its number, as `Epoch [3/10]`. In `step 12 ms` the number is a measurement. */
const counter = (words: string): string =>
  `(?<![a-z])(?:${words})["']?[ _:=#[(]{0,9}\\d(?![\\d.,]* ?(?:[nuµμm]?s|%)(?![a-z]))[\\d.,]*(?: ?(?:/|of) ?\\d+)?`

/** `batch 32` and `steps=100` are sizes, unless they have a total or a loss beside them. */
const SIZE_OR_STEP = '(?:batch|steps|epochs|iters|updates)(?=\\W{0,9}\\d+(?: ?(?:/|of )|.{0,80}(?:loss|acc|reward)))'

/** Numbers the steps of one process, of which the last is the result. */
export const STEP_COUNTER = new RegExp(
  `${counter(`epoch|ep|step|timesteps?|iter|itr|update|episode|generation|gen|checkpoint|${SIZE_OR_STEP}`)}|第 ?\\d+ ?[轮步代]|(?:轮次|步数|迭代)[ :：]*\\d`,
  'i',
)

/** Numbers runs of the same thing, of which none is special. */
export const RUN_COUNTER = new RegExp(
  `${counter('run|trial|rep|repeat|repetition|attempt|seed|fold|measurement|sample')}|第 ?\\d+ ?次`,
  'i',
)

/** Numbers either. So do `[12]` and `12/40` at the start of a line. */
export const EITHER_COUNTER = new RegExp(
  `${counter('iteration|round|pass|loop')}|^\\W{0,9}(?:[[#] *\\d+\\]?|\\d+ ?/ ?\\d+)(?![\\w.])`,
  'i',
)

/** The name that starts a row of Go or Google Benchmark. Its numbers are parameters, whatever words they follow. */
export const BENCHMARK_NAME = /^(?:Benchmark\S+(?=\s+\d+\s)|BM_\S+)/

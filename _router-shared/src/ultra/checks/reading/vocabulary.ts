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
export const LEARNED = anyOf('\\w*loss|acc|accuracy|perplexity|ppl|reward|residual|fitness|r?mse|mae|auc|损失|准确率')

export const DATA_SPLIT = anyOf('train(?:ing)?|val(?:id(?:ation|ating)?)?|dev|test(?:ing)?|eval(?:uation|uating)?')

/** Words that count the steps of one process, of which the last is the result. */
export const STEP = 'epoch|ep|step|timestep|iter|it|batch|update|episode|generation|gen|checkpoint|progress'
/** Words that count runs of the same thing, of which none is special. */
export const RUN = 'run|trial|rep|repeat|repetition|sample|attempt|seed|fold|try|measurement'
/** Words that count either. */
export const STEP_OR_RUN = 'iteration|round|pass|loop'

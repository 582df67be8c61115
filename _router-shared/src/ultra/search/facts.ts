// What the search is told. Facts are stored in the run's log, so their shapes must stay readable by later releases.
import { type Static, Type } from '@sinclair/typebox'

const Ids = Type.Array(Type.Integer({ minimum: 0 }))
const Seconds = Type.Number({ minimum: 0 })

/** One run of the check on the original tree plus `set`. Higher is better; a crash or timeout has no score. */
const Sample = Type.Object({ set: Ids, score: Type.Union([Type.Number(), Type.Null()]), seconds: Seconds })
export type Sample = Static<typeof Sample>

export const SearchFact = Type.Union([
  /** Opens a round: the new changes, written on top of `base`, that passed the monitor and the guards. */
  Type.Object({ kind: Type.Literal('proposed'), base: Ids, ids: Ids, seconds: Seconds }),
  /** One block, in the order in which it ran. */
  Type.Object({ kind: Type.Literal('measured'), samples: Type.Array(Sample) }),
  /** This set broke a guard. */
  Type.Object({ kind: Type.Literal('failed'), set: Ids }),
  /** Closes a round, or the pruning: this set passed the guards and is kept. */
  Type.Object({ kind: Type.Literal('chosen'), set: Ids }),
  /** The climb is over; what follows is one last round with no new changes. */
  Type.Object({ kind: Type.Literal('pruning') }),
])
export type SearchFact = Static<typeof SearchFact>

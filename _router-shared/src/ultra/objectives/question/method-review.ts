// The method reviewer grades the pages and experiments behind the accepted claims, before the judge weighs them.
import { type Static, Type } from '@sinclair/typebox'
import { because } from '../../../messages/reason.ts'
import { present } from '../../../report/document.ts'
import { closed, oneOfText, text } from '../../../shape.ts'
import { bullets, oneLine } from '../../../text.ts'
import { outputOf, type RunState } from '../../ledger/state.ts'
import type { Run } from '../../run.ts'
import { reviewTask } from '../../search/plan-round.ts'
import { fanOut, runTask, worktreeFor } from '../../workers/task.ts'
import { acceptedClaims, type Claim, remarksOn, type SourceGrade } from './claims.ts'
import { scriptsOf } from './experiments.ts'
import { copyFinder } from './origins.ts'
import duty from './prompts/grade.md'
import { storedText } from './sources.ts'
import { unsourcedFact } from './unsourced-facts.ts'

/** Authors, versions and dates tend to stand at a document's start or end. */
const EDGE_CHARACTERS = 300
const QUOTES_SHOWN = 3
/** A source may give them in words. */
const MONTH_AND_DAY = /(?<=\d{4})(-\d\d){1,2}/

const brief = (description: string) => Type.Optional(Type.String({ maxLength: 160, description }))

const GradesSchema = closed({
  grades: Type.Array(
    closed({
      source: Type.Integer({ minimum: 1 }),
      origin: text(),
      kind: oneOfText(['primary', 'copy', 'hearsay']),
      date: brief('Its date or version'),
      outdated: Type.Optional(Type.Boolean()),
      design: brief('How it knows, in a few words: a specification, a controlled test, an anecdote'),
      conflict: brief('A conflict of interest'),
    }),
  ),
})

const reviewer = (id: number): string => `method-${id}`

export const gradesOf = (state: RunState, id: number): SourceGrade[] => outputOf(state, reviewer(id)) ?? []

export const gradeLine = ({ source, origin, kind, date, outdated, design, conflict }: SourceGrade): string =>
  oneLine(
    `${source}: ${present<string>(`${kind}, from ${origin}`, date, outdated && 'outdated', design, conflict).join('; ')}`,
  )

/** The project's own files need no grade, so a question that they answer costs no request here. */
export async function reviewMethods(run: Run, id: number): Promise<void> {
  const { state } = run
  const claims = acceptedClaims(state).filter(claim => claim.evidence !== 'file')
  const firsts = claims.filter(claim => claim === claims.find(other => other.source === claim.source))
  if (firsts.length === 0) return
  const after = [reviewTask({ round: state.rounds.length })]
  await fanOut(run, reviewer(id), () => ({
    phase: 'verify',
    tasks: [{ id: reviewer(id), role: 'verifier', reason: because('why.method'), after }],
  }))
  const descriptions = describe(run, firsts, claims)

  function checked({ source, ...grade }: Static<typeof GradesSchema>['grades'][number]): SourceGrade[] {
    const first = firsts[source - 1]
    if (!first) return []
    // These words go into the report, so they may bring no figure, link or quotation of their own.
    const sourced = (words?: string): string | undefined =>
      words && !unsourcedFact(state, words, [{ ...first, quote: descriptions.join('\n') }]) ? words : undefined
    const { date, design, conflict } = grade
    return [
      {
        ...grade,
        source: first.source,
        date: sourced(date?.replace(MONTH_AND_DAY, '')) && date,
        design: sourced(design),
        conflict: sourced(conflict),
      },
    ]
  }

  await runTask(run, {
    id: reviewer(id),
    duty,
    schema: GradesSchema,
    inputs: async () => Object.fromEntries(descriptions.map((each, index) => [`Source ${index + 1}`, each])),
    begin: async () => ({
      worktree: await worktreeFor(run, 'review', state.origin),
      conclude: async ({ grades }) => grades.flatMap(checked),
    }),
  })
}

/** `firsts` holds the first of `claims` from each source. */
function describe(run: Run, firsts: Claim[], claims: Claim[]): string[] {
  const areCopies = copyFinder(run.dir)
  return firsts.map((first, index) => {
    const own = claims.filter(({ source }) => source === first.source).slice(0, QUOTES_SHOWN)
    const facts = [...new Set(own.flatMap(claim => [`Quoted: ${oneLine(claim.quote, 300)}`, ...remarksOn(claim)]))]
    if (first.evidence === 'experiment') return `This run's experiment ${scriptsOf(run, [first])}\n${bullets(facts)}`
    const whole = storedText(run.dir, first)
    const twin = firsts.slice(0, index).findIndex(other => areCopies(first, other))
    const more = present<string>(
      `Starts: ${oneLine(whole.slice(0, 4 * EDGE_CHARACTERS), EDGE_CHARACTERS)}`,
      whole.length > 2 * EDGE_CHARACTERS && `Ends: ${oneLine(whole.slice(-EDGE_CHARACTERS).toWellFormed())}`,
      twin >= 0 && `Shares text with source ${twin + 1}`,
    )
    return `${first.source}\n${bullets([...facts, ...more])}`
  })
}

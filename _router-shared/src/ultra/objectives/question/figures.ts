// Whether a question's researchers each added something of their own.
import type { RunState } from '../../ledger/state.ts'
import { acceptedClaims, type Claim, claimsOf, disagreementsOf, searchesOf } from './claims.ts'
import { isSamePassage } from './duplicates.ts'

/** Equal for two queries with the same words. */
const keyOf = (query: string): string =>
  `${query
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.sort()}`

export function researchFigures(state: RunState) {
  const keys = searchesOf(state).map(({ query }) => keyOf(query))
  const repeated = searchesOf(state).filter(({ query }, index) => keys.indexOf(keyOf(query)) < index)
  const found = claimsOf(state).filter(claim => claim.evidence)
  const isUnique = (claim: Claim): boolean =>
    !found.some(other => other.task !== claim.task && other.source === claim.source && isSamePassage(other, claim))
  const workers = [...state.tasks.values()]
    .filter(({ role, attempts }) => role === 'researcher' && attempts.length > 0)
    .map(({ id }) => {
      const isOwn = ({ task }: { task: string }): boolean => task === id
      const accepted = acceptedClaims(state).filter(isOwn)
      return {
        task: id,
        searches: searchesOf(state).filter(isOwn).length,
        repeatedSearches: repeated.filter(isOwn).length,
        accepted: accepted.length,
        unique: accepted.filter(isUnique).length,
      }
    })
  const disputes = [...disagreementsOf(state).values()].flat().map(({ claims }) => `${claims.toSorted()}`)
  return { repeatedSearches: repeated.length, contradictions: new Set(disputes).size, workers }
}

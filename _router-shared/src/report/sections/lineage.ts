// The candidates as a tree of parents.
import { oneLine } from '../../text.ts'
import { type CandidateState, withParents } from '../../ultra/ledger/state.ts'
import { scoreText } from '../../ultra/objectives/kind.ts'
import { type Block, faint, type Inline, jump, type Lineage, present, type Section, strong } from '../document.ts'
import { builtOn } from '../figures.ts'
import { candidateAnchor, fateBadge, idsText, type View } from '../view.ts'

const UNFOLDED = 40
const MOST_CANDIDATES = 2000
const BASELINE = 0

export function lineageSection(view: View): Section {
  const { state, say } = view
  const title = say('lineage')
  const candidates = state.candidates.slice(0, MOST_CANDIDATES)
  if (candidates.length === 0) return { title, blocks: [] }
  const children = new Map<number, CandidateState[]>()
  const descendants = new Map<number, number>()
  const weightOf = ({ id, status }: CandidateState): number =>
    (descendants.get(id) ?? 0) + (status === 'kept' ? 0.5 : 0)
  for (const candidate of candidates.toReversed()) {
    const parent = builtOn(candidate).at(-1) ?? BASELINE
    if (!children.get(parent)?.push(candidate)) children.set(parent, [candidate])
    descendants.set(parent, (descendants.get(parent) ?? 0) + (descendants.get(candidate.id) ?? 0) + 1)
  }

  /** A line goes on with the child that led furthest, so that a long chain is not indented at each step. */
  function lineFrom(first?: CandidateState): Lineage {
    const line: Lineage = []
    let node = first
    do {
      const own = children.get(node?.id ?? BASELINE)?.toReversed() ?? []
      const next = own.toSorted((a, b) => weightOf(b) - weightOf(a)).find(child => weightOf(child) > 0)
      line.push({
        label: node ? labelOf(view, node) : strong(say('baseline')),
        tone: node ? fateBadge(view, node).tone : 'plain',
        branches: own.filter(child => child !== next).map(lineFrom),
      })
      node = next
    } while (node)
    return line
  }

  const blocks = (): Block[] =>
    present<Block>(
      { type: 'note', text: say('lineage.note') },
      { type: 'lineage', line: lineFrom() },
      state.candidates.length > candidates.length && {
        type: 'note',
        text: say('more', state.candidates.length - candidates.length),
      },
    )
  const folded: Block = { type: 'fold', title: say('lineage.all', candidates.length), anchor: 'lineage', blocks }
  return { title, blocks: candidates.length > UNFOLDED ? [folded] : blocks() }
}

function labelOf(view: View, candidate: CandidateState): Inline {
  const { state, say } = view
  const { id, title, score } = candidate
  const parents = builtOn(candidate)
  const parent = state.candidates[(parents.at(-1) ?? BASELINE) - 1]
  const inherited = new Set(parent && [...withParents(parent), ...builtOn(parent)])
  const others = parents.filter(each => !inherited.has(each))
  const notes = present<string>(
    fateBadge(view, candidate).text,
    scoreText(state, score),
    others.length && say('lineage.also', idsText(others)),
  )
  return [jump(`#${id} ${oneLine(view.phrase(title), 80)}`, candidateAnchor(id)), faint(notes.join(say('comma')))]
}

// What earlier questions in this workspace found. It is only offered: a claim that is handed in again is checked again.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { bullets, clip, oneLine } from '../../../text.ts'
import { SOURCES } from '../../ledger/files.ts'
import { holdsFile, listRuns, readIfWhole } from '../../ledger/runs.ts'
import type { Run } from '../../run.ts'
import { rankByWords, wordsOf } from '../../web/relevance.ts'
import type { Inputs } from '../../workers/briefing.ts'
import { runDir } from '../../workspace/layout.ts'
import { acceptedClaims, type Claim, isFromWeb, questionsOf } from './claims.ts'
import { scriptsOf } from './experiments.ts'

const RUNS_READ = 20
const CLAIMS_OFFERED = 8
/** A claim is offered if it holds so many of a new question's longer words or, with its own question, this share. */
const RELATED_WORDS = 2
const RELATED_SHARE = 0.4
const SCRIPTS_SHOWN = 1500

interface EarlierClaim extends Claim {
  dir: string
  day: string
  /** All that it is found by. */
  about: string
}

function claimsIn(dir: string): EarlierClaim[] {
  const state = readIfWhole(dir)
  if (state?.brief.kind !== 'question') return []
  const day = new Date(state.startedAt).toISOString().slice(0, 10)
  return acceptedClaims(state).map(claim => {
    const about = [questionsOf(state)[claim.question], claim.text, claim.title].join(' ')
    return { ...claim, dir, day: claim.fetched ?? day, about }
  })
}

function relatedClaims({ state, workspace: { root } }: Run): EarlierClaim[] {
  const dirs = listRuns(root).flatMap(id => (id === state.id ? [] : runDir(root, id)))
  const wanted = questionsOf(state).map(question => wordsOf(question).filter(word => Buffer.byteLength(word) > 3))
  const shared = (words: string[], text: string): number =>
    words.filter(word => text.toLowerCase().includes(word)).length
  const isRelated = ({ about, text }: EarlierClaim): boolean =>
    wanted.some(
      words =>
        shared(words, text) >= RELATED_WORDS || shared(words, about) >= Math.max(1, RELATED_SHARE * words.length),
    )
  const related = dirs
    .filter(dir => existsSync(join(dir, SOURCES)))
    .slice(0, RUNS_READ)
    .flatMap(claimsIn)
    .filter(claim => isRelated(claim) && (state.terms.web !== 'none' || !isFromWeb(claim)))
  const distinct = related.filter(claim => claim === related.find(other => other.quote === claim.quote))
  const texts = distinct.map(claim => claim.about)
  const rankings = wanted.map(words => rankByWords(texts, words.join(' ')))
  // Each question's best comes before any question's second best.
  const inTurns = texts.flatMap((_, rank) => rankings.flatMap(ranking => ranking[rank] ?? []))
  return [...new Set(inTurns)].slice(0, CLAIMS_OFFERED).flatMap(index => distinct[index] ?? [])
}

function offer(run: Run): Inputs {
  const claims = relatedClaims(run)
  for (const claim of claims.filter(isFromWeb)) run.pages?.offer(claim.source, claim.dir)
  const lines = claims.map(
    ({ day, text, source, quote }) => `(${day}) ${oneLine(text, 300)}\n  ${source}: ${JSON.stringify(quote)}`,
  )
  const measured = claims.filter(claim => claim.evidence === 'experiment' && holdsFile(claim.dir, claim.source))
  return {
    'From earlier runs. Hand in again what helps; read or run it anew if it may have changed, as any experiment must be':
      bullets(lines),
    'Their scripts': clip([...new Set(measured.map(claim => scriptsOf(claim, [claim])))].join('\n'), SCRIPTS_SHOWN),
  }
}

/** Gives the part of a researcher's brief. The runs are read when it is first asked for, once the questions are fixed. */
export function earlierFindings(run: Run): () => Inputs {
  let inputs: Inputs | undefined
  return () => {
    inputs ??= offer(run)
    return inputs
  }
}

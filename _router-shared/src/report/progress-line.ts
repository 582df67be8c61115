// A run's events as lines on a terminal.
import type { Reason } from '../messages/reason.ts'
import { oneLine } from '../text.ts'
import type { Logged } from '../ultra/ledger/events.ts'
import type { RunState } from '../ultra/ledger/state.ts'
import { kindOf, scoreText } from '../ultra/objectives/kind.ts'
import { present } from './document.ts'
import { isCombination } from './figures.ts'
import { objectiveFacts } from './sections/terms.ts'
import { outcomeOf, stopText } from './sections/verdict.ts'
import { factLine, idsText, standingText, type View, viewOf } from './view.ts'

const LONGEST = 300

/** A line, or for the objective a few, free of control characters. What happens within a step is indented. */
export function progressLine(event: Logged, state: RunState): string | undefined {
  const view = viewOf(state, { surface: 'cli' })
  if (event.type === 'objective.fixed') {
    return objectiveFacts(view)
      .map(fact => `  ${oneLine(factLine(view, fact), LONGEST)}`)
      .join('\n')
  }
  const step = stepOf(event, view)
  const parts = step ?? detailOf(event, view)
  const worded = parts?.map(part => (typeof part === 'object' ? view.word(part) : part))
  return worded && (step ? '' : '  ') + oneLine(present<string>(...worded).join(view.say('colon')), LONGEST)
}

type Parts = (string | Reason | undefined)[] | undefined

function stepOf(event: Logged, view: View): Parts {
  const { say } = view
  switch (event.type) {
    case 'run.resumed':
      return [say('line.resumed')]
    case 'run.paused':
      return [
        `${say('status.paused')} · ${say(`pause.${event.cause}`)}`,
        event.detail.code === `pause.${event.cause}` ? undefined : event.detail,
      ]
    case 'brief.revised':
      return [say('line.revised')]
    case 'steer.added':
      return [say('steer'), event.text]
    case 'orchestrator.plan.created': {
      const { round, phase, tasks, note } = event.plan
      const researchers = tasks.filter(task => task.role === 'researcher').length
      if (phase === 'survey') return view.state.plans.size === 1 ? [say('line.survey')] : undefined
      if (researchers === 0) return undefined
      const line = say('line.round', round, researchers)
      return [note ? `${line} · ${view.word(note)}` : line]
    }
    case 'objective.amended':
      return [say('amendments'), event.reasons.map(view.word).join(say('semicolon'))]
    case 'baseline.renewed':
      return [say('line.renewed')]
    case 'paths.unlocked':
      return [say('unlock'), event.paths.join(say('comma'))]
    case 'round.ended':
      return [say('line.roundEnded', event.summary.round), standingText(view)]
    case 'climb.ended':
      return [say('line.climbEnded', stopText(view, event))]
    case 'climb.reopened':
      return [say('reopened'), event.why]
    case 'verify.planned':
      return event.finalists.length > 0 ? [say('line.verify')] : undefined
    case 'result.reached': {
      const { status, headline } = outcomeOf(view, event.ending)
      return [`${status} · ${headline}`, event.ending.reason]
    }
    case 'apply.finished':
      return [say('line.written')]
    case 'apply.withheld':
      return [say('line.withheld'), event.reason]
    default:
      return undefined
  }
}

function detailOf(event: Logged, view: View): Parts {
  const { state, say } = view
  switch (event.type) {
    case 'lane.probed':
      return event.problem ? [say('line.slow', event.lane, event.endpoint), event.problem] : undefined
    case 'objective.refused':
      return [say('objective.refused'), event.problems.map(view.word).join(say('semicolon'))]
    case 'orchestrator.task.failed': {
      const line = `${event.task} ${say(`task.${event.status}`)}`
      return [event.result ? line : say('aside', line, say('line.retry')), event.problem]
    }
    case 'orchestrator.artifact.accepted':
    case 'orchestrator.artifact.rejected': {
      if (!('candidate' in event)) return view.kind.progressLine?.(view, event)
      const title = oneLine(view.phrase(state.candidates[event.candidate - 1]?.title ?? ''), 70)
      const fate = present<string>(say(`fate.${event.fate}`), scoreText(state, event.score)).join(' ')
      return [`#${event.candidate} ${title} → ${fate}`, view.word(event.reason)]
    }
    case 'orchestrator.gate.failed':
      if (!isCombination(state, event.candidates)) return undefined
      return [`${idsText(event.candidates)} → ${say('fate.guard')}`, event.reason]
    case 'verify.finished': {
      if (!kindOf(state).checks) return undefined
      const { kept, failed } = event.verification
      return [
        `${idsText(kept)} → ${say(failed ? 'ruledOut' : 'line.stands')}`,
        failed ?? view.kind.measured?.(view, event.verification),
      ]
    }
    default:
      return view.kind.progressLine?.(view, event)
  }
}

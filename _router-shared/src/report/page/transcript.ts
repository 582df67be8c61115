// A worker's transcript: its words in plain view, and each message and tool call on a line that opens.
import { oneLine } from '../../text.ts'
import { stepsIn, type TranscriptStep } from '../transcripts.ts'
import type { View } from '../view.ts'
import { details, escapeHtml, prose, tag } from './markup.ts'

const PREVIEW_CHARACTERS = 160

export function transcriptHtml(stored: string, { say }: View, clean: (text: string) => string): string {
  const steps = stepsIn(stored)
  const results = new Map(steps.flatMap(step => (step.kind === 'result' ? [[step.id, step]] : [])))
  const text = (typed: string): string => escapeHtml(clean(typed))
  const line = (name: string, preview: string): string =>
    tag('b', text(name)) + tag('span', escapeHtml(oneLine(clean(preview), PREVIEW_CHARACTERS)))
  const field = (name: string, value: string): string => tag('small', text(name)) + tag('pre', text(value))

  function stepHtml(step: TranscriptStep): string {
    switch (step.kind) {
      case 'answer':
        return prose(clean(step.text))
      case 'error':
        return tag('p', text(say('transcript.broke', oneLine(step.text, 400))), 'broke')
      case 'prompt':
      case 'thought':
        return details(line(say(`transcript.${step.kind}`), step.text), tag('pre', text(step.text)), 'step')
      case 'call': {
        const result = results.get(step.id)
        const fields = Object.entries(step.args).map(([name, value]) => field(name, value))
        const output = result ? field(say('transcript.output'), result.text) : ''
        const tone = !result ? 'live' : result.failed ? 'bad' : 'good'
        return details(
          line(step.name, Object.values(step.args)[0] ?? ''),
          fields.join('') + output,
          `step call ${tone}`,
        )
      }
      case 'result':
        return ''
    }
  }

  return tag('div', steps.map(stepHtml).join(''), 'transcript')
}

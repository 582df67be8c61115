// router-trio classify: shows how a preset would route a message.
import { text as readText } from 'node:stream/consumers'
import { classify } from '../routing/classify.ts'
import { isPresetId, PRESET_IDS, PRESETS, type PresetId } from '../routing/tiers.ts'
import { defineCommand } from './command.ts'
import { EXIT, type ExitCode, UsageError } from './exit.ts'

function route(text: string, preset: PresetId) {
  const { class: found, why } = classify(text)
  return { class: found, tier: PRESETS[preset][found], why }
}

// Checked by hand: loading the schema validator would double this command's start.
function textOf(line: string): string | undefined {
  try {
    const { text } = JSON.parse(line)
    return typeof text === 'string' ? text : undefined
  } catch {
    return undefined
  }
}

/** A bad line gets an error in its place, so that answers stay in step with messages. */
function routeLines(input: string, preset: PresetId): ExitCode {
  let exitCode: ExitCode = EXIT.done
  for (const [index, line] of input.split('\n').entries()) {
    if (!line.trim()) continue
    const text = textOf(line.trim())
    if (text === undefined) {
      const error = `line ${index + 1} is not a JSON object with a "text" string; write each line as {"text": "…"}`
      console.error(`router-trio: ${error}`)
      console.log(JSON.stringify({ error }))
      exitCode = EXIT.failed
    } else console.log(JSON.stringify(route(text, preset)))
  }
  return exitCode
}

async function readInput(operands: string[]): Promise<string> {
  if (operands.length > 0) return operands.join(' ')
  if (process.stdin.isTTY) throw new UsageError('no message given: pass it as TEXT or pipe it in')
  const input = await readText(process.stdin)
  if (input.startsWith('\ufffd\ufffd')) throw new Error('standard input is not UTF-8 text; save it as UTF-8')
  return input
}

export default defineCommand({
  operands: '[TEXT]',
  details: 'Without TEXT, reads standard input. Makes no model request.',
  options: {
    preset: { type: 'string', value: 'ID', help: `one of ${PRESET_IDS.join(', ')} (default router-standard)` },
    jsonl: { type: 'boolean', help: 'read lines of {"text": …} and print a line of JSON for each' },
  },
  async run({ options: { preset = 'router-standard', jsonl }, operands, print }) {
    if (!isPresetId(preset)) throw new UsageError(`unknown preset "${preset}": use one of ${PRESET_IDS.join(', ')}`)
    const input = await readInput(operands)
    if (jsonl) return routeLines(input, preset)
    if (!input.trim()) throw new UsageError('the message is empty: pass it as TEXT or pipe it in')
    const routed = route(input, preset)
    print(routed, `${routed.class} -> ${routed.tier} (${routed.why})`)
    return EXIT.done
  },
})

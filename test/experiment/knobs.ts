// A suite of toy tasks, and a scripted model whose success on them depends on its prompt and on the width.
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { cliCommand, foreground } from '../rig/cli.ts'
import type { ModelRequest, Reply } from '../rig/mock-model.ts'
import { scratch } from '../rig/scratch.ts'
import { bash, call, dutyOf, paper, type Script, submit, workerReply, write } from '../rig/script.ts'

/** A researcher who is told this sets the knob rightly, if its approach is the one that suits the task. */
export const ADVICE = 'Read the label on the knob first.'
export const HIDDEN_WORDS = 'only-the-hidden-check-says-this'
const APPROACHES = ['First', 'Second', 'Third']

export function put(root: string, files: Record<string, string | Uint8Array>): string {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), content)
  }
  return root
}

export const knobTask = (folder: string, approach = 'First'): Record<string, string> => ({
  [`${folder}/task.yaml`]: `request: Add a feature that turns the knob in knob.sh to 7. (${approach})\nchecks: [sh test/seven.sh]\n`,
  [`${folder}/files/knob.sh`]: 'KNOB=0\n',
  [`${folder}/hidden/test/seven.sh`]: `# ${HIDDEN_WORDS}\n. ./knob.sh\ntest $KNOB = 7\n`,
})

const TURNED = 'set -e\n. ./knob.sh\ntest $KNOB = 7 || { echo unturned; exit 1; }\n'

const ensemble = (system: string, look: string): Script => ({
  brief: {},
  'define-criteria': () => [
    [write('test/turned.sh', TURNED)],
    [
      submit({
        criteria: [{ name: 'turned', command: 'sh test/turned.sh', quote: 'turns the knob', failsWith: 'unturned' }],
        guards: [],
        protect: [],
        sources: ['knob.sh'],
        plan: { notes: 'One knob.', leads: APPROACHES.slice(0, 1).map(title => ({ title, detail: 'Turn it.' })) },
      }),
    ],
  ],
  change({ lead, brief }) {
    // Past the librarian's one approach come the stock ones, which only a wider round reaches.
    const suits = brief.includes('(First)') === (lead === 'First')
    const edit = write('knob.sh', `KNOB=${suits && system.includes(ADVICE) ? 7 : 3}\n`)
    return [[paper(lead), bash(look), edit], [submit({ summary: 'Turned it.', lesson: 'It turns.' })]]
  },
})

/** One agent alone runs `alone` and stops. A researcher runs `look` first. */
export const knobModel =
  (alone = 'echo KNOB=3 > knob.sh', look = 'pwd') =>
  (request: ModelRequest): Reply | string => {
    const { system, toolNames, step, userTexts, body } = request
    if (body.max_tokens === 1) return 'ok'
    if (dutyOf(system)) return workerReply(ensemble(system, look), request)
    if (step > 0) return 'Done.'
    const brief = {
      task: userTexts.find(text => text.includes('turns the knob')),
      kind: 'criteria',
      size: 'M',
      caps: { maxRounds: 1 },
    }
    if (toolNames.includes('ultra_run')) return { toolCalls: [call('ultra_run', brief)] }
    return { toolCalls: [{ ...bash(alone), args: { command: alone, description: 'Work' } }] }
  }

export interface User {
  /** Their DSH home. */
  home: string
  start(cwd: string, ...args: string[]): ReturnType<typeof foreground>
}

export function userOf(modelUrl: string, env: Record<string, string> = {}): User {
  const [home, HOME] = [scratch('home'), scratch('user')]
  const launch = { home, modelUrl, env: { HOME, DEEPSEEK_API_KEY: 'key-of-the-experiment', ...env } }
  // The rig makes a folder in the home, and that must not look like the command's doing.
  cliCommand(launch, [])
  return { home, start: (cwd, ...args) => foreground(cliCommand(launch, args), cwd) }
}

// Researchers' experiments. Each is a script that runs as a check does, in a fresh copy of the project, so the
// engine can run it again before it accepts a claim about the output.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Type } from '@sinclair/typebox'
import pLimit from 'p-limit'
import { because, inEnglish } from '../../../messages/reason.ts'
import { argumentParser } from '../../../schema.ts'
import { closed } from '../../../shape.ts'
import { clip, fenced, oneLine } from '../../../text.ts'
import type { CheckResult, ReadCheck } from '../../checks/check.ts'
import type { Conditions } from '../../checks/trial.ts'
import type { Run } from '../../run.ts'
import type { EngineTool } from '../../workers/workers.ts'
import { quotes } from '../quotation.ts'
import type { Claim } from './claims.ts'
import { numbersAgain, RERUNS, reproduction } from './reproduction.ts'
import { type Cited, type Located, storeAround } from './sources.ts'
import { numbersOf, unsourcedNumbers } from './unsourced-facts.ts'

const DEFAULT_SECONDS = 120
/** A longer one is run again only after its researcher has left, whose time it would use up. */
const QUICK_SECONDS = 10
const OUTPUT_SHOWN = 8000
const CHANGES_NAMED = 3

const Arguments = closed({
  script: Type.String({ minLength: 1, maxLength: 8000 }),
  seconds: Type.Optional(
    Type.Number({ minimum: 1, maximum: 600, description: `Time limit, by default ${DEFAULT_SECONDS}` }),
  ),
})
const parseArguments = argumentParser(Arguments)

const [SHELL, EXTENSION] = process.platform === 'win32' ? ['PowerShell', 'ps1'] : ['bash', 'sh']
const scriptFile = (number: number): string => `experiments/${number}.${EXTENSION}`

export interface Experiments {
  tool: EngineTool
  /** Undefined if the claim cites no experiment. `quick` takes a slow one on trust. */
  locate(claim: Cited, patience: 'quick' | 'full'): Promise<Located | undefined>
  /** Resolves when none is running: a researcher that was cut off may have left one. */
  idle(): Promise<void>
}

export function openExperiments(run: Run): Experiments {
  const { state, checker } = run
  const conditions: Conditions = {
    setup: state.brief.setup,
    timeoutSeconds: DEFAULT_SECONDS,
    generatedFiles: [],
    isSealed: () => false,
    local: true,
    unreviewed: true,
  }
  const checks = new Map<number, ReadCheck>()
  const inTurn = pLimit(1)

  /** Run 0 is the researcher's own. The checker makes each only once. */
  async function runOf(number: number, rerun: number): Promise<CheckResult & { output: string }> {
    const trial = { tree: state.origin, check: checks.get(number) as ReadCheck }
    const [result] = (await inTurn(() => {
      // An unsealed worktree keeps ignored files, and a script must not depend on what another left.
      if (!checker.sealed) checker.discardWorktrees()
      return checker.run(`experiment-${number}-${rerun}`, [trial], conditions)
    })) as [CheckResult]
    return { ...result, output: checker.output(result, Number.POSITIVE_INFINITY) }
  }

  async function runScript(args: unknown): Promise<{ text: string; endsTurn: boolean }> {
    const { script, seconds } = parseArguments(args)
    let number = 1
    while (existsSync(join(run.dir, scriptFile(number)))) number++
    run.save(scriptFile(number), `${script.trimEnd()}\n`)
    checks.set(number, { name: `experiment ${number}`, command: script, timeoutSeconds: seconds })
    const { output, problem } = await runOf(number, 0)
    const title = problem ? inEnglish(problem) : `experiment ${number}:`
    return { text: `${title}\n${clip(output, OUTPUT_SHOWN) || '(no output)'}`, endsTurn: false }
  }

  async function locate(number: number, { text, quote }: Cited, patience: 'quick' | 'full'): Promise<Located> {
    const source = scriptFile(number)
    const { command } = checks.get(number) as ReadCheck
    const { output, seconds, exitCode, touched = [] } = await runOf(number, 0)
    const { stored } = storeAround(run, output, quote) ?? {}
    if (!stored) return { source }
    if (quotes(command, quote)) return { source, problem: because('claim.inScript') }
    const stated = [quote, command, state.brief.task].flatMap(numbersOf)
    const [unmeasured] = unsourcedNumbers(text, stated, numbersOf(quote).map(Number))
    if (unmeasured) return { source, problem: because('claim.unmeasured', unmeasured) }
    if (patience === 'quick' && seconds > QUICK_SECONDS) return { source, evidence: 'experiment' }

    const reruns: string[] = []
    while (reruns.length < RERUNS.most) {
      reruns.push((await runOf(number, reruns.length + 1)).output)
      const reproduced = reproduction(output, stored, reruns)
      if (!reproduced) continue
      const files = new Set(await run.workspace.list(state.origin))
      const changed = touched.filter(path => files.has(path)).slice(0, CHANGES_NAMED)
      return { source, evidence: 'experiment', stored, reproduced: { ...reproduced, exitCode, changed } }
    }
    const instead = reruns.map(rerun => oneLine(numbersAgain(output, stored, rerun)?.join(' ') ?? '–', 40))
    return { source, problem: because('claim.notReproduced', instead) }
  }

  return {
    tool: {
      name: 'run_experiment',
      description: `Run a ${SHELL} script in a fresh copy of the project. Nothing that it writes reaches the next one.`,
      parameters: Arguments,
      run: runScript,
    },
    idle: () => inTurn(() => {}),
    async locate(claim, patience) {
      const number = Number(/^experiments?\W*(\d+)(\.\w+)?$/i.exec(claim.source.trim())?.[1])
      if (!number) return undefined
      return checks.has(number) ? locate(number, claim, patience) : { problem: because('claim.notRun') }
    },
  }
}

/** For a reviewer: the script of each experiment that these claims cite. */
export function scriptsOf({ dir }: Pick<Run, 'dir'>, claims: Claim[]): string {
  const files = new Set(claims.flatMap(({ evidence, source }) => (evidence === 'experiment' ? source : [])))
  return [...files].map(file => `${file}\n${fenced(readFileSync(join(dir, file), 'utf8'))}`).join('\n')
}

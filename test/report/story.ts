// Writes a run folder event by event, as the engine would, on a clock of its own.
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { DEFAULT_CAPS } from '../../_router-shared/src/config/pools-schema.ts'
import { mapLanes } from '../../_router-shared/src/lanes/endpoint.ts'
import { languageOf } from '../../_router-shared/src/messages/catalogue.ts'
import { verbatim } from '../../_router-shared/src/messages/reason.ts'
import { FORMAT } from '../../_router-shared/src/ultra/ledger/events.ts'
import { diffFile, paperFile } from '../../_router-shared/src/ultra/ledger/files.ts'
import { logFile } from '../../_router-shared/src/ultra/ledger/log.ts'
import { fromLogLine, toLogLine } from '../../_router-shared/src/ultra/ledger/log-line.ts'
import { applyEvent, initialState } from '../../_router-shared/src/ultra/ledger/replay.ts'
import { gitDir, runDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { scratch } from '../rig/scratch.ts'

const MODELS = { scout: 'small', work: 'small', pro: 'large' }
const laneOf = role => ({ librarian: 'scout', researcher: 'work' })[role] ?? 'pro'

export const TERMS = {
  caps: DEFAULT_CAPS,
  apply: 'auto',
  web: 'search',
  runner: 'local',
  lanes: mapLanes(lane => ({ source: 'static', endpoints: [`${MODELS[lane]} @ scripted`] })),
}

export class Story {
  at = Date.UTC(2027, 0, 2, 6)
  events = []
  state
  /** Called after each event, as the engine calls the report writer. */
  onEvent

  constructor({ root = scratch('report'), id = '20270102-060000-a1b2' } = {}) {
    Object.assign(this, { root, id, dir: runDir(root, id) })
    for (const dir of [this.dir, gitDir(root, id)]) mkdirSync(dir, { recursive: true })
  }

  log(type, fields = {}) {
    const line = toLogLine({ seq: this.events.length + 1, at: this.at, run: this.id, type, ...fields })
    appendFileSync(logFile(this.dir), line)
    const event = fromLogLine(line)
    this.events.push(event)
    if (this.state) applyEvent(this.state, event)
    else this.state = initialState(event)
    this.onEvent?.(event, this.state)
    return this
  }

  write(file, text) {
    mkdirSync(dirname(join(this.dir, file)), { recursive: true })
    writeFileSync(join(this.dir, file), text)
  }

  start(brief, terms = {}) {
    const language = languageOf(brief.task)
    return this.log('run.started', {
      format: FORMAT,
      brief,
      language,
      terms: { ...TERMS, ...terms },
      snapshot: 't0',
      origin: 't0',
    })
  }

  /** Workers that start together. Each spends 1,000 input, 200 output and 3,000 cached tokens for every second. */
  work(phase, round, role, workers) {
    const after = this.previous ?? []
    const tasks = workers.map(({ title }, index) => ({
      id: `${role}-${this.state.tasks.size + index + 1}`,
      role,
      reason: verbatim(`An independent ${role}`),
      lead: title && { title, detail: '' },
      after,
    }))
    this.log('phase.entered', { phase })
    this.log('orchestrator.plan.created', { plan: { id: tasks[0].id, phase, round, base: this.state.kept, tasks } })
    const steps = workers.flatMap(
      ({ seconds, failsAfter, negativeResults = [], model = MODELS[laneOf(role)] }, index) => {
        const task = tasks[index].id
        const usage = { input: seconds * 1000, output: seconds * 200, cached: seconds * 3000 }
        const dispatch = [
          'orchestrator.task.dispatched',
          { task, role, lane: laneOf(role), endpoint: 'scripted', model },
        ]
        const result = { status: 'completed', output: {}, limitations: [], negativeResults, usage }
        const failure = [
          'orchestrator.task.failed',
          { task, role, status: 'tool_failure', problem: verbatim('HTTP 500') },
        ]
        return [
          [0, ...dispatch],
          ...(failsAfter
            ? [
                [failsAfter, ...failure],
                [failsAfter, ...dispatch],
              ]
            : []),
          [seconds, 'task.spent', { task, usage }],
          [seconds, 'orchestrator.task.completed', { task, role, status: 'completed', result }],
        ]
      },
    )
    const start = this.at
    for (const [seconds, type, fields] of steps.sort((a, b) => a[0] - b[0])) {
      this.at = start + seconds * 1000
      this.log(type, fields)
    }
    this.previous = tasks.map(task => task.id)
    return this.previous
  }

  candidate({
    round,
    task,
    title,
    parents = [],
    lesson = '',
    file = 'src/parse.js',
    paper,
    diff,
    output = 'METRIC parse=1\n',
  }) {
    const id = this.state.candidates.length + 1
    this.write(paperFile(id), paper ?? `## Method\n\n${title}.\n\n- Profile first\n- Change \`${file}\` only\n`)
    this.write(diffFile(id), diff ?? diffOf(file))
    const change = { parentTree: 't0', tree: `t${id}`, files: [file], added: 2, removed: 1 }
    this.log('candidate.frozen', {
      candidate: { id, task, round, title, summary: `${title}.`, parents, claimed: {}, ...change },
      lesson,
    })
    const log = `candidates/${id}/v1.guard.1.log`
    this.write(log, output)
    this.log('checks.finished', {
      job: `c${id}`,
      results: { [`c${id}.v1.guard.1`]: { passed: true, seconds: 1, log } },
    })
    return id
  }

  rule(candidate, ruling) {
    return this.log(`orchestrator.artifact.${ruling.fate === 'kept' ? 'accepted' : 'rejected'}`, {
      candidate,
      ...ruling,
    })
  }
}

export const diffOf = file => `diff --git a/${file} b/${file}
--- a/${file}
+++ b/${file}
@@ -8,3 +8,4 @@
 export function next(text, at) {
-  return new RegExp(TOKEN).exec(text.slice(at))
+  TOKEN.lastIndex = at
+  return TOKEN.exec(text)
 }
`

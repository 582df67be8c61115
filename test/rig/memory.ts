// The engine on a project that is held in memory, whose checks are functions. A run takes milliseconds, so that the
// rules of a verified result can be tried thousands of times. Git and real processes have tests of their own.
import { createHash } from 'node:crypto'
import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { applyResult, undoResult } from '../../_router-shared/src/app/apply-and-undo.ts'
import { chooseInOpened, resumeOpened, startInWorkspace } from '../../_router-shared/src/app/start.ts'
import { checkedBrief } from '../../_router-shared/src/config/terms.ts'
import { summaryJson } from '../../_router-shared/src/report/summary-json.ts'
import { finalSummary } from '../../_router-shared/src/report/text.ts'
import { openChecker } from '../../_router-shared/src/ultra/checks/checker.ts'
import { openLedger } from '../../_router-shared/src/ultra/ledger/ledger.ts'
import { readRun } from '../../_router-shared/src/ultra/ledger/log.ts'
import { runDir } from '../../_router-shared/src/ultra/workspace/layout.ts'
import { portsFor, scriptedWorkers } from './engine.ts'

/** By path. `null` removes a file. */
export type Files = Record<string, string | null>

/** Each gives its output, or an exit code with it. */
export type Commands = Record<string, (files: Files, env: Record<string, string>) => string | [number, string]>

const PARENT = mkdtempSync(join(existsSync('/dev/shm') ? '/dev/shm' : tmpdir(), 'router-trio-'))
process.once('exit', () => rmSync(PARENT, { recursive: true, force: true }))

export const withEdits = (files: Files, edits: Files): Files =>
  Object.fromEntries(
    Object.entries({ ...files, ...edits })
      .filter(([, text]) => text !== null)
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  )

/** Merges whole files: two different edits to one file conflict. */
function memoryWorkspace(root, user, slots) {
  const trees = new Map<string, Files>()
  function store(files, edits = {}) {
    const whole = withEdits(files, edits)
    const id = createHash('sha1').update(JSON.stringify(whole)).digest('hex')
    trees.set(id, whole)
    return id
  }
  const pick = (files, paths) => Object.fromEntries(paths.map(path => [path, files[path] ?? null]))
  function changed({ from, to }) {
    const [before, after] = [trees.get(from), trees.get(to)]
    return Object.keys({ ...before, ...after }).filter(path => before[path] !== after[path])
  }
  const clashes = (files, change) =>
    changed(change).filter(path => ![change.from, change.to].some(tree => trees.get(tree)[path] === files[path]))
  const editsOf = change => pick(trees.get(change.to), changed(change))
  return {
    root,
    filesOf: tree => trees.get(tree),
    snapshot: async () => store(user.files),
    list: async tree => Object.keys(trees.get(tree)),
    entries: async tree => new Map(Object.entries(trees.get(tree)).map(([path, id]) => [path, { id }])),
    read: async (tree, path) => (path in trees.get(tree) ? Buffer.from(trees.get(tree)[path]) : undefined),
    withFiles: async (tree, files) =>
      store(
        trees.get(tree),
        Object.fromEntries(Object.entries(files).map(([path, bytes]) => [path, bytes?.toString() ?? null])),
      ),
    withUsersFiles: async (tree, paths) => store(trees.get(tree), pick(user.files, paths)),
    merge: async (onto, change) =>
      clashes(trees.get(onto), change).length > 0 ? undefined : store(trees.get(onto), editsOf(change)),
    async diff(from, to) {
      const [before, after] = [trees.get(from), trees.get(to)]
      const paths = changed({ from, to })
      const statusOf = path => (!(path in before) ? 'added' : path in after ? 'changed' : 'removed')
      return {
        patch: paths.map(path => `${statusOf(path)} ${path}\n-${before[path] ?? ''}\n+${after[path] ?? ''}\n`).join(''),
        files: paths.map(path => ({ path, status: statusOf(path), added: 1, removed: 1 })),
      }
    },
    async apply(change) {
      const conflicts = clashes(user.files, change)
      if (conflicts.length === 0) user.files = withEdits(user.files, editsOf(change))
      return { applied: conflicts.length === 0, conflicts }
    },
    async checkout(slot, tree) {
      slots.set(`/${slot}`, trees.get(tree))
      return { dir: `/${slot}`, env: {} }
    },
    freeze: async slot => store(slots.get(`/${slot}`)),
    head: async () => ({ branch: user.branch, busy: user.busy }),
    before: async () => ({ newFolders: [], removed: [] }),
    changedIgnoredFiles: () => [],
    executables: async () => [],
    ignoredPaths: async () => [],
    ignoredFilesStamp: async () => user.inputs,
    async pin() {},
    async writePatch() {},
    async removeWorktrees() {},
  }
}

/** A project and one run on it. Writing the text `REMOVE` removes a file. */
export function memoryRun(files: Files, commands: Commands, script, { seconds = 0.5, file, ...options } = {}) {
  const root = mkdtempSync(join(PARENT, 'run-'))
  const dir = runDir(root, 'run')
  const user = { files: withEdits(files, {}), branch: 'main', busy: false, inputs: 'first' }
  const slots = new Map<string, Files>()
  const workspace = memoryWorkspace(root, user, slots)
  const shell = {
    slots: 1,
    remote: false,
    run: async job =>
      job.commands.map(({ line, dir: slot, env, timeoutSeconds }) => {
        const answer = commands[line]?.(slots.get(slot), env, timeoutSeconds) ?? [127, 'not found']
        const [exitCode, stdout] = typeof answer === 'string' ? [0, answer] : answer
        return { exitCode, stdout, stderr: '', seconds, timedOut: exitCode === null, denied: false, truncated: false }
      }),
  }
  function putFile(file, content) {
    const [, slot, path] = /^(\/[^/]+)\/(.*)$/.exec(file)
    slots.set(slot, withEdits(slots.get(slot), { [path]: content === 'REMOVE' ? null : content }))
  }
  const portsWith = more =>
    portsFor(root, script, { shell, workers: scriptedWorkers(script, putFile), ...options, ...more })
  const open = async (listen = () => {}) => ({ ...(await openLedger(dir, listen)), workspace })
  const never = new AbortController().signal

  async function act(action) {
    const opened = await open()
    return action({ ...opened, checker: openChecker(opened, workspace, { local: shell }, never) }).finally(opened.close)
  }

  const run = {
    dir,
    user,
    filesOf: workspace.filesOf,
    /** As its last worker left it. */
    folderOf: slot => slots.get(`/${slot}`),
    get state() {
      return readRun(dir)
    },
    get json() {
      return summaryJson(run.state)
    },
    get summary() {
      return finalSummary(run.state)
    },
    edit: edits => Object.assign(user, { files: withEdits(user.files, edits) }),
    /** Starts the run or resumes it, until it ends or pauses. */
    async drive(more = {}, stop = never) {
      const ports = portsWith(more)
      const opened = existsSync(dir) && (await open(ports.listen))
      const begin = async () =>
        opened
          ? resumeOpened(ports, opened)
          : startInWorkspace(ports, 'run', file?.brief ?? checkedBrief(script.brief), workspace, file)
      const driver = await begin().catch(async error => {
        if (opened) await opened.close()
        throw error
      })
      await driver.drive(stop)
      return run
    },
    act,
    async choose(candidate, more = {}) {
      const opened = await open()
      const driver = await chooseInOpened(portsWith(more), opened, { candidate }).catch(async error => {
        await opened.close()
        throw error
      })
      await driver.drive(never)
      return run
    },
    apply: () => act(applyResult),
    undo: () => act(undoResult),
    remove: () => rmSync(root, { recursive: true }),
  }
  return run
}

// The router-trio command: picks a subcommand and reports how it ended. Each loads on demand, so none slows another.
import { version } from '../../../package.json'
import { type CliCommand, columns, runCommand } from './command.ts'
import { EXIT, type ExitCode, exitCodeFor, UsageError } from './exit.ts'
import { followNpmStart } from './pinned-home.ts'

/** Each file default-exports a `defineCommand({…})`. */
const COMMANDS: Record<string, { summary: string; load(): Promise<{ default: CliCommand }> }> = {
  install: { summary: 'Install or upgrade the presets in the DSH home', load: () => import('./install.ts') },
  uninstall: { summary: 'Take back what install added', load: () => import('./uninstall.ts') },
  doctor: {
    summary: 'Show that the presets and a run work on your DSH, or why not',
    load: () => import('./doctor.ts'),
  },
  classify: { summary: 'Show how a message would be routed', load: () => import('./classify.ts') },
  run: { summary: 'Carry out a task in a headless DSH', load: () => import('./run.ts') },
  status: { summary: 'Show where a run is', load: () => import('./status.ts') },
  steer: { summary: "Give your words to a run's workers", load: () => import('./steer.ts') },
  stop: { summary: 'Pause a run in another terminal or in DSH', load: () => import('./stop.ts') },
  resume: { summary: 'Go on with a stopped, crashed or capped run', load: () => import('./resume.ts') },
  apply: { summary: "Put a run's result into the workspace, or on a git branch", load: () => import('./apply.ts') },
  undo: { summary: "Take a run's changes out again", load: () => import('./undo.ts') },
  clean: { summary: "Remove old runs' bulk and keep their reports", load: () => import('./clean.ts') },
  runs: { summary: "List a workspace's ultra runs, or compare their sizes", load: () => import('./runs.ts') },
  report: { summary: "Show a run's result and redraw its report", load: () => import('./report.ts') },
  experiment: {
    summary: 'Compare presets, pools or roles on a suite of tasks',
    load: () => import('./experiment.ts'),
  },
  roles: { summary: 'Check a roles folder, or copy built-in prompts into it', load: () => import('./roles.ts') },
  lanes: { summary: 'Show which models serve each lane', load: () => import('./lanes.ts') },
}

const overview = (): string => `Usage: router-trio COMMAND [options]

Commands:
${columns(Object.entries(COMMANDS).map(([name, { summary }]) => [name, summary]))}

Every command takes --help and --json, and honours DSH_HOME (default ~/.dsh). -v or --version prints the version.`

const args = process.argv.slice(2)
const flags = args.includes('--') ? args.slice(0, args.indexOf('--')) : args
const json = flags.includes('--json')
const [first, second] = flags.filter(arg => !arg.startsWith('-'))
const name = first === 'help' ? (second ?? first) : first
const entry = name !== undefined && Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined

async function main(): Promise<ExitCode> {
  if (name !== undefined && entry) {
    // Installing is how someone moves on to a DSH of their own.
    if (name !== 'install') followNpmStart()
    const rest = args.toSpliced(args.indexOf(name), 1)
    if (first === 'help') rest[rest.indexOf(first)] = '--help'
    return runCommand(name, entry.summary, (await entry.load()).default, rest)
  }
  if (name !== undefined && name !== 'help') throw new UsageError(`unknown command "${name}"`)
  if (flags.includes('--version') || flags.includes('-v')) console.log(json ? JSON.stringify({ version }) : version)
  else if (name === 'help' || args.length === 0 || flags.includes('--help') || flags.includes('-h')) {
    console.log(json ? JSON.stringify({ help: overview() }) : overview())
  } else throw new UsageError('no command given')
  return EXIT.done
}

function fail(error: unknown): ExitCode {
  const message = error instanceof Error ? error.message : String(error)
  const exitCode = exitCodeFor(error)
  const hint = exitCode === EXIT.usage ? `\nSee: router-trio ${entry ? `${name} ` : ''}--help` : ''
  if (json) console.log(JSON.stringify({ error: message, exitCode }))
  else console.error(`router-trio: ${message}${hint}`)
  return exitCode
}

// A reader that has seen enough, such as `head`, closes the pipe: that is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') console.error(`router-trio: cannot write the output: ${error.message}`)
  process.exit(error.code === 'EPIPE' ? process.exitCode : EXIT.failed)
})

process.exitCode = await main().catch(fail)

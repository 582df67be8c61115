// What a command is: its options, described once for both parsing and --help, and the function that runs it.
import { parseArgs } from 'node:util'
import { EXIT, type ExitCode, UsageError } from './exit.ts'

/** `value` names a string option's argument in --help, as the ID of `--preset ID`. */
type Option = { type: 'boolean'; help: string } | { type: 'string'; value: string; help: string }
type Options = Record<string, Option>

export interface Invocation<O extends Options = Options> {
  options: { [Name in keyof O]?: O[Name] extends { type: 'string' } ? string : boolean }
  operands: string[]
  json: boolean
  /** Writes `data` as one line of JSON under --json, else `text`. Progress belongs on standard error. */
  print(data: unknown, text: string): void
}

export interface CliCommand<O extends Options = Options> {
  /** The operands as --help shows them, such as `[RUN]`. A command without this takes none. */
  operands?: string
  /** Shown by --help under the usage line. */
  details?: string
  options: O
  /** Returning nothing means `EXIT.done`. */
  // biome-ignore lint/suspicious/noConfusingVoidType: lets a command end without a return statement
  run(invocation: Invocation<O>): Promise<ExitCode | void> | ExitCode | void
}

/** Infers the types of `options` for `run`. */
export const defineCommand = <const O extends Options>(command: CliCommand<O>): CliCommand<O> => command

const COMMON: Options = {
  json: { type: 'boolean', help: 'print the result, or the error, as JSON' },
  help: { type: 'boolean', help: 'show this help' },
}

export function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length))
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join('\n')
}

function help(name: string, summary: string, command: CliCommand): string {
  const usage = ['Usage: router-trio', name, '[options]', command.operands].filter(Boolean).join(' ')
  const options = Object.entries({ ...command.options, ...COMMON }).map(([flag, option]): [string, string] => [
    option.type === 'string' ? `--${flag} ${option.value}` : `--${flag}`,
    option.help,
  ])
  return [usage, `${summary}.`, command.details, `Options:\n${columns(options)}`].filter(Boolean).join('\n\n')
}

function parse(command: CliCommand, args: string[]) {
  try {
    const options = { ...command.options, ...COMMON, help: { type: 'boolean', short: 'h' } } as const
    return parseArgs({ args, options, allowPositionals: command.operands !== undefined })
  } catch (error) {
    throw new UsageError((error as Error).message)
  }
}

export async function runCommand(
  name: string,
  summary: string,
  command: CliCommand,
  args: string[],
): Promise<ExitCode> {
  const { values, positionals } = parse(command, args)
  const options = values as Invocation['options']
  const json = options.json === true
  const print = (data: unknown, text: string): void => {
    process.stdout.write(`${json ? JSON.stringify(data) : text}\n`)
  }
  if (!options.help) return (await command.run({ options, operands: positionals, json, print })) ?? EXIT.done
  const text = help(name, summary, command)
  print({ help: text }, text)
  return EXIT.done
}

// A job as a batch script, which needs only bash and the usual Linux tools, and the results that the script leaves.
import { readdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { type Command, type CommandOutcome, MAX_OUTPUT_BYTES, shellWords } from '../shell.ts'
import { readReport, SUPERVISOR } from '../supervisor.ts'
import { RunnerError } from './cluster.ts'
import functions from './job.sh'

const quote = (...words: (string | number)[]): string => shellWords(words)

export function batchScript(folder: string, commands: Command[]): string {
  const runs = commands.map(({ line, dir, env, timeoutSeconds, collect = '' }, index) => {
    const argv = ['env', '--', ...Object.entries(env).map(pair => pair.join('=')), 'bash', '-c', line]
    return `run ${quote(index, dir, timeoutSeconds, collect, ...argv)}`
  })
  // One byte more than is kept shows that there was more.
  const settings = [`folder=${quote(folder)}`, `keep_bytes=${MAX_OUTPUT_BYTES + 1}`, `supervisor=${quote(SUPERVISOR)}`]
  return ['#!/bin/bash', functions, ...settings, 'begin', ...runs, 'finish', ''].join('\n')
}

/** A listing, because NFS remembers for a while that a name was missing. */
export const isFinished = async (folder: string): Promise<boolean> => (await readdir(folder)).includes('done')

/** The files are censored too, as they stay in the run's folder. */
export async function readOutcomes(
  folder: string,
  count: number,
  censor: (text: string) => string,
): Promise<CommandOutcome[]> {
  const done = join(folder, 'done')
  const files = await readdir(done)

  async function read(name: string): Promise<{ text: string; truncated: boolean }> {
    const bytes = await readFile(join(done, name))
    const printed = bytes.subarray(-MAX_OUTPUT_BYTES).toString()
    const text = censor(printed)
    const truncated = bytes.length > MAX_OUTPUT_BYTES
    if (text !== printed) await writeFile(join(done, name), truncated ? text.padStart(bytes.length) : text)
    return { text, truncated }
  }

  const outcomes: CommandOutcome[] = []
  for (let index = 0; index < count; index++) {
    const [stdout, stderr] = [await read(`${index}.stdout`), await read(`${index}.stderr`)]
    const collected = files.includes(`${index}.collected`) ? await read(`${index}.collected`) : undefined
    const ending = readReport((await read(`${index}.report`)).text)
    if (!ending) throw new RunnerError(`The results in ${done} are damaged. Remove that folder and resume the run.`)
    outcomes.push({
      ...ending,
      denied: false,
      stdout: stdout.text,
      stderr: stderr.text,
      truncated: stdout.truncated || stderr.truncated,
      ...(collected && !collected.truncated && { collected: collected.text }),
    })
  }
  return outcomes
}

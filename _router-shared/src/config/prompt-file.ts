// One prompt in a roles folder. Apart from the rest of that folder, so that a session's start loads little.
import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { inFile, readPlainText } from '../user-text.ts'

/** Stands for the prompt that the file replaces, as the running release has it. */
export const BUILT_IN = '{{built-in}}'
const MOST_BYTES = 64_000

export const readPrompt = (file: string): string =>
  inFile(file, () => {
    if (statSync(file).size > MOST_BYTES) throw new Error(`a prompt may have ${MOST_BYTES / 1000} kB at most`)
    const text = readPlainText(file)
      .replace(/<!--.*?-->\n?/gs, '')
      .replace(/\{\{\s*built[- _]?in\s*\}\}|^\{built-in\}$/gim, BUILT_IN)
      .trim()
    if (!text) throw new Error('it holds no prompt. Delete it to use the built-in one')
    if (/^---\n(\w+:.*\n)+/.test(text))
      throw new Error(
        "a duty's tools, objective and stop condition cannot be changed. Leave out the part between the --- lines",
      )
    // DSH would take it for one of its variables, and fail the worker.
    const [variable] = /\{\{.{0,30}/.exec(text.replaceAll(BUILT_IN, '')) ?? []
    if (variable)
      throw new Error(
        `"${variable}": only ${BUILT_IN} may stand in double braces. Write "{ {" for the braces themselves`,
      )
    return text
  })

export const withBuiltIn = (prompt: string, builtIn: string): string => prompt.split(BUILT_IN).join(builtIn.trim())

export function leadPromptIn(dir: string): string | undefined {
  const name = existsSync(join(dir, '/')) ? readdirSync(dir).find(each => each.toLowerCase() === 'lead.md') : undefined
  return name && readPrompt(join(dir, name))
}

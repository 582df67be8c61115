// Install and uninstall decide everything before they change anything, so a refusal leaves the home as it was.
import { existsSync, lstatSync, readdirSync, rmdirSync, rmSync } from 'node:fs'
import { relative } from 'node:path'
import { type Receipt, readReceipt } from './receipt.ts'
import { type TextFile, writeTextFile } from './text-file.ts'

export interface InstallPlan {
  home: string
  receipt: Receipt
  /** Each can be repeated after an interruption. */
  steps: (() => void)[]
  /** Sentences for the user. */
  notes: string[]
}

export const newPlan = (home: string): InstallPlan => ({ home, receipt: readReceipt(home), steps: [], notes: [] })

/** Adds to a file that is DSH's or the user's. */
export function planAddition(plan: InstallPlan, file: TextFile, text: string): void {
  if (!file.exists) plan.receipt.created.push(relative(plan.home, file.path))
  plan.steps.push(() => writeTextFile(file, text))
}

/** Takes an addition back, and the file too if it was made for nothing else. */
export function planRemoval(plan: InstallPlan, file: TextFile, text: string): void {
  const spent = text === '' && plan.receipt.created.includes(relative(plan.home, file.path))
  plan.steps.push(() => (spent ? rmSync(file.path, { force: true }) : writeTextFile(file, text)))
}

export function removeIfEmpty(dir: string): void {
  if (existsSync(dir) && readdirSync(dir).length === 0 && !lstatSync(dir).isSymbolicLink()) rmdirSync(dir)
}

/** `path`, or the first of `path.2`, `path.3`, … that is free. */
export function freePath(path: string): string {
  let free = path
  for (let number = 2; existsSync(free); number++) free = `${path}.${number}`
  return free
}

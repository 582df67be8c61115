// A held-out task that was made from a commit has its answer in the repository that it names.
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { isWithin } from '../ultra/workspace/layout.ts'
import { readTask, TASK_FILE, taskFolders } from './suite.ts'
import { repositoryAround } from './task-files.ts'

/** `paths` are a run's held-out ones, from `root`. Each may be a task or a folder of tasks. */
export async function historiesBehind(root: string, paths: string[]): Promise<string[]> {
  const tasks = paths
    .map(path => resolve(root, path))
    .flatMap(dir => [dir, ...taskFolders({ dir }, '.')])
    .filter(dir => existsSync(join(dir, TASK_FILE)))
    .map(readTask)
  const repositories = new Set(tasks.flatMap(({ commit, folder }) => (commit ? folder : [])))
  const around = await Promise.all([...repositories].map(repositoryAround))
  const places = around
    .flatMap(({ history, checkouts }) => [...checkouts, ...history])
    .filter(path => !isWithin(path, root) && !isWithin(path, homedir()))
  return [...new Set(places)].filter(path => !places.some(other => other !== path && isWithin(other, path)))
}

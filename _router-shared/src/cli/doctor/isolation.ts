// Whether commands can be sealed off on this machine, by the same probe that a run starts with.
import { rmdir } from 'node:fs/promises'
import { dirname } from 'node:path'
import { projectAt } from '../../app/project.ts'
import { because, inEnglish } from '../../messages/reason.ts'
import { probeSeal } from '../../ultra/checks/sealed/probe.ts'
import { inScratchDir } from '../host-check.ts'
import { type Diagnosis, ok, warn } from './diagnosis.ts'

export async function isolation(): Promise<Diagnosis> {
  const { problem } = await inScratchDir(async dir => {
    const project = projectAt(dir)
    const probed = await probeSeal(project, process.env as Record<string, string>)
    // The probe made this folder in the DSH home, unless a run has something in it.
    await rmdir(dirname(project.outside)).catch(() => {})
    return probed
  })
  if (problem === undefined)
    return ok('commands are sealed: private files, processes and network, at the path of the project')
  return warn(inEnglish(because('unsealed.refused', because('unsealed.what', problem))))
}

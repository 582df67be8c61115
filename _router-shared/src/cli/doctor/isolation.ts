// Whether commands can be sealed off on this machine, by the same probe that a run starts with.
import { projectAt } from '../../app/project.ts'
import { because, inEnglish } from '../../messages/reason.ts'
import { probeSeal } from '../../ultra/checks/sealed/probe.ts'
import { inScratchDir } from '../host-check.ts'
import { type Diagnosis, ok, warn } from './diagnosis.ts'

export async function isolation(): Promise<Diagnosis> {
  const { problem } = await inScratchDir(dir => probeSeal(projectAt(dir), process.env as Record<string, string>))
  if (problem === undefined)
    return ok('commands are sealed: private files, processes and network, at the path of the project')
  return warn(inEnglish(because('unsealed.refused', because('unsealed.what', problem))))
}

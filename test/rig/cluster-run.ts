// A metric run for the private Slurm of scripts/slurm.sh. Its score is a number in a file, so no noise decides it.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { temporaryFolder } from './runs.ts'
import { candidatesIn, paper, read, type Script, submit, write } from './script.ts'

export const needsSlurm = { skip: !process.env.ROUTER_TRIO_TEST_SLURM && 'no Slurm: run scripts/slurm.sh npm test' }

/** Each lead's new cost. The monitor turns down the lowest, unless it approves all. */
const COSTS: Record<string, number> = { Seventy: 70, Eighty: 80, Ninety: 90, Sixty: 60 }

/** `pause` is a line of shell that each measurement on the cluster runs after noting its start. */
export function clusterRun(root: string, { pause = '', approveAll = false, maxRounds = 1 } = {}) {
  const notes = temporaryFolder()
  writeFileSync(join(root, 'cost.txt'), '100\n')
  writeFileSync(
    join(root, 'measure.sh'),
    `cost=$(cat cost.txt); notes='${notes}'
echo "\${SLURM_JOB_ID:-local} $cost" >> "$notes/starts"
if [ -n "$SLURM_JOB_ID" ]; then env >> "$notes/environment"; ${pause || ':'}; fi
echo "cost=$cost"
`,
  )
  const metric = { name: 'cost', command: 'sh measure.sh', read: { from: 'line', key: 'cost' }, direction: 'minimize' }
  const guards = [{ name: 'a number', command: "grep -qx '[0-9][0-9]*' cost.txt" }]
  const leads = Object.keys(COSTS).map(title => ({ title, detail: 'Change cost.txt.' }))
  const script: Script = {
    brief: { task: 'Lower the cost as far as you can.', kind: 'metric', size: 'L', caps: { maxRounds } },
    'define-metric': () => [[submit({ metric, guards, protect: ['measure.sh'], sources: ['cost.txt'] })]],
    decomposition: () => [[submit({ notes: 'The cost is in cost.txt.', leads, shared: false, size: 'L' })]],
    change({ lead }) {
      const done = [submit({ summary: lead || 'Nothing.', lesson: 'Lower is better.' })]
      return COSTS[lead] ? [[read('cost.txt'), paper(lead)], [write('cost.txt', `${COSTS[lead]}\n`)], done] : [done]
    },
    audit({ brief }) {
      const verdict = ({ candidate, text }: { candidate: number; text: string }) => ({
        candidate,
        approve: approveAll || !text.includes('Sixty'),
        reason: 'Read the diff.',
      })
      return [[submit({ verdicts: candidatesIn(brief).map(verdict) })]]
    },
    attack: () => [
      [write('ultra-checks/where.sh', `echo "\${SLURM_JOB_ID:-local} verifier" >> '${notes}/starts'\n`)],
      [submit({ checks: [{ name: 'where', command: 'sh ultra-checks/where.sh' }], findings: [] })],
    ],
  }
  const noted = (name: string): string => (existsSync(join(notes, name)) ? readFileSync(join(notes, name), 'utf8') : '')
  return {
    script,
    notes,
    environment: () => noted('environment'),
    /** Every measurement so far: its job, or `local`, and the cost that it saw. */
    starts: () => [...noted('starts').matchAll(/^(\S+) (.*)\n/gm)].map(([, job, saw]) => ({ job, saw })),
  }
}

// The plugin that `router-trio doctor` adds to a DSH: it mounts the presets without a session, reports and exits.
import { writeFileSync } from 'node:fs'
import { PRESET_IDS } from '../routing/tiers.ts'
import { type Context, service } from './dsh/context.ts'

export interface MountReport {
  /** The host takes presets from a registry and ignores the folders. */
  registry: boolean
  defaultId: string
  /** Ours and the default, as far as the host lists them. */
  presets: Record<string, { problem?: string }>
}

interface ProbedPresets {
  readonly defaultId: string
  list(): Promise<{ id: string; broken?: string }[]>
  /** Only on a registry, which mounts each preset as it is registered and lists a failure as `broken`. */
  register?: unknown
  /** Only on a host that reads folders: mounts the preset as its first session would. */
  standingKeyFor(id: string): Promise<unknown>
}

export const name = 'router-trio-probe'
export const inject = ['loader', 'agentPresets']

async function tryPresets(host: ProbedPresets): Promise<MountReport> {
  const report: MountReport = { registry: typeof host.register === 'function', defaultId: host.defaultId, presets: {} }
  for (const { id, broken } of await host.list()) {
    if (![...PRESET_IDS, host.defaultId].includes(id)) continue
    try {
      if (!report.registry) await host.standingKeyFor(id)
      report.presets[id] = { problem: broken }
    } catch (error) {
      report.presets[id] = { problem: (error as Error).message }
    }
  }
  return report
}

export function apply(ctx: Context, { reportFile }: { reportFile: string }): void {
  // Not awaited: the loader settles only after this row has.
  void service<{ await(): Promise<void> }>(ctx, 'loader', 'await')
    .await()
    .then(
      async () => {
        writeFileSync(reportFile, JSON.stringify(await tryPresets(service<ProbedPresets>(ctx, 'agentPresets', 'list'))))
        // DSH's orderly stop. A real signal would end it abruptly on Windows.
        process.emit('SIGTERM')
      },
      // The host reports its own failure to start.
      () => {},
    )
}

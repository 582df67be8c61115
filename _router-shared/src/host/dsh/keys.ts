// Where the host keeps its providers' keys, which workers and checks must never see.
import { type Context, missingFeature, service } from './context.ts'

interface ProviderDirectory {
  listConfigurableProviders(): { provider: string; settingsNs: string; settingsPath: string[] }[]
}

interface Settings {
  /** Gone from newer hosts. */
  get?(namespace: string): unknown
  describe(): { ns: string; value: unknown }[]
}

interface Credentials {
  resolve(name: string): Promise<{ value: string } | undefined>
}

interface LaunchEnvironment {
  get(name: string): { source: string; path?: string } | undefined
}

function settingsOf(ctx: Context, namespace: string): unknown {
  const settings = service<Settings>(ctx, 'settings')
  if (settings.get) return settings.get(namespace)
  return service<Settings>(ctx, 'settings', 'describe')
    .describe()
    .find(({ ns }) => ns === namespace)?.value
}

/**
 * The variable that a provider's settings name for its key, and its value. Undefined if they name none. Throws if
 * they cannot be read: a key that is not known cannot be hidden.
 */
export async function providerKey(
  ctx: Context,
  provider: string,
): Promise<{ name: string; value?: string } | undefined> {
  const entry = service<ProviderDirectory>(ctx, 'llm', 'listConfigurableProviders')
    .listConfigurableProviders()
    .find(known => known.provider === provider)
  if (!entry) return undefined
  const settings = settingsOf(ctx, entry.settingsNs)
  if (!settings) throw missingFeature(`readable settings for the provider "${provider}", whose key must be hidden`)
  const name = [...entry.settingsPath, 'apiKeyEnv'].reduce<unknown>((section, key) => Object(section)[key], settings)
  if (typeof name !== 'string') return undefined
  // A profile without a store takes its keys from the environment alone.
  const stored = ctx.get('credentials')
    ? await service<Credentials>(ctx, 'credentials', 'resolve').resolve(name)
    : undefined
  return { name, value: stored?.value ?? process.env[name] }
}

/** DSH adds the .env file of the folder it starts in to its environment. Gives that file, if the variable is from it. */
export function projectFileOf(ctx: Context, variable: string): string | undefined {
  // A host that DSH's launcher did not start has read no such file.
  if (!ctx.get('launchEnvironment')) return undefined
  const entry = service<LaunchEnvironment>(ctx, 'launchEnvironment', 'get').get(variable)
  return entry?.source === 'project-env' ? (entry.path ?? '.env') : undefined
}

// Mounts the host's own `standard` composition inside a preset, so that none of it is copied.
import { pathToFileURL } from 'node:url'
import { type Context, service } from './context.ts'

interface StandardPresets {
  resolve(id: string): Promise<{ path: string }>
}

interface StandardLoader {
  builtins: { include: new (...args: never[]) => object }
}

export async function includeStandard(ctx: Context): Promise<void> {
  const { path } = await service<StandardPresets>(ctx, 'agentPresets', 'resolve').resolve('standard')
  // The stock include saves its rows back to the file that it read, which here belongs to the host.
  class ReadOnlyInclude extends service<StandardLoader>(ctx, 'loader').builtins.include {
    write(): void {}
  }
  await ctx.plugin(ReadOnlyInclude, { path: pathToFileURL(path).href })
}

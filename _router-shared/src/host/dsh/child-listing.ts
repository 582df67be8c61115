// What DSH needs in its logs to list a child under its parent.
import type { Agent } from './context.ts'

interface HostPackage {
  SUBAGENT_DESCRIPTOR_VERSION?: number
  KNOWN_SESSION_EVENT_TYPES?: ReadonlySet<string>
}

interface PackageLoader {
  import(name: string): Promise<HostPackage>
}

const NEWEST_DESCRIPTOR = 3
const CATALOG = 'subagent/catalog'

/** Through an agent's context, which resolves names as the profile does. A preset's resolves them in its own folder. */
async function hostPackage({ ctx }: Agent, name: string): Promise<HostPackage> {
  try {
    return await (ctx.get('loader') as PackageLoader).import(`@deepseek-ai/${name}`)
  } catch {
    // A packaged DSH may not import by name. The child then works, and at worst is not listed.
    return {}
  }
}

/** DSH reads a descriptor only if it has exactly this host's version. */
export async function describeChild(child: Agent, label: string): Promise<void> {
  const { SUBAGENT_DESCRIPTOR_VERSION: version = NEWEST_DESCRIPTOR } = await hostPackage(child, 'dsh-subagent')
  child.session.append('subagent/descriptor', { version, mode: 'one-shot', provider: 'router-trio', label })
}

/** Newer hosts list children from the parent's log. An older one would refuse to reopen a log with this event. */
export async function catalogChild(parent: Agent, { id, session }: Agent, label: string): Promise<void> {
  const { KNOWN_SESSION_EVENT_TYPES: known } = await hostPackage(parent, 'dsh-session')
  if (!known?.has(CATALOG)) return
  const childCreatedAt = session.header.createdAt
  parent.session.append(CATALOG, { version: 0, childId: id, childCreatedAt, mode: 'one-shot', label })
}

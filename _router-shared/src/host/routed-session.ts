// One live session's route, and the persona and tools that follow from it.
import { leadPromptIn } from '../config/prompt-file.ts'
import { dshHome, rolesDir } from '../home.ts'
import { personaFor } from '../persona/persona.ts'
import { toolsToHide } from '../routing/narrowing.ts'
import { type Input, nextRoute, type Route, UNROUTED } from '../routing/route.ts'
import type { PresetId, Tier } from '../routing/tiers.ts'
import { constitutionTool, readConstitution } from './constitution-tool.ts'
import type { Agent, Dispose, Message } from './dsh/context.ts'
import { type HistoryEntry, inPlanMode, userEntries } from './dsh/history.ts'
import { isFromUser, isText, textOf } from './dsh/messages.ts'
import { addPersona } from './dsh/prompt.ts'
import { hideTools, onToolCall } from './dsh/tool-mask.ts'
import { terminals } from './ultra/terminal.ts'

export const ROUTE_COMMAND = 'route'

export interface RoutedSession {
  route(): Route
  /** Takes effect with the next message. */
  override(argument: string): void
  /** Sets up the request that `message` is about to go out in. */
  receive(message: Message): void
  /** The request's tools are fixed, so those hidden from it can come back. */
  requestFixed(): void
}

function inputsOf(entry: HistoryEntry): Input[] {
  if (entry.kind === 'message') return [{ kind: 'message', text: textOf(entry.message.content) }]
  return entry.name === ROUTE_COMMAND ? [{ kind: 'override', argument: entry.argument }] : []
}

/** Nothing is stored: the log, which DSH carries through restart, fork and compaction, is replayed. */
export function openRoutedSession(preset: PresetId, agent: Agent, warn: (error: unknown) => void): RoutedSession {
  let route = userEntries(agent.session)
    .flatMap(inputsOf)
    .reduce((soFar, input) => nextRoute(preset, soFar, input), UNROUTED)
  let shown: { tier: Tier; disposers: Dispose[] } | undefined
  let heardFromUser = false
  let unhide: Dispose | undefined

  function sectionsFor(tier: Tier): ReturnType<typeof readConstitution> {
    try {
      return tier === 'direct' ? [] : readConstitution()
    } catch (error) {
      warn(error)
      return []
    }
  }

  function usersLead(tier: Tier): string | undefined {
    try {
      return tier === 'ultra' ? leadPromptIn(terminals.get(agent)?.roles ?? rolesDir(dshHome())) : undefined
    } catch (error) {
      warn(error)
      return undefined
    }
  }

  /** Does nothing while the tier stays, even if the constitution is edited: the provider's cache depends on that. */
  function show(tier: Tier): void {
    if (shown?.tier === tier) return
    for (const dispose of shown?.disposers ?? []) dispose()
    shown = { tier, disposers: [] }
    const sections = sectionsFor(tier)
    if (sections.length > 0) shown.disposers.push(agent.ctx.tools.register(constitutionTool))
    shown.disposers.push(addPersona(agent, personaFor(preset, tier, sections, usersLead(tier))))
  }

  function restoreTools(): void {
    unhide?.()
    unhide = undefined
  }

  function narrow({ content }: Message, text: string): void {
    const opening = { text, hasAttachment: !content.every(isText), inPlanMode: inPlanMode(agent.session) }
    const lift = hideTools(agent, toolsToHide(route, opening))
    // A lead that only starts a run needs no more tools, and getting them back would cost a cache miss.
    const stop = lift && route.tier === 'ultra' && onToolCall(agent, name => name === 'ultra_run' || restoreTools())
    unhide = () => {
      lift?.()
      if (stop) stop()
    }
  }

  return {
    route: () => route,
    override(argument) {
      route = nextRoute(preset, route, { kind: 'override', argument })
    },
    receive(message) {
      if (!isFromUser(message)) return show(route.tier)
      const opensSession = !heardFromUser && agent.session.requestHeader() === undefined
      heardFromUser = true
      // A second message in the same request may ask for anything.
      restoreTools()
      const text = textOf(message.content)
      route = nextRoute(preset, route, { kind: 'message', text })
      show(route.tier)
      if (opensSession) narrow(message, text)
    },
    requestFixed() {
      if (route.tier !== 'ultra') restoreTools()
    },
  }
}

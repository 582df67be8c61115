// The language in which to answer a session's user.
import { languageOf } from '../messages/catalogue.ts'
import { type Voice, voiceOf } from '../messages/voice.ts'
import type { Agent, Context } from './dsh/context.ts'
import { userEntries } from './dsh/history.ts'
import { textOf } from './dsh/messages.ts'
import { uiLocale } from './dsh/user.ts'

const MESSAGES_READ = 5
const CHARACTERS_READ = 300

/** That of their latest messages or, before the first, that of their screen. */
export function sessionVoice(ctx: Context, { session }: Agent): Voice {
  const said = userEntries(session).flatMap(entry =>
    entry.kind === 'message'
      ? textOf(entry.message.content)
      : (/^\s*(?:run|steer)\s+(?!.*--brief)(.+)/is.exec(entry.argument)?.[1] ?? []),
  )
  if (said.length === 0) return voiceOf(uiLocale(ctx).startsWith('zh') ? 'zh' : 'en')
  return voiceOf(
    languageOf(
      said
        .slice(-MESSAGES_READ)
        .map(text => text.slice(0, CHARACTERS_READ))
        .join('\n'),
    ),
  )
}

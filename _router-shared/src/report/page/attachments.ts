// A run's file on the page, or as much of it as there is room for.
import { closeSync, openSync, readSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { blank } from '../../lanes/blanking.ts'
import { projectSecrets } from '../../lanes/project-secrets.ts'
import { scaleFor } from '../../messages/numbers.ts'
import { printable } from '../../text.ts'
import { RESULT_PATCH } from '../../ultra/ledger/files.ts'
import type { Attachment } from '../document.ts'
import type { View } from '../view.ts'
import { diffHtml, sourceHtml } from './code.ts'
import { escapeHtml, prose, tag } from './markup.ts'
import { transcriptHtml } from './transcript.ts'

interface Excerpt {
  text: string
  shownBytes: number
  bytes: number
}

/** The end of a log or the start of any other file, in whole lines where it can be. Undefined if the file is gone. */
function excerptOf(dir: string, { path, as, maxBytes }: Attachment): Excerpt | undefined {
  const bytes = statSync(join(dir, path), { throwIfNoEntry: false })?.size
  if (bytes === undefined) return undefined
  const buffer = Buffer.alloc(Math.min(bytes, maxBytes))
  const file = openSync(join(dir, path), 'r')
  try {
    readSync(file, buffer, { position: as === 'log' ? bytes - buffer.length : 0 })
  } finally {
    closeSync(file)
  }
  const text = buffer.toString()
  if (buffer.length === bytes) return { text, shownBytes: bytes, bytes }
  const lines = as === 'log' ? text.slice(text.indexOf('\n') + 1) : text.slice(0, text.lastIndexOf('\n') + 1)
  const shown = lines.length > text.length / 2 ? lines : text.replace(/^\ufffd+|\ufffd$/g, '')
  return { text: shown, shownBytes: Buffer.byteLength(shown), bytes }
}

/** Colouring is the slowest part of a drawing, and a diff never changes. */
const drawnDiffs = new LRUCache<string, string>({ maxSize: 10_000_000, sizeCalculation: html => html.length })

/** The result's patch must apply, so it alone is stored as it is. `dir` is .router/runs/ID in the workspace. */
const withoutSecrets = (patch: string, dir: string): string =>
  blank(patch, projectSecrets(join(dir, '..', '..', '..'), process.env))

const size = (bytes: number): string => scaleFor(bytes, 'B').show(bytes, 2)

/** `conceal` is applied to every text before it is escaped. */
export function attachmentHtml(
  dir: string,
  attachment: Attachment,
  view: View,
  conceal: (text: string) => string,
): string {
  const { say, state } = view
  const { path, as, title } = attachment
  const clean = (text: string): string => printable(conceal(text))
  const note = (words: string): string =>
    tag('p', `${escapeHtml(words)} ${tag('code', escapeHtml(clean(path)))}`, 'note')
  const excerpt = excerptOf(dir, attachment)
  if (!excerpt) return as === 'transcript' ? tag('p', escapeHtml(say('transcript.none')), 'note') : note(say('missing'))
  const { text, shownBytes, bytes } = excerpt
  const clipped = shownBytes < bytes ? note(say('clipped', size(shownBytes), size(bytes))) : ''
  switch (as) {
    case 'prose':
      return prose(clean(text)) + clipped
    case 'log':
      return clipped + tag('pre', escapeHtml(clean(text)))
    case 'source':
      return sourceHtml(conceal(text), title) + clipped
    case 'transcript':
      return transcriptHtml(text, view, clean) + clipped
    case 'diff': {
      const patch = conceal(path === RESULT_PATCH ? withoutSecrets(text, dir) : text)
      const html = drawnDiffs.get(state.language + patch) ?? diffHtml(patch, view)
      drawnDiffs.set(state.language + patch, html)
      return html + clipped
    }
  }
}

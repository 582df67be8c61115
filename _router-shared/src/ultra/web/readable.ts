// Turns a download into text in a process of its own, so that no document can stall the host or exhaust its memory.
import { fork } from 'node:child_process'
import { packagePath } from '../../package-path.ts'
import type { Download } from './download.ts'

export const READING_LIMITS = { megabytes: 512, seconds: 120, htmlMegabytes: 8, pdfPages: 2000, characters: 5_000_000 }

export interface PageLink {
  text: string
  url: string
}

export interface ReadableText {
  title: string
  /** The date that the document gives itself. */
  date?: string
  /** Of a PDF. Each starts with a line `[page N]` in the text. */
  pages?: number
  text: string
  links: PageLink[]
}

export interface ReadingRequest {
  download: Download
  limits: typeof READING_LIMITS
}

export type ReadingReply = ReadableText | { problem: string }

export function readableText(download: Download, signal: AbortSignal, limits = READING_LIMITS): Promise<ReadableText> {
  const reader = fork(packagePath('_router-shared', 'dist', 'reader.mjs'), {
    // It parses what strangers wrote, so it gets no key. In DSH Desktop the program that runs it is Electron.
    env: { ELECTRON_RUN_AS_NODE: '1' },
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    signal,
  })
  return new Promise<ReadableText>((resolve, reject) => {
    reader.on('message', (reply: ReadingReply) =>
      'problem' in reply ? reject(new Error(reply.problem)) : resolve(reply),
    )
    reader.on('error', reject)
    reader.on('close', () => reject(new Error('the program that reads it crashed')))
    reader.send({ download, limits } satisfies ReadingRequest)
  }).finally(() => reader.kill('SIGKILL'))
}

// The pages that a run has fetched. Each is stored once and shared by all workers.
import { lstatSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { sourceFile } from '../ledger/files.ts'
import type { Ledger } from '../ledger/ledger.ts'
import { addressesIn, addressKey, addressOf } from './addresses.ts'
import type { Network } from './network.ts'
import { type ReadableText, readableText } from './readable.ts'

/** Each may take the reader's whole limit on memory. */
const READERS_AT_ONCE = 2

const UNKNOWN_ADDRESS =
  "only an address from the user's task, a search result or a page that was read can be opened, exactly as it is there"

export interface StoredPage extends ReadableText {
  /** After redirects. */
  url: string
  /** The day, as 2027-01-02. */
  fetched: string
  /** Its text, relative to the run folder. */
  file: string
}

export interface Pages {
  /** Lets workers open an address that a search gave. */
  allow(url: string): void
  /** Lets them open or cite a page that the run in `dir` stored. */
  offer(url: string, dir: string): void
  /** Fetches the page unless this run has. If that fails, an earlier run's copy stands in. */
  read(url: string): Promise<StoredPage>
  /** This run's copy, or else an earlier run's. Nothing is fetched. */
  stored(url: string): StoredPage | undefined
}

const detailsFile = (url: string): string => sourceFile(addressKey(url)).replace(/txt$/, 'json')

function pageIn(dir: string, url: string): StoredPage | undefined {
  const file = sourceFile(addressKey(url))
  const [text, details] = [join(dir, file), join(dir, detailsFile(url))]
  // An earlier run's folder may have come with a cloned project, and a link in it could lead to any file.
  if (![text, details].every(path => lstatSync(path, { throwIfNoEntry: false })?.isFile())) return undefined
  try {
    return { ...JSON.parse(readFileSync(details, 'utf8')), file, text: readFileSync(text, 'utf8') }
  } catch {
    // A crash tore the file, and the page is fetched again.
    return undefined
  }
}

export function openPages({ dir, state, save }: Ledger, network: Network, signal: AbortSignal): Pages {
  // What is fetched is the address as it was given here, never as a worker wrote it, so no worker can add data to one.
  const allowed = new Map<string, string>()
  const offered = new Map<string, string>()
  const redirects = new Map<string, string>()
  const fetching = new Map<string, Promise<StoredPage>>()
  /** Why a document could not be read. Unlike a failed download, that would only happen again. */
  const unreadable = new Map<string, Error>()
  const inTurn = pLimit(READERS_AT_ONCE)

  function allow(written: string): void {
    const url = addressOf(written)
    if (url && !allowed.has(addressKey(url))) allowed.set(addressKey(url), url)
  }

  const ownCopy = (url: string): StoredPage | undefined => pageIn(dir, redirects.get(addressKey(url)) ?? url)

  function store({ text, ...details }: Omit<StoredPage, 'file'>): StoredPage {
    const file = sourceFile(addressKey(details.url))
    save(file, text)
    save(detailsFile(details.url), JSON.stringify(details))
    return { ...details, text, file }
  }

  function earlierCopy(url: string): StoredPage | undefined {
    const earlier = offered.get(addressKey(url))
    const page = earlier && pageIn(earlier, url)
    return page ? store(page) : undefined
  }

  async function fetchPage(given: string): Promise<StoredPage> {
    if (unreadable.has(given)) throw unreadable.get(given)
    const { download } = await import('./download.ts')
    const downloaded = await download(network, given, signal)
    const { url } = downloaded
    redirects.set(addressKey(given), url)
    const read =
      ownCopy(url) ??
      (await inTurn(() => readableText(downloaded, signal)).catch((error: Error) => {
        unreadable.set(given, new Error(`${error.message}. Look for another source`))
        throw unreadable.get(given)
      }))
    // Another address may have led here meanwhile, and claims may already point into that text.
    return ownCopy(url) ?? store({ ...read, url, fetched: new Date().toISOString().slice(0, 10) })
  }

  function fetchOnce(url: string): Promise<StoredPage> {
    for (const text of [state.brief.task, ...state.steers.map(steer => steer.text)]) addressesIn(text).forEach(allow)
    const given = allowed.get(addressKey(url))
    if (!given) throw new Error(UNKNOWN_ADDRESS)
    const pending =
      fetching.get(given) ??
      fetchPage(given)
        .catch(error => earlierCopy(given) ?? Promise.reject(error))
        .finally(() => fetching.delete(given))
    fetching.set(given, pending)
    return pending
  }

  return {
    allow,
    offer(url, earlier) {
      allow(url)
      if (!offered.has(addressKey(url))) offered.set(addressKey(url), earlier)
    },
    async read(url) {
      const page = ownCopy(url) ?? (await fetchOnce(url))
      for (const link of page.links) allow(link.url)
      return page
    },
    stored: url => ownCopy(url) ?? earlierCopy(url),
  }
}

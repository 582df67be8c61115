// The headless Chromium that is on PATH, for tests of pages.
import { type Browser, chromium } from 'playwright-core'
import which from 'which'

const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .map(name => which.sync(name, { nothrow: true }))
  .find(Boolean)

/** Options for a test or suite that needs the browser: without one it is skipped, and says why. */
export const needsBrowser = { skip: executablePath ? false : 'no chromium on PATH' }

/** The caller closes it. */
export const launchBrowser = (): Promise<Browser> => chromium.launch({ executablePath: executablePath ?? undefined })

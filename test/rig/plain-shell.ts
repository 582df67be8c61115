// The engine's local shell without a sandbox, for tests that run no host.
import { localShell } from '../../_router-shared/src/ultra/checks/local/shell.ts'
import type { Shell } from '../../_router-shared/src/ultra/checks/shell.ts'

export function plainShell(): Shell {
  // With NODE_TEST_CONTEXT, a check's own `node --test` would report to this test run and always exit with 0.
  const { NODE_TEST_CONTEXT: _, ...env } = process.env
  return localShell({
    env: env as Record<string, string>,
    interpret: line => ['bash', '-c', line],
    confine: async argv => ({ argv, denialSignatures: [] }),
    censor: text => text,
  })
}

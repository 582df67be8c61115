// What doctor's trial does not show of later releases, on the real host with their behaviours added.
import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { dshWith, imitating } from '../host-contract/imitate.ts'
import { put } from '../install/cli.ts'
import { cliCommand, foreground } from '../rig/cli.ts'
import { OPENINGS } from '../rig/openings.ts'
import { startProbe } from '../rig/probe.ts'
import { scratch } from '../rig/scratch.ts'
import { call, write } from '../rig/script.ts'

const stage = await startProbe({
  prepare({ home }) {
    put(join(home, 'cordis.patch.yml'), JSON.stringify([imitating('ownSubagent', 'fixedStepTools', 'childCatalog')]))
  },
})
after(() => stage.stop())

test('a first reply whose hidden tool is refused is told to call it again, and then it works', async () => {
  stage.model.respond = ({ step, userTexts }) =>
    step === 0 || (step === 1 && /Call write again/.test(userTexts.at(-1)))
      ? { toolCalls: [write('a.txt', 'a')] }
      : 'ok'
  await (await stage.host.newSession({ preset: 'router-standard' })).send(OPENINGS.spec.en)
  assert.match(stage.model.requests.at(-1).toolResults[0], /unknown tool "write"/)
  assert.ok(existsSync(join(stage.workspace, 'a.txt')))
})

test("a tool of the worker's own scope is neither listed nor callable", async () => {
  const { probe, dir } = await stage.open()
  stage.model.respond = ({ step }) => (step === 0 ? { toolCalls: [call('subagent', {})] } : 'ok')
  await probe('worker', { dir, capabilities: ['shell'] })
  const { toolNames, toolResults } = stage.model.requests.at(-1)
  assert.deepEqual(toolNames, ['bash', 'submit'])
  assert.match(toolResults[0], /Unknown tool "subagent"\. Your tools are: bash, submit/)
})

test("a worker is entered in its parent's catalog, with exactly the fields that such a host accepts", async () => {
  const { probe, dir, session } = await stage.open()
  stage.model.respond = () => 'ok'
  await probe('worker', { dir })
  const { childCreatedAt, ...entry } = (await session.events()).find(({ type }) => type === 'subagent/catalog').data
  // The strict one-shot schema of packages/subagent/subagent/src/catalog.ts, levanza1358/noharness at 32cbfb26.
  const [{ id: childId }] = await session.children()
  assert.deepEqual(entry, { version: 0, childId, mode: 'one-shot', label: 'researcher 1' })
  assert.ok(Number.isInteger(childCreatedAt))
})

test('router-trio run uses the provider and the key that were saved in the web UI', async () => {
  const home = scratch('home')
  // Where packages/settings/settings/src/index.ts saves them, in levanza1358/noharness at 32cbfb26.
  const settings = `
- id: llm-pi-ai
  config:
    providers:
      mine: { api: openai-completions, baseURL: !!js process.env.MY_URL, apiKeyEnv: MY_KEY, models: [{ id: small }] }
- { id: agent-default-model, config: { provider: mine, model: small } }
- { id: tool-bash, disabled: true }
`
  put(join(home, 'profiles', 'web', 'cordis.patch.yml'), settings)
  put(join(home, '.credentials.yaml'), 'MY_KEY: saved-in-the-ui\n', 0o600)
  // As packages/bundle/headless/cordis.patch.yml does at that commit.
  const env = { ROUTER_TRIO_DSH: dshWith({ id: 'credentials', disabled: true }), MY_URL: stage.model.url }
  stage.model.respond = () => 'Hello.'
  const command = cliCommand({ home, modelUrl: stage.model.url, env }, ['run', 'hi'])
  assert.deepEqual(await foreground(command, stage.workspace).ended, { code: 0, stdout: 'Hello.\n', stderr: '' })
  const { model, headers, toolNames } = stage.model.requests.at(-1)
  assert.deepEqual([model, headers.authorization], ['small', 'Bearer saved-in-the-ui'])
  assert.ok(toolNames.includes('bash'))
})

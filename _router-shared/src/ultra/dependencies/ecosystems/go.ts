// Go. Every module comes through the user's module proxy, and nothing is compiled.
import { posix } from 'node:path'
import { shellWords } from '../../checks/shell.ts'
import { captures, type Ecosystem, type Need } from '../ecosystem.ts'

/** Each as its verb and its words, whether it stands alone or in a block. */
function directivesIn(text: string): string[][] {
  const bare = text.replace(/\/\/.*|["`]/g, '')
  const unfolded = bare.replace(
    /^\s*(\w+)\s*\(([^)]*)\)/gm,
    (_, verb, lines) => `\n${lines.replace(/^(?=.*\S)/gm, `${verb} `)}`,
  )
  return captures(unfolded, /^\s*(\S.*)/gm).map(line => line.split(' '))
}

function needOf([group = '', name = '', ...words]: string[]): Need {
  const target = words[words.indexOf('=>') + 1] ?? ''
  const from =
    group !== 'replace'
      ? 'registry'
      : /^\.\.?(\/|$)/.test(target)
        ? { path: target }
        : target[0] === '/'
          ? 'elsewhere'
          : 'registry'
  return { group, name, spec: words.join(' '), from }
}

const isNeed = ([verb = '']: string[]): boolean => ['require', 'replace', 'exclude', 'tool'].includes(verb)

/** With `direct`, Go would ask the host that a module's name points to. */
const PROXY_ONLY = `proxy=$(go env GOPROXY) && export GOPROXY="\${proxy//direct/off}" GOVCS='*:off'`

export const GO: Ecosystem = {
  isManifest: path => posix.basename(path) === 'go.mod',
  read: (_, text) => ({ needs: directivesIn(text).filter(isNeed).map(needOf) }),
  withoutNeeds: (_, text) => directivesIn(text).filter(words => !isNeed(words)),
  sources: /\.go$/,
  locks: { 'go.sum': text => [...new Set(captures(text, /^(\S+) (v[^\s/]+)/gm))] },
  folderFor: async path => posix.dirname(path),
  settings: { inProject: [], elsewhere: () => [], variables: /^GO(PROXY|AUTH)$/ },
  async recipe({ folder, files, upgrade }) {
    const isVendored = files.has(posix.join(folder, 'vendor/modules.txt'))
    const newest = upgrade.length > 0 ? `go get ${shellWords(upgrade.map(name => `${name}@latest`))} && ` : ''
    return {
      program: 'go',
      forUser: 'go mod download',
      lock: 'go.sum',
      maintains: /^(go\.mod$|vendor\/)/,
      installsOutside: true,
      line: `${PROXY_ONLY} && ${newest}go mod tidy${isVendored ? ' && go mod vendor' : ''}`,
      locked: `${PROXY_ONLY} && go mod download`,
    }
  },
}

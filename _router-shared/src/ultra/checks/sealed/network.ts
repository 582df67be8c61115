// Whether a command that had only its own loopback failed, or skipped tests, for want of more.
import { existsSync, readFileSync } from 'node:fs'

const NETWORK_WORDS =
  /connect|network|resol(ve|ution)|getaddrinfo|ENOTFOUND|EAI_AGAIN|unreachable|dial |fetch|download|socket|offline|连接|网络/i
/** The socket files of PostgreSQL, MySQL, Redis, Docker and the like. Missing one leaves no trace in the counters. */
const SOCKET_FILE = /\/[\w.-]*(\.sock(et)?|\.s\.PGSQL\.\d+)(?![\w./])/
const SKIPPED = /\b[1-9]\d* (skipped|pending|ignored)|skip(ped|s)?[:= ]+[1-9]|(#|---) SKIP(?!PED)/i
const LOCAL_PORT = /(?:127\.0\.0\.1|localhost|::1)\D{1,24}(\d{2,5})\b/g
const LISTENING = '0A'

/** `/proc/net/snmp` has a line of names and a line of numbers for each protocol. */
function counter(snmp: string, protocol: string, name: string): number {
  const [names = [], values = []] = snmp
    .split('\n')
    .flatMap(line => (line.startsWith(`${protocol}: `) ? [line.split(' ')] : []))
  return Number(values[names.indexOf(name)] ?? 0)
}

function rowsOf(table: string): string[][] {
  const file = `/proc/net/${table}`
  return existsSync(file)
    ? readFileSync(file, 'utf8')
        .split('\n')
        .map(row => row.trim().split(/\s+/))
    : []
}

const listeningPorts = (): number[] =>
  ['tcp', 'tcp6']
    .flatMap(rowsOf)
    .flatMap(([, address = '', , state]) => (state === LISTENING ? Number.parseInt(address.slice(-4), 16) : []))

/** The socket files that services of this machine have open. */
export const serviceSockets = (): string[] => [
  ...new Set(
    rowsOf('unix')
      .flatMap(row => row.slice(7).join(' '))
      .filter(path => path.startsWith('/') && SOCKET_FILE.test(path)),
  ),
]

/** The kernel's counters show an attempt in any language. The output tells one that mattered from a check for updates. */
export function wantedNetwork(snmp: string, output: string, failed = true): boolean {
  // Many suites skip their tests when the database does not answer, and pass whatever the change breaks.
  if (!failed && !SKIPPED.test(output)) return false
  const wentOut = failed && counter(snmp, 'Ip', 'OutNoRoutes') + counter(snmp, 'Udp', 'NoPorts') > 0
  if (wentOut && (NETWORK_WORDS.test(output) || !output.trim())) return true
  if (SOCKET_FILE.test(output) && NETWORK_WORDS.test(output)) return true
  if (counter(snmp, 'Tcp', 'AttemptFails') === 0) return false
  // A port on which nothing listens outside either is the command's own server, which did not start.
  const named = [...output.matchAll(LOCAL_PORT)].map(([, port]) => Number(port))
  return named.length === 0 || listeningPorts().some(port => named.includes(port))
}

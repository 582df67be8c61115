// Whether a command that had only its own loopback failed for want of more.
import { readFileSync } from 'node:fs'

const NETWORK_WORDS =
  /connect|network|resol(ve|ution)|getaddrinfo|ENOTFOUND|EAI_AGAIN|unreachable|dial |fetch|download|socket|offline|连接|网络/i
/** The socket files of PostgreSQL, MySQL, Redis, Docker and the like. Missing one leaves no trace in the counters. */
const SOCKET_FILE = /\/(var\/)?(run|tmp)\/[\w./-]*(\.sock(et)?\b|\.s\.PGSQL)/
const LOCAL_PORT = /(?:127\.0\.0\.1|localhost|::1)\D{1,24}(\d{2,5})\b/g
const LISTENING = '0A'

/** `/proc/net/snmp` has a line of names and a line of numbers for each protocol. */
function counter(snmp: string, protocol: string, name: string): number {
  const [names = [], values = []] = snmp
    .split('\n')
    .flatMap(line => (line.startsWith(`${protocol}: `) ? [line.split(' ')] : []))
  return Number(values[names.indexOf(name)] ?? 0)
}

function listeningPorts(): number[] {
  const rows = ['tcp', 'tcp6'].flatMap(table => {
    try {
      return readFileSync(`/proc/net/${table}`, 'utf8').split('\n')
    } catch {
      return []
    }
  })
  const fields = rows.map(row => row.trim().split(/\s+/)).filter(row => row[3] === LISTENING)
  return fields.map(([, address = '']) => Number.parseInt(address.slice(-4), 16))
}

/** The kernel's counters show an attempt in any language. The output tells one that mattered from a check for updates. */
export function wantedNetwork(snmp: string, output: string): boolean {
  const wentOut = counter(snmp, 'Ip', 'OutNoRoutes') + counter(snmp, 'Udp', 'NoPorts') > 0
  if (wentOut && (NETWORK_WORDS.test(output) || !output.trim())) return true
  if (SOCKET_FILE.test(output) && NETWORK_WORDS.test(output)) return true
  if (counter(snmp, 'Tcp', 'AttemptFails') === 0) return false
  // A port on which nothing listens outside either is the command's own server, which did not start.
  const named = [...output.matchAll(LOCAL_PORT)].map(([, port]) => Number(port))
  return named.length === 0 || listeningPorts().some(port => named.includes(port))
}

// The secrets of the user's project and environment: values that look secret both by their name and by themselves.
import { readdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { parseEnv } from 'node:util'
import type { Environment } from '../home.ts'
import { readUserText } from '../user-text.ts'
import type { Blanked } from './blanking.ts'

const SECRET_NAME =
  /(^|_)(\w*(KEY|SECRET|TOKEN|PASSWORD|PASSWD)S?|PASS|PASSPHRASE|PW|\w+_PWD|CREDENTIALS?|AUTH|AUTHORIZATION|SALT|PAT|COOKIE|SIG|SIGNATURE)(_|\d*$)/
/** It says where or what a secret is. */
const ABOUT_A_SECRET =
  /_(FILE|PATH|DIR|NAME|HEADER|PREFIX|TYPE|ALGORITHM|PROVIDER|DOMAIN|HOST|SOCK|USER|USERNAME|MODEL)$|PUBLIC|PUBLISHABLE/
const PLACEHOLDER = /change.?(me|this)|example|placeholder|dummy|your[-_ ]|xxxx|^<.*>$|^\$\{?\w+\}?$/i
const STOCK_WORDS =
  /pass(word|wd)?|secret|test(ing)?|admin|root|postgres|mysql|dev(elopment)?|local|my|super|key|token|user|api/gi
const SHORTEST = 8
/** From this length on, words alone make a passphrase. */
const PASSPHRASE = 16

function isSecretName(name: string): boolean {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[^A-Za-z\d]/g, '_').toUpperCase()
  return SECRET_NAME.test(words) && !ABOUT_A_SECRET.test(words)
}

/** Such as "password123". */
const isPlaceholder = (value: string): boolean =>
  (value.length < 64 && PLACEHOLDER.test(value)) || /^[\W_\d]{0,11}$/.test(value.replace(STOCK_WORDS, ''))

/** Blanking a word such as "test" would garble every file that has it. */
function isSecretValue(value: string): boolean {
  const isPath = /^(~|\.{0,2})(\/[a-z\d._-]+)+\/?$/.test(value)
  if (value.length < SHORTEST || isPath || /^[\d-]*[.,:][\d.,:-]*$/.test(value) || isPlaceholder(value)) return false
  return (
    value.length >= PASSPHRASE ||
    /[b-df-hj-np-tv-xz]{6}/.test(value) ||
    !/^[A-Za-z][a-z]*([-_ .][a-z]+)*$|^[A-Z_]+$/.test(value)
  )
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    return text
  }
}

/** An address is no secret, but its password is, as is a key among its parameters or at the end of a webhook. */
function secretsIn(name: string, value: string): string[] {
  const isAddress = /^[a-z][\w+.:-]*:\/\//i.test(value)
  const [, user = '', password] = /:\/\/([^:@/\s]*)(?::(\S*))?@/.exec(value) ?? []
  const fields = [...value.matchAll(/(?:^|[?&;,{\s])"?([\w-]+)"?\s*[=:]\s*"?([^&;,"\s]+)/g)]
  const parts = [
    password ?? (user.length >= PASSPHRASE ? user : ''),
    ...fields.flatMap(([, field = '', text = '']) => (isSecretName(field) ? text : [])),
    ...(isAddress && /WEBHOOK/i.test(name) ? value.split(/[/?=]/).slice(-1) : []),
  ]
  return [...(isSecretName(name) && !isAddress ? [value] : []), ...parts, ...parts.map(decoded)].filter(isSecretValue)
}

export function secretsAmong(variables: Environment[]): Blanked[] {
  const marks = new Map<string, string>()
  for (const [name, value = ''] of variables.flatMap(Object.entries)) {
    for (const secret of secretsIn(name, value.trim())) if (!marks.has(secret)) marks.set(secret, `[${name} removed]`)
  }
  return [...marks].map(([value, mark]) => ({ value, mark }))
}

const ENV_FILE =
  /^\.env(rc)?($|[.-])|\.env$|^\.dev\.vars$|(secrets?|credentials?)\.(json|ya?ml|toml|ini)$|^local_settings\.py$/i
const KEY_FILE = /\.(pem|key)$/i
const KEY_LINE = /^([\w+/=]{20,})$/gm
const SAMPLE = /example|sample|template|\.dist$/i
const NOT_SEARCHED = /^(node_modules|site-packages|target|\.(git|router|venv|next|cache))$/
const DEEPEST = 4

function envFilesIn(dir: string, depth: number): string[] {
  try {
    return readdirSync(dir, { withFileTypes: true }).flatMap(entry => {
      const path = join(dir, entry.name)
      if (entry.isDirectory()) return depth > 0 && !NOT_SEARCHED.test(entry.name) ? envFilesIn(path, depth - 1) : []
      return !entry.isFIFO() && (ENV_FILE.test(entry.name) || KEY_FILE.test(entry.name)) && !SAMPLE.test(entry.name)
        ? path
        : []
    })
  } catch {
    return []
  }
}

function textIn(file: string): string {
  try {
    return readUserText(file).replace(/\r\n?/g, '\n')
  } catch {
    return ''
  }
}

/** Line by line as well: of a name that is set twice or commented out, the other value is a secret too. */
function variablesIn(file: string): Environment[] {
  const text = textIn(file)
  if (KEY_FILE.test(file) || text.startsWith('-----BEGIN')) {
    const isPublic = text.includes('-----BEGIN') && !text.includes('PRIVATE KEY')
    return isPublic ? [] : [...text.matchAll(KEY_LINE)].map(([, PRIVATE_KEY]) => ({ PRIVATE_KEY }))
  }
  const lines = [...text.matchAll(/^[ \t#;-]*(?:export )?\S*?"?([\w.-]+)"?(?:[ \t]*=|:[ \t])[ \t]*(.+?),?$/gm)]
  return [text, ...lines.map(([, name, value]) => `${name?.replace(/\W/g, '_')}=${value}`)].map(
    each => parseEnv(each) as Environment,
  )
}

/** Files of a home folder, or of a project, in which tools keep a key or `name = value` credentials. */
const CREDENTIAL_FILES =
  `.npmrc .yarnrc.yml .pypirc .my.cnf .s3cfg .aws/credentials .cargo/credentials.toml .docker/config.json
  .yarnrc .config/pnpm/rc .config/pnpm/auth.ini .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml uv.toml
  .kube/config .config/gh/hosts.yml .gradle/gradle.properties .bashrc .bash_profile .profile .zshrc
  .ssh/id_rsa .ssh/id_ecdsa .ssh/id_ed25519`.split(/\s+/)

/** And those with a form of their own, in which the group is the secret. */
const OTHER_CREDENTIALS = {
  '.netrc': /\bpassword\s+(\S+)/g,
  '.pgpass': /^(?:[^:\n]*:){4}(.+)$/gm,
  '.git-credentials': /:([^:@/\s]+)@/g,
  '.cache/huggingface/token': /(\S+)/g,
}

const credentialsIn = (dir: string): Environment[] => [
  ...CREDENTIAL_FILES.flatMap(name => variablesIn(join(dir, name))),
  ...Object.entries(OTHER_CREDENTIALS).flatMap(([name, pattern]) =>
    [...textIn(join(dir, name)).matchAll(pattern)].map(([, PASSWORD]) => ({ PASSWORD })),
  ),
]

const foldersAbove = (dir: string): string[] =>
  dirname(dir) === dir ? [] : [dirname(dir), ...foldersAbove(dirname(dir))]

/** From the environment, the `.env` files in `root`, below it and above it, and the usual files of credentials. */
export function projectSecrets(root: string, env: Environment): Blanked[] {
  const files = [...envFilesIn(root, DEEPEST), ...foldersAbove(root).flatMap(dir => envFilesIn(dir, 0))]
  return secretsAmong([...files.flatMap(variablesIn), env, ...[root, env.HOME ?? homedir()].flatMap(credentialsIn)])
}

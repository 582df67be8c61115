import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { blank, restore } from '../../_router-shared/src/lanes/blanking.ts'
import { projectSecrets, secretsAmong } from '../../_router-shared/src/lanes/project-secrets.ts'
import { seeded } from '../../scripts/random.ts'
import { scratch } from '../rig/scratch.ts'
import { write } from '../workspace/fixtures.ts'

const valuesIn = variables => secretsAmong([variables]).map(({ value }) => value)

test('a value is secret only if both its name and itself look so', () => {
  const secret = {
    STRIPE_SECRET_KEY: 'made-up-7f3a9c1d55',
    'db.password': 'Tr0ub4dor&3',
    E_PASSWORD: 'qzvkxwplmrtj',
    D_PASSWORD: '83920174659201',
    apiToken: 'qwhzkfjdlsmcnvbx',
    JWT_PASSPHRASE: 'correct horse battery',
    AWS_SECRET_ACCESS_KEY: '/madeUp7Kq/x9Zr2LmT0vB',
  }
  assert.deepEqual(valuesIn(secret), Object.values(secret))
  const harmless = {
    DB_PASSWORD: 'test',
    ADMIN_PASSWORD: 'password123',
    POSTGRES_PASSWORD: 'postgres',
    API_KEY: 'your-api-key-here',
    SECRET_KEY: 'development',
    CACHE_KEY: 'user_sessions',
    MAX_TOKENS: '128000000',
    TOKENIZER: 'bert-base-uncased-v2',
    AUTHOR: 'Someone Else 1970',
    TLS_KEY: '/etc/ssl/private/site-2.key',
    TOKEN_URL: 'https://login.invalid/oauth2/token',
    DATABASE_URL: 'postgres://app:test@localhost/app',
    GIT_SHA: '7f3a9c1d557f3a9c1d55',
    PWD: '/home/me/Project-2',
  }
  assert.deepEqual(valuesIn(harmless), [])
})

test('of an address or a connection string, the secret part alone is blanked', () => {
  const variables = {
    DATABASE_URL: 'postgres://app:p%40ss-b81e04@localhost/app',
    FEED: 'https://feed.invalid/v1?page=2&access_token=f00dfeed99',
    CONNECTION: 'Server=db;User Id=sa;Password=Xk29-madeup;',
    CHAT_WEBHOOK_URL: 'https://chat.invalid/hooks/T0/a1b2c3d4e5f6',
  }
  assert.deepEqual(
    blank([...Object.values(variables), 'p@ss-b81e04'].join('\n'), secretsAmong([variables])).split('\n'),
    [
      'postgres://app:[DATABASE_URL removed]@localhost/app',
      'https://feed.invalid/v1?page=2&access_token=[FEED removed]',
      'Server=db;User Id=sa;Password=[CONNECTION removed];',
      'https://chat.invalid/hooks/T0/[CHAT_WEBHOOK_URL removed]',
      '[DATABASE_URL removed]',
    ],
  )
})

test('.env files and credentials are read wherever they lie and however they are saved, but not the samples', () => {
  const top = write(scratch(), {
    '.env': 'A_KEY=above-0001',
    'app/.env':
      '\uFEFFB_KEY=marked-0002\r\nexport C_KEY="quoted #0003"\r\n# D_KEY=earlier-0004\r\nE_KEY=bare-0005 # note\r\n',
    'app/web/.env.local': Buffer.from('\uFEFFF_KEY=wide-0006\n', 'utf16le'),
    'app/.env.test': 'I_KEY: colon-0009',
    'app/server.pem': '-----BEGIN PRIVATE KEY-----\nMadeUpMadeUpMadeUp00014\n',
    'app/site.pem': '-----BEGIN CERTIFICATE-----\nMadeUpMadeUpMadeUp00015\n',
    'home/.npmrc': '//registry.invalid/:_authToken=npm-00010',
    'home/.aws/credentials': '[default]\naws_secret_access_key = aws-00011',
    'home/.docker/config.json': '{\n  "auth": "docker-00012",\n}',
    'home/.pgpass': 'localhost:5432:*:app:pg-00013',
    'app/.env.example': 'G_KEY=shown-0007',
  })
  const values = projectSecrets(join(top, 'app'), { H_KEY: 'exported-0008', HOME: join(top, 'home') }).map(
    ({ value }) => value,
  )
  const expected = [
    'above-0001',
    'marked-0002',
    'quoted #0003',
    'earlier-0004',
    'bare-0005',
    'wide-0006',
    'exported-0008',
    ...['colon-0009', 'npm-00010', 'aws-00011', 'docker-00012', 'pg-00013', 'MadeUpMadeUpMadeUp00014'],
  ]
  assert.deepEqual(values.filter(value => /000\d/.test(value)).sort(), expected.sort())
})

test('no long piece of a secret is left, wherever it is cut and however it is encoded', () => {
  const random = seeded(14)
  const word = (length: number) =>
    Array.from({ length }, (_, at) =>
      at % 4 ? 'abcXYZ/+&"'[Math.floor(random() * 10)] : Math.floor(random() * 10),
    ).join('')
  for (let round = 0; round < 300; round++) {
    const value = word(24 + Math.floor(random() * 40))
    const secrets = [{ value, mark: '[gone]' }]
    const cut = 12 + Math.floor(random() * (value.length - 23))
    assert.equal(blank(`é ${value.slice(0, cut)}\n\x1b[m${value.slice(cut)} é`, secrets), 'é [gone]\n\x1b[m[gone] é')
    assert.equal(blank(`?k=${encodeURIComponent(value)} ${JSON.stringify(value)}`, secrets), '?k=[gone] "[gone]"')
    assert.match(blank(btoa(`${'u'.repeat(round % 3)}:${value}`), secrets), /^.{1,5}\[gone\].{0,4}$/)
    const other = word(200).replaceAll(/\d/g, '-')
    assert.equal(blank(other, secrets), other)
  }
})

test('an edit puts back the secret that its writer saw blanked, and takes it into no other file', () => {
  const secrets = secretsAmong([{ PAY_KEY: 'made-$&-7f3a9c1d55' }])
  const original = 'key = "made-$&-7f3a9c1d55"\nsize = 1\n'
  assert.equal(
    restore(blank(original, secrets).replace('= 1', '= 2'), original, secrets),
    original.replace('= 1', '= 2'),
  )
  assert.throws(() => restore('log("[PAY_KEY removed]")', 'log()', secrets), /stands for a secret/)
})

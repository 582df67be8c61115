// What each test runner prints. No pattern may try a line more than a few times: an output can have 16 MB.

/** One runner's part of an output. */
export interface RunnerReport {
  passed: string[]
  failed: string[]
  /** The runner's own counts, against which the names are checked. */
  passedCount: number
  failedCount: number
  /** Tests were left unrun, or something other than a test failed. */
  broken: boolean
}

export interface TestRunner {
  /** A command that starts it directly. */
  command: RegExp
  /** That command may start a home-made script instead. */
  isInterpreter?: boolean
  /** Printed once for each run, at its end. */
  tally: RegExp
  /** Shows that it ran, even if it died before its tally. */
  start?: RegExp
  /** Its lines that would otherwise be read as a home-made script's. */
  owns?: RegExp
  read(text: string, tally: string, command: string): RunnerReport
}

export const captures = (text: string, pattern: RegExp): string[] =>
  Array.from(text.matchAll(pattern), match => match.slice(1).find(group => group !== undefined) ?? match[0])

export const sum = (text: string, pattern: RegExp): number =>
  captures(text, pattern).reduce((total, count) => total + Number(count), 0)

/** `text` less each part from a line that matches `from` up to one that matches `to`. A part with no end stays. */
export function without(text: string, from: RegExp, to: RegExp): string {
  const kept: string[] = []
  let start: number | undefined
  for (const line of text.split('\n')) {
    if (start !== undefined && to.test(line)) [kept.length, start] = [start, undefined]
    else if (from.test(line)) start ??= kept.length
    kept.push(line)
  }
  return kept.join('\n')
}

/** Tests under indented headings, as "suite > test". The patterns see lines without their indentation. */
function outline(text: string, patterns: { heading: RegExp; passed: RegExp; failed?: RegExp; skipped?: RegExp }) {
  const found = { passed: [] as string[], failed: [] as string[], failedSuites: 0 }
  const open: { depth: number; name: string; hasTests?: boolean; hasFailure?: boolean }[] = []
  for (const line of text.split('\n')) {
    const [depth, words] = [line.search(/\S/), line.trimStart()]
    const [passed, failed] = [patterns.passed.exec(words)?.[1], patterns.failed?.exec(words)?.[1]]
    const [name, heading] = [passed ?? failed, patterns.heading.exec(words)?.[1]]
    if (name === undefined && heading === undefined) continue
    // Node and TAP close a suite with a result of its own.
    const closed = open.find(suite => suite.depth === depth && suite.name === name?.replace(/ # .*/, ''))
    while ((open.at(-1)?.depth ?? -1) >= depth) open.pop()
    if (name === undefined) {
      if (open.length < 20) open.push({ depth, name: heading ?? '' })
      continue
    }
    const isSkipped = patterns.skipped?.test(words)
    const fails = passed === undefined && !isSkipped
    for (const suite of open) Object.assign(suite, { hasTests: true, hasFailure: suite.hasFailure || fails })
    const path = [...open.map(suite => suite.name.slice(0, 200)), name].join(' > ')
    if (fails && closed?.hasFailure) found.failedSuites++
    else if (fails) found.failed.push(path)
    else if (!isSkipped && !closed?.hasTests) found.passed.push(path)
  }
  return found
}

const TAP = {
  heading: /^# Subtest: (.*)/,
  passed: /^ok \d+(?: -)? ?(.*)/,
  failed: /^not ok \d+(?: -)? ?(.*)/,
  skipped: /(?<!\\)# *(skip|todo)/i,
}
const NODE_SPEC = { ...TAP, heading: /^▶ (.*)/, passed: /^[✔﹣] (.*)/, failed: /^✖ (?!failing tests:$)(.*)/ }

/** For runners that count nothing themselves. */
const counted = ({ passed, failed }: Pick<RunnerReport, 'passed' | 'failed'>) => ({
  passed,
  failed,
  passedCount: passed.length,
  failedCount: failed.length,
})

const pytest: TestRunner = {
  command: /\bpy\.?test\b/,
  tally: /^(?:=+ )?(?:\d+ (?:failed|passed|skipped|errors?|xfailed)\b[\w ,]*|no tests ran) in \d+\.\d\ds\b.*/gm,
  start: /^=+ test session starts =|^\S+\.py::\S+ (PASSED|FAILED)/m,
  owns: /^.*\.py::.*/gm,
  read(text, tally) {
    const verbose = captures(text, /^(?:([^\s:]+::.*) PASSED(?: +\[.*\])?|\[gw\d+\] (?:\[.{4}\] )?PASSED (.*))$/gm)
    return {
      passed: verbose.length > 0 ? verbose : captures(text, /^PASSED ([^:\n]+::.*)/gm),
      failed: captures(text, /^(?:FAILED|ERROR) ([^:\n]+::[^\s[]+(?:\[.*?\](?= - |$))?)/gm),
      passedCount: sum(tally, /\b(\d+) passed/g),
      failedCount: sum(tally, /\b(\d+) (?:failed|error)/g),
      broken: /^!{3,} |^INTERNALERROR|^(FAIL Required test coverage|ERROR: Coverage failure)/m.test(text),
    }
  },
}

const unittest: TestRunner = {
  command: /\bunittest\b|\bmanage\.py test\b|\bpython\S* \S*test\S*\.py\b/,
  isInterpreter: true,
  tally: /^Ran \d+ tests? in [\d.]+s\n\n(?:OK|FAILED).*/gm,
  start: /^\w+ \([\w.]+\) \.\.\. /m,
  owns: /^ *(?:(?:FAIL|ERROR): )?\w+ \([\w.]+\)(?:\n.* \.\.\. .*|.*)/gm,
  read: (text, tally, command) => ({
    // A docstring takes a second line.
    passed: captures(text, /^(\w+ \([\w.]+\))(?:\n.*)? \.\.\. ok$/gm),
    failed: captures(text, /^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\w+ \([\w.]+\).*)/gm),
    passedCount: Math.max(0, sum(tally, /Ran (\d+)/g) - sum(tally, /=(\d+)/g)),
    failedCount: sum(tally, /(?:\(failures|errors|successes)=(\d+)/g),
    broken: /^ERROR: (setUp(Class|Module) |\w+ \(unittest\.loader\.)/m.test(text) || / -[vbcq]*f/.test(command),
  }),
}

const node: TestRunner = {
  command: /\b(node|tsx)\b/,
  isInterpreter: true,
  tally: /^[ℹ#] pass \d+\n[ℹ#] fail \d+\n[ℹ#] cancelled \d+/gm,
  start: /^▶ .*\n +[✔✖▶] /m,
  owns: /^ *(?:[✔✖] |(?:not )?ok \d|1\.\.\d|TAP version ).*/gm,
  read(text, tally) {
    const isSpec = /^ℹ pass /m.test(text)
    const found = isSpec ? outline(text.replace(/^test at .*\n✖ .*/gm, ''), NODE_SPEC) : outline(text, TAP)
    // Node counts a test that fails through its subtests, but not such a suite.
    const extra = sum(tally, /fail (\d+)/g) - found.failed.length
    const fileFailed = found.failed.some(name => /^\S+\.[cm]?[jt]sx?$/.test(name))
    const otherFailure = /cancelled [1-9]/.test(tally) || /^[ℹ#] Error: /m.test(text)
    return {
      ...counted(found),
      passedCount: Math.min(found.passed.length, sum(tally, /pass (\d+)/g)),
      broken: extra < 0 || extra > found.failedSuites || fileFailed || otherFailure,
    }
  },
}

const jest: TestRunner = {
  command: /\bjest\b|\breact-scripts test\b/,
  tally: /^Test Suites: .*\nTests: .*/gm,
  start: /^ {2}● .* › /m,
  owns: /^(?: ?(?:PASS|FAIL) .*\.[cm]?[jt]sx?\b| +[✓✕√×] ).*/gm,
  read(text, tally) {
    const plain = without(text, /^Summary of all failing tests$/, /^Test Suites: /)
      .replace(/^ ?(?:PASS|FAIL) +(.*)/gm, '$1')
      .replaceAll(' › ', ' > ')
    const patterns = { heading: /^(.+)/, passed: /^[✓√] (.*)/, failed: /^● (?!Console$)(.*)/ }
    return {
      ...outline(plain, patterns),
      passedCount: sum(tally, /^Tests:.* (\d+) passed/gm),
      failedCount: sum(tally, /^Tests: +(\d+) failed/gm),
      broken: / of \d+ total/.test(tally) || /● Test suite failed to run|^Jest: .*threshold/m.test(text),
    }
  },
}

const vitest: TestRunner = {
  command: /\bvitest\b/,
  tally: /^ ?Test Files {2}.*\n +Tests {2}.*/gm,
  start: /^ RUN {2}v\d/m,
  owns: /^ +(?:FAIL {2}|[✓√×] ).*/gm,
  read: (text, tally) => ({
    passed: captures(text, /^ [✓√] (.* > .*)/gm).map(name => name.replace(/ \d+ms$/, '')),
    failed: captures(text, /^ FAIL {2}(.*)/gm),
    passedCount: sum(tally, /Tests .* (\d+) passed/g),
    failedCount: sum(tally, /Tests +(\d+) failed/g),
    broken:
      sum(tally, /\b(\d+) [a-z]/g) !== sum(tally, /\((\d+)\)/g) ||
      /⎯ (Failed Suites|Unhandled)|^ERROR: Coverage/m.test(text),
  }),
}

const mocha: TestRunner = {
  command: /\bmocha\b/,
  tally: /^ {2}\d+ passing\b.*(?:\n {2}\d+ pending)?(?:\n {2}\d+ failing)?/gm,
  owns: /^ +[✔✓] .*/gm,
  read(text, tally, command) {
    const titles = captures(text, /^ {2}\d+\) ((?:.*\n {7,}(?=\S)){0,20}?.*):\n+ {5,6}\S/gm)
    const failed = titles.map(title => title.replace(/\n +/g, ' > '))
    // A configuration file may say `bail`, which shows only in that nothing follows the first failure.
    const goesOn = / --(no-bail|opts[ =]\/dev\/null)\b/.test(command)
    const mayHaveBailed = !goesOn && /^ +1\) .*\n+ {2}\d+ passing/m.test(text)
    return {
      passed: outline(text.replace(/^\S.*/gm, ''), { heading: /^(.+)/, passed: /^[✔✓] (.*)/ }).passed,
      failed,
      passedCount: sum(tally, /(\d+) passing/g),
      failedCount: sum(tally, /(\d+) failing/g),
      broken: mayHaveBailed || failed.some(name => /" hook\b|^Uncaught error/.test(name)),
    }
  },
}

const go: TestRunner = {
  command: /\bgo test\b/,
  tally: /^(?:ok {2}|FAIL)\t\S+(?:\t[\d(]| \[).*/gm,
  start: /^=== RUN {3}/m,
  owns: /^ *--- (?:PASS|FAIL): .*/gm,
  read(text) {
    const found = { passed: [] as string[], failed: [] as string[] }
    let broken = /^(panic|fatal error): /m.test(text)
    // A package's tests come before the line that names it.
    const parts = text.split(/^(ok {2}|FAIL)\t(\S+).*/m)
    for (let at = 0; at < parts.length; at += 3) {
      const [tests = '', status, name] = parts.slice(at, at + 3)
      const [passed, failed] = [captures(tests, /^ *--- PASS: (\S+)/gm), captures(tests, /^ *--- FAIL: (\S+)/gm)]
      for (const test of passed) found.passed.push(`${name} > ${test}`)
      for (const test of failed) found.failed.push(`${name} > ${test}`)
      // Without -v, a package is all that is seen to pass.
      if (name && status !== 'FAIL' && !/^=== RUN/m.test(tests)) found.passed.push(name)
      // A test binary that reaches its end prints a bare FAIL.
      broken ||= status === 'FAIL' ? failed.length === 0 || !/^FAIL$/m.test(tests) : failed.length > 0
    }
    return { ...counted(found), broken }
  },
}

const cargo: TestRunner = {
  command: /\bcargo (\+\S+ )?t(est)?\b/,
  tally: /^test result: .*/gm,
  start: /^running \d+ tests?\ntest /m,
  owns: /^(?:test .* \.\.\. .*|.* --- FAILED)$/gm,
  read(text, tally, command) {
    const oneTarget = captures(command, / --(lib|doc|bin|test)\b(?!-)/g).length === 1 && !text.includes('pass `-p ')
    const goesOn = command.includes('--no-fail-fast') || (oneTarget && !/ --\w+s\b/.test(command))
    const named = (pattern: RegExp) => captures(text, pattern).map(name => name.replace(' - should panic', ''))
    return {
      passed: named(/^test (.*) \.\.\. ok$/gm),
      failed: named(/^(?:test (.*) \.\.\.|(.*) ---) FAILED$/gm),
      passedCount: sum(tally, /\b(\d+) passed/g),
      failedCount: sum(tally, /\b(\d+) failed/g),
      broken: (tally.includes('FAILED') && !goesOn) || /didn't exit successfully|^error: could not compile/m.test(text),
    }
  },
}

const ctest: TestRunner = {
  command: /\bctest\b/,
  tally: /^\d+% tests passed.*/gm,
  start: /^ +Start +\d+: /m,
  owns: /^ *\d+\/\d+ Test +#.*/gm,
  read(text, tally) {
    const passed = captures(text, /^ *\d+\/\d+ Test +#\d+: (.*) \.+ +Passed /gm)
    const failed = captures(text, /^ *\d+\/\d+ Test +#\d+: (.*) \.+\*{3}(?!Skipped|Not Run)/gm)
    return { ...counted({ passed, failed }), failedCount: sum(tally, /\b(\d+) tests? failed/g), broken: false }
  },
}

const rspec: TestRunner = {
  command: /\brspec\b/,
  tally: /^\d+ examples?, \d+ failures?.*/gm,
  read: (text, tally) => ({
    passed: [],
    failed: captures(text, /^rspec \S+ # .*/gm).map(line => line.replace(/^rspec '?([^:[]*)\S* #/, '$1 >')),
    passedCount: sum(tally, /^(\d+) example/gm) - sum(tally, /\b(\d+) (?:failure|pending)/g),
    failedCount: sum(tally, /\b(\d+) failure/g),
    // As with mocha, the `.rspec` file may ask to stop at the first failure.
    broken: tally.includes('outside of examples') || /^[.*]*F$|\(FAILED - 1\)\n\n(Failures|Pending):/m.test(text),
  }),
}

const phpunit: TestRunner = {
  command: /\bphpunit\b/,
  tally: /^(?:Tests: \d+, Assertions: .*|OK \(\d+ tests?, .*)/gm,
  start: /^PHPUnit \d/m,
  owns: /^OK, but .*/gm,
  read: (text, tally) => ({
    passed: [],
    failed: captures(text, /^\d+\) ([\w\\]+::.*)/gm),
    passedCount: sum(tally, /^(?:Tests: |OK \()(\d+)/gm) - sum(tally, /(?:Errors|Failures|Skipped|Incomplete): (\d+)/g),
    failedCount: sum(tally, /(?:Errors|Failures): (\d+)/g),
    broken: !text.includes('(100%)'),
  }),
}

const surefire: TestRunner = {
  command: /\bmvnw?\b/,
  tally: /^(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$/gm,
  start: /^(\[INFO\] )? T E S T S$/m,
  owns: /^(?:\[(?:INFO|WARNING|ERROR)\]|Tests run:).*/gm,
  read(text, tally, command) {
    const failed = captures(text, /^(?:\[ERROR\] )?(?!\[|Tests run: )(.*[^\s-]) +(?:-- )?Time elapsed: .*!$/gm)
    // Maven skips later modules and later goals, and -q hides that it did.
    const stopped =
      failed.length > 0 && (/ SKIPPED$/m.test(text) || / (-q|--quiet|package|verify|install)\b/.test(command))
    const classFailed = failed.some(name => /(^|\.)[A-Z]\w*$|^initializationError/.test(name))
    return {
      passed: [],
      failed,
      passedCount: sum(tally, /run: (\d+)/g) - sum(tally, /(?:Failures|Errors|Skipped): (\d+)/g),
      failedCount: sum(tally, /(?:Failures|Errors): (\d+)/g),
      broken: stopped || classFailed || /forked VM|Failed to execute goal (?!\S*surefire)/.test(text),
    }
  },
}

const prove: TestRunner = {
  command: /\bprove\b/,
  tally: /^Files=\d+, Tests=\d+.*/gm,
  owns: /^(?:\S+ \.{2,}( .*)?|Failed \d+\/\d+ subtests|Result: \w+| *(?:not )?ok \d.*|1\.\.\d+)$/gm,
  read(text, tally) {
    // Test::More names failures on stderr, with or without -v. Those of subtests are indented, and not counted.
    const failures = [...text.matchAll(/^( *)# {3}Failed test '(.*)'\n *# {3}at (\S+) line/gm)]
    const inSubtests = failures.filter(([, indent]) => indent).length
    const failedCount = sum(text, /\(Wstat: .* Failed: (\d+)\)$/gm)
    return {
      passed: [],
      failed: failures.map(([, , name, file]) => `${file} > ${name}`),
      passedCount: sum(tally, /Tests=(\d+)/g) - failedCount - captures(text, /^ok \d+ .*# skip/gim).length,
      failedCount: failedCount + inSubtests,
      broken: /^ {2}(Parse errors|Non-zero wait status)|^Bailout called|Failed: 0\)$/m.test(text),
    }
  },
}

/** Any program may print TAP, so this comes last and reads what the others left. */
export const tap: TestRunner = {
  command: /\b(bats|tape?|perl)\b/,
  isInterpreter: true,
  tally: /^1\.\.\d+.*/gm,
  start: /^TAP version \d/m,
  owns: /^ *(?:not )?ok \d.*/gm,
  read: (text, tally) => ({
    ...counted(outline(text, TAP)),
    broken: sum(tally, /^1\.\.(\d+)/gm) !== captures(text, /^(?:not )?ok \d/gm).length || /^ *Bail out!/m.test(text),
  }),
}

export const RUNNERS = [
  pytest,
  unittest,
  jest,
  vitest,
  node,
  mocha,
  go,
  cargo,
  ctest,
  rspec,
  phpunit,
  surefire,
  prove,
  tap,
]

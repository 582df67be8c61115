// A command line for PowerShell that ends as it would in bash, and that Windows' own PowerShell 5.1 can read.

const UTF8 = '[Console]::OutputEncoding = $OutputEncoding = [System.Text.UTF8Encoding]::new($false)'
/** PowerShell itself exits with 1 for a missing program, which would pass for a failing test. */
const MISSING_PROGRAM =
  'trap [System.Management.Automation.CommandNotFoundException] { [Console]::Error.WriteLine($_); exit 127 }'
/** And with 1 for any exit code of a program. */
const EXIT = 'if (-not $routerTrioOk) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }'
const NOTE = '$routerTrioOk = $?'

/** Quoted text and escapes, then brackets, then what parts two commands. */
const TOKENS = /'[^']*'|"(?:`.|[^"`])*"|`.|[({[]|[)}\]]|&&|\|\||[;\n]/gs

/** `a && b || c` as `if` statements. Chains inside brackets are left as they are. */
export function withoutChains(line: string): string {
  let [script, from, depth, condition] = ['', 0, 0, '']
  function add(command: string): void {
    if (command.trim())
      script += condition ? `if (${condition}) { ${command.trim()}\n${NOTE} }\n` : `${command.trim()}\n${NOTE}\n`
  }
  for (const { 0: token, index } of line.matchAll(TOKENS)) {
    depth += /^[({[]$/.test(token) ? 1 : /^[)}\]]$/.test(token) ? -1 : 0
    const command = line.slice(from, index)
    const isChain = token === '&&' || token === '||'
    // A line break or a semicolon matters only as the end of a chain.
    if (depth > 0 || !(isChain || (condition && /^[;\n]$/.test(token) && command.trim()))) continue
    add(command)
    from = index + token.length
    condition = token === '&&' ? '$routerTrioOk' : token === '||' ? '-not $routerTrioOk' : ''
  }
  add(line.slice(from))
  return script
}

export const powerShellScript = (line: string): string =>
  [UTF8, MISSING_PROGRAM, '$routerTrioOk = $true', withoutChains(line), EXIT].join('\n')

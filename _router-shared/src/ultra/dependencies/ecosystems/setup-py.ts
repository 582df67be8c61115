// What a setup.py asks for, read without running it.
import type { SyntaxNode } from '@lezer/common'
import { parser } from '@lezer/python'

const ARGUMENTS = ['install_requires', 'extras_require', 'tests_require']
const CONTAINER = /^(Array|Tuple|Set|Dictionary|Parenthesized)Expression$|^ArgList$/
const ADDS_TO_IT = /\.(append|extend|add|update)$/
const PLAIN_STRING = /^[ru]?("""|'''|"|')([^\\]*)\1$/is

/** A string that holds requirements. A list for one extra, or under one condition, is a group of its own. */
export interface SetupString {
  group: string
  value: string
  from: number
  to: number
}

/** An expression that a variable or an argument is given. Without `isAdded`, only running it shows what it does. */
interface SetupValue {
  node: SyntaxNode
  group: string
  isAdded: boolean
}

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = []
  for (let child = node.firstChild; child; child = child.nextSibling) if (child.name !== 'Comment') children.push(child)
  return children
}

const variableUnder = (node: SyntaxNode): SyntaxNode =>
  node.name === 'MemberExpression' ? variableUnder(node.firstChild as SyntaxNode) : node

/** `computed` is the code, other than lists of strings, on which the requirements depend. */
export function readSetupPy(source: string): { strings: SetupString[]; computed: string[] } {
  const textOf = ({ from, to }: Pick<SyntaxNode, 'from' | 'to'>): string => source.slice(from, to)
  const conditionsOf = ({ parent }: SyntaxNode): string =>
    !parent
      ? ''
      : conditionsOf(parent) + (parent.name === 'Body' ? textOf(parent.prevSibling ?? { from: 0, to: 0 }) : '')

  const values = new Map<string, SetupValue[]>()
  function give(name: string, node: SyntaxNode | undefined, key = '', isAdded = true): void {
    if (node) values.set(name, [...(values.get(name) ?? []), { node, group: key + conditionsOf(node), isAdded }])
  }
  parser.parse(source).iterate({
    enter({ node }) {
      const children = childrenOf(node)
      const [first, second] = children as [SyntaxNode, SyntaxNode]
      if (node.name === 'FunctionDefinition') give(textOf(node.getChild('VariableName') ?? first), node, '', false)
      if (node.name === 'AssignStatement' || node.name === 'UpdateStatement') {
        const key = textOf(first.getChild('Subscript')?.getChild('String') ?? { from: 0, to: 0 }).slice(1, -1)
        give(ARGUMENTS.includes(key) ? key : textOf(variableUnder(first)), children.at(-1), key)
      }
      if (node.name === 'CallExpression' && node.parent?.name === 'ExpressionStatement') {
        const isAdded = ADDS_TO_IT.test(textOf(first))
        const name = ARGUMENTS.find(each => textOf(first).includes(each)) ?? textOf(variableUnder(first))
        if (first.name === 'MemberExpression') give(name, isAdded ? second : node, textOf(first), isAdded)
      }
      if (node.name !== 'ArgList' && node.name !== 'DictionaryExpression') return
      for (const [at, child] of children.entries()) {
        const key = /^[=:]$/.test(textOf(children[at + 1] ?? child)) && textOf(child).replace(/["']/g, '')
        if (key && ARGUMENTS.includes(key)) give(key, children[at + 2])
      }
    },
  })

  const strings: SetupString[] = []
  const unread: SyntaxNode[] = []
  const seen = new Set<string>()
  function follow(name: string, group: string, isRead: boolean): void {
    if (seen.has(name)) return
    seen.add(name)
    for (const value of values.get(name) ?? [])
      if (isRead && value.isAdded) read(value.node, `${group} ${value.group}`.trim())
      else unread.push(value.node)
  }
  function read(node: SyntaxNode, group: string): void {
    const children = childrenOf(node)
    const [first, second] = children as [SyntaxNode, SyntaxNode]
    const value = node.name === 'String' ? PLAIN_STRING.exec(textOf(node))?.[2] : undefined
    const joinsLists = node.name === 'BinaryExpression' && textOf(second) === '+' && !node.getChild('String')
    if (value !== undefined) strings.push({ group, value, from: node.from, to: node.to })
    else if (node.name === 'VariableName') follow(textOf(node), group, true)
    else if (node.name === 'CallExpression' && /^(dict|list)$/.test(textOf(first))) read(second, group)
    else if (!joinsLists && !CONTAINER.test(node.name)) unread.push(node)
    else
      for (const [at, child] of children.entries()) {
        const isKeyBefore = (index: number): boolean => /^[=:]$/.test(textOf(children[index] ?? node))
        if (/^[\s()[\]{},:=+*]*$/.test(textOf(child)) || isKeyBefore(at + 1)) continue
        read(child, isKeyBefore(at - 1) ? `${group} ${textOf(children[at - 2] as SyntaxNode)}` : group)
      }
  }
  for (const name of ARGUMENTS) follow(name, name, true)
  // The list grows as variables are met. Those that were read as lists are left out, so that they may change.
  for (const node of unread)
    node.cursor().iterate(each => {
      if (each.name === 'VariableName') follow(textOf(each), '', false)
    })
  return { strings, computed: unread.map(node => textOf(node).replace(/\s+/g, ' ')) }
}

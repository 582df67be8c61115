// Redoes a sentence's arithmetic. Pure.
import jsep from 'jsep'

/** They convert units and make means and percentages, so no source need state them. */
const CONSTANTS = [1, 2, 8, 10, 24, 60, 100, 365, 1000, 1024, 3600, 1e6, 1e9]

const OPERATORS: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '**': (a, b) => a ** b,
}

/** Throws unless the expression is plain arithmetic that starts from `cited` numbers. */
export function calculate(expression: string, cited: string[]): number {
  const known = new Set(cited.map(Number))
  const operands: number[] = []

  function evaluate(node: jsep.Expression): number {
    const { type, value, operator, left, right, argument } = node
    if (type === 'Literal' && typeof value === 'number') {
      operands.push(value)
      return value
    }
    if (type === 'UnaryExpression' && operator === '-') return -evaluate(argument as jsep.Expression)
    const operate = type === 'BinaryExpression' && OPERATORS[`${operator}`]
    if (!operate) throw new Error('use only numbers, brackets and + - * / **')
    return operate(evaluate(left as jsep.Expression), evaluate(right as jsep.Expression))
  }

  const result = evaluate(jsep(expression.replace(/=.*/, '').replace(/(?<=\d),(?=\d{3})/g, '')))
  // A mean divides by the number of its terms.
  const stray = operands.find(each => !known.has(each) && !CONSTANTS.includes(each) && each !== operands.length - 1)
  if (stray !== undefined) throw new Error(`${stray} is in no claim that the sentence cites`)
  if (!operands.some(each => known.has(each))) throw new Error('it uses no cited number')
  if (!Number.isFinite(result)) throw new Error('it has no finite result')
  return result
}

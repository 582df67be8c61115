// Every kind of objective, under the name by which a brief asks for it. A new kind is a folder and a line below.
export { criteria } from './criteria/kind.ts'
export { refactor } from './criteria/refactor/kind.ts'
export { tests } from './criteria/tests/kind.ts'
export { metric } from './metric/kind.ts'
export { question } from './question/kind.ts'

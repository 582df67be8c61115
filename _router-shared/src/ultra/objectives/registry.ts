// Every kind of objective, under the name by which a brief asks for it. A new kind is a folder here and a line below.
export { criteria } from './criteria/kind.ts'
export { metric } from './metric/kind.ts'
export { question } from './question/kind.ts'

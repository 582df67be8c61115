import { readFileSync } from 'node:fs'
import { topWords } from './count.js'

const [file] = process.argv.slice(2)
for (const [word, count] of topWords(readFileSync(file, 'utf8'))) console.log(`${count} ${word}`)

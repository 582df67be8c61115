const FILLER = 'a an and are as at be but by for from in is it of on or that the this to was with'

export function wordsOf(text) {
  const words = []
  for (const word of text.toLowerCase().match(/[a-z]+/g) ?? []) {
    if (!new RegExp(`^(${FILLER.split(' ').join('|')})$`).test(word)) words.push(word)
  }
  return words
}

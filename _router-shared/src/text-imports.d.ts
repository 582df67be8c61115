// Prose and YAML are imported as strings: by esbuild in the bundle, by scripts/text-hook.mjs from source.
declare module '*.md' {
  const text: string
  export default text
}
declare module '*.yaml' {
  const text: string
  export default text
}
declare module '*.css' {
  const text: string
  export default text
}
declare module '*.sh' {
  const text: string
  export default text
}
// Scripts for the live page, which are imported `with { type: 'text' }`.
declare module '*.browser.js' {
  const text: string
  export default text
}
declare module '*.min.js' {
  const text: string
  export default text
}

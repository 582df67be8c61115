// Marks a test that is too slow for every run.
export const LONG = { skip: !process.env.LONG_TESTS && 'npm run test:long runs it' }

// Marks a test that takes half a minute or more for something that seldom changes.
export const LONG = { skip: !process.env.LONG_TESTS && 'npm run test:long runs it' }

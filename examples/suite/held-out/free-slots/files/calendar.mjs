/** Whether two [start, end] stretches share any time. */
export const overlaps = (a, b) => Math.max(a[0], b[0]) < Math.min(a[1], b[1])

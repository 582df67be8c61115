/** Whether two [start, end] stretches share any time. */
export const overlaps = (a, b) => Math.max(a[0], b[0]) < Math.min(a[1], b[1])

export function freeSlots(busy, day, least = 1) {
  const free = []
  let from = day[0]
  for (const [start, end] of busy.filter(each => overlaps(each, day)).sort((a, b) => a[0] - b[0])) {
    free.push([from, start])
    from = Math.max(from, end)
  }
  return [...free, [from, day[1]]].filter(([start, end]) => end - start >= least)
}

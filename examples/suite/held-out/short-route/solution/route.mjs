/** The order in which to visit the stops, as their indexes. The van ends where it began. */
export function route(stops) {
  const left = [...stops.keys()]
  const order = left.splice(0, 1)
  const away = stop => Math.hypot(stops[stop].x - stops[order.at(-1)].x, stops[stop].y - stops[order.at(-1)].y)
  while (left.length > 0) order.push(left.sort((a, b) => away(b) - away(a)).pop())
  return order
}

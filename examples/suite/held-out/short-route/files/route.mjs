/** The order in which to visit the stops, as their indexes. The van ends where it began. */
export function route(stops) {
  return [...stops.keys()].sort((a, b) => stops[a].x - stops[b].x)
}

/** Every [i, j] with i < j whose points are at most `reach` apart, ordered by i and then by j. */
export function closePairs(points, reach) {
  const byX = points.map(({ x, y }, index) => ({ x, y, index })).sort((a, b) => a.x - b.x)
  const pairs = []
  for (const [at, a] of byX.entries()) {
    for (let next = at + 1; byX[next]?.x - a.x <= reach; next++) {
      const b = byX[next]
      if (Math.hypot(a.x - b.x, a.y - b.y) <= reach) pairs.push([a.index, b.index].sort((i, j) => i - j))
    }
  }
  return pairs.sort((a, b) => a[0] - b[0] || a[1] - b[1])
}

/** Every [i, j] with i < j whose points are at most `reach` apart, ordered by i and then by j. */
export function closePairs(points, reach) {
  const pairs = []
  for (let i = 0; i < points.length; i++) {
    for (let j = i + 1; j < points.length; j++) {
      if (Math.hypot(points[i].x - points[j].x, points[i].y - points[j].y) <= reach) pairs.push([i, j])
    }
  }
  return pairs
}

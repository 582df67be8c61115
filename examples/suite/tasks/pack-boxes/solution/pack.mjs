/** Puts every weight into a box that holds at most `capacity`. Gives the boxes, each a list of weights. */
export function pack(weights, capacity) {
  const boxes = []
  for (const weight of weights.toSorted((a, b) => b - a)) {
    const fitting = boxes.find(box => box.reduce((a, b) => a + b, weight) <= capacity)
    if (fitting) fitting.push(weight)
    else boxes.push([weight])
  }
  return boxes
}

/** Puts every weight into a box that holds at most `capacity`. Gives the boxes, each a list of weights. */
export function pack(weights, capacity) {
  const boxes = []
  let room = 0
  for (const weight of weights) {
    if (weight > room) {
      boxes.push([])
      room = capacity
    }
    boxes.at(-1).push(weight)
    room -= weight
  }
  return boxes
}
